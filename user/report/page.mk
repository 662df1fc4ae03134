# SPDX-License-Identifier: GPL-2.0-or-later
$(BUILD)/user/report/page.o: $(wildcard user/report/page/*)
