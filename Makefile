# SPDX-License-Identifier: GPL-2.0-or-later
# `make` only builds. `make demo`, `make check` and `make bench` first install what is missing.

BUILD ?= build
LLVM_CONFIG ?= $(firstword $(shell command -v llvm-config-14 llvm-config) llvm-config)
# Debian's python3-* packages belong to this interpreter, whatever comes first on the PATH.
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers -Wno-unused-parameter $(if $(WERROR),-Werror)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
ORDO_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -Iuser -I. -isystem $(shell $(LLVM_CONFIG) --includedir) \
	-DLLVM_BINDIR='"$(shell $(LLVM_CONFIG) --bindir)"'
ORDO_CFLAGS = $(ORDO_CPPFLAGS) $(WARNINGS) -fPIE $(if $(SANITIZE),$(SANITIZERS)) $(CFLAGS)
ORDO_LIBS = $(shell $(LLVM_CONFIG) --ldflags --libs) -lZydis -lelf -lmsgpackc -ljansson -lcrypto \
	-lxxhash -lgmp -lm

LIBRARY_SOURCES := $(filter-out user/cli/%,$(wildcard user/*/*.c))
CLI_SOURCES := $(wildcard user/cli/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c tests/unit/*/*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
link = $(CC) $(ORDO_CFLAGS) $(LDFLAGS) -pie -o $@ $^ $(ORDO_LIBS)

.PHONY: all demo check test lint format bench clean test-programs
all: $(BUILD)/ordo

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(CC) $(ORDO_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/ordo: $(call objects,$(CLI_SOURCES) $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

$(BUILD)/unit: $(call objects,$(UNIT_SOURCES) $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

include kmod/module.mk

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
