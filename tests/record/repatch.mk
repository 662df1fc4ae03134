# SPDX-License-Identifier: GPL-2.0-or-later
$(BUILD)/repatch: $(call objects,tests/record/repatch.c $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

test-programs: $(BUILD)/repatch
lint: $(BUILD)/tests/record/repatch.tidy
