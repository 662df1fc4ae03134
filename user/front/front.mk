# SPDX-License-Identifier: GPL-2.0-or-later
# It must start at once, so it links to next to nothing.

FRONT_SOURCES := user/front/main.c $(patsubst %,user/store/%.c,compilation notes store) \
	$(patsubst %,user/base/%.c,base buffer input_guard path temp_file words)

$(BUILD)/ordo: $(call objects,$(FRONT_SOURCES)) | $(BUILD)/ordo-core
	@echo "  LD   $@"
	@$(CC) $(ORDO_CFLAGS) $(LDFLAGS) -pie -o $@ $^ -lxxhash

lint: $(BUILD)/user/front/main.tidy
