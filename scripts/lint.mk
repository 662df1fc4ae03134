# SPDX-License-Identifier: GPL-2.0-or-later
SOURCE_FOLDERS := kernels kmod scripts tests user .ci
C_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^.!.*\b(ba)?sh$$' $(SOURCE_FOLDERS))
PYTHON_FILES = $(sort $(shell find $(SOURCE_FOLDERS) -name '*.py') \
	$(shell grep -rlE '^.!.*python3$$' $(SOURCE_FOLDERS)))
TIDY_SOURCES = $(LIBRARY_SOURCES) $(CLI_SOURCES) $(UNIT_SOURCES) $(BENCH_SOURCES) \
	$(wildcard kernels/*.c kernels/*/*.c)

# The analyser's default budget for a function is ten times this, and takes most of CI's time.
TIDY_NODES ?= 20000
TIDY_FLAGS = -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)

.PHONY: lint lint-format lint-layers lint-scripts format
lint: lint-format lint-layers lint-scripts $(TIDY_SOURCES:%.c=$(BUILD)/%.tidy) module-lint

lint-format:
	@echo "  LINT formatting"
	@clang-format-14 --dry-run --Werror $(C_FILES)

lint-layers:
	@echo "  LINT layers"
	@$(PYTHON) scripts/check-layers user

lint-scripts:
	@echo "  LINT scripts"
	@shellcheck $(SHELL_FILES)
	@$(PYTHON) -m flake8 $(PYTHON_FILES)
	@$(PYTHON) -m mypy --scripts-are-modules --no-error-summary $(filter-out tests/%,$(PYTHON_FILES))

# The object stands for the file's headers.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@echo "  TIDY $<"
	@clang-tidy-14 --quiet $< -- $(ORDO_CPPFLAGS) $(TIDY_FLAGS) >$@~ 2>&1 || { cat $@~; false; }
	@mv $@~ $@

$(BUILD)/kernels/%.tidy: kernels/%.c .clang-tidy
	@mkdir -p $(@D)
	@echo "  TIDY $<"
	@clang-tidy-14 --quiet $< -- -march=haswell $(TIDY_FLAGS) >$@~ 2>&1 || { cat $@~; false; }
	@mv $@~ $@

format:
	@clang-format-14 -i $(C_FILES)
