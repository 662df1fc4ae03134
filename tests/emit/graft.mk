# SPDX-License-Identifier: GPL-2.0-or-later

$(BUILD)/graft-check: $(call objects,tests/emit/graft_check.c $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

test-programs: $(BUILD)/graft-check
lint: $(BUILD)/tests/emit/graft_check.tidy
