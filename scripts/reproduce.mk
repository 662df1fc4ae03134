# SPDX-License-Identifier: GPL-2.0-or-later
# EXPLORE adds options for `ordo explore`, as in EXPLORE="--core 3 --events ports".
.PHONY: reproduce
reproduce:
	@scripts/install-packages scripts/packages/base.txt
	@$(SUBMAKE) all
	@$(PYTHON) scripts/reproduce $(BUILD)/ordo $(BUILD)/reproduce $(EXPLORE)
