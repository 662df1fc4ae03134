# SPDX-License-Identifier: GPL-2.0-or-later
# libFuzzer on what reads users' files. Only the code that such a file reaches is instrumented.

READER_SOURCES := $(wildcard user/object/*.c user/code/*.c user/target/x86/*.c) user/base/buffer.c \
	user/base/schema.c user/emit/splice.c \
	$(patsubst %,user/run/%.c,log record_codec recording run scales schedule_list subjects)
FUZZ_CC = $(LLVM_BINDIR)/clang $(ORDO_CPPFLAGS) -g $(SANITIZERS) -fPIE

$(BUILD)/fuzzed/%.o: %.c $(BUILD)/%.o
	@mkdir -p $(@D)
	@echo "  FUZZ $<"
	@$(FUZZ_CC) -fsanitize=fuzzer-no-link -c -o $@ $<

$(BUILD)/log-fuzz $(BUILD)/elf-fuzz: $(BUILD)/%-fuzz: $(BUILD)/fuzzed/tests/fuzz/%_fuzz.o \
		$(READER_SOURCES:%.c=$(BUILD)/fuzzed/%.o) \
		$(call objects,$(filter-out $(READER_SOURCES),$(LIBRARY_SOURCES)))
	@echo "  LD   $@"
	@$(FUZZ_CC) -fsanitize=fuzzer -pie -o $@ $(filter %.o,$^) $(ORDO_LIBS)

.SECONDARY: $(call objects,tests/fuzz/log_fuzz.c tests/fuzz/elf_fuzz.c)
test-programs: $(if $(HAS_LIBFUZZER),$(BUILD)/log-fuzz $(BUILD)/elf-fuzz)
lint: $(BUILD)/tests/fuzz/log_fuzz.tidy $(BUILD)/tests/fuzz/elf_fuzz.tidy
