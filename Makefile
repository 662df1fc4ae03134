# SPDX-License-Identifier: GPL-2.0-or-later
# `make` only builds. `make demo`, `make check` and `make bench` first install what is missing.

BUILD ?= build
# The folder of user/target that is built.
ISA := x86
LLVM_CONFIG ?= $(firstword $(shell command -v llvm-config-14 llvm-config) llvm-config)
# Debian's python3-* packages belong to this interpreter, whatever comes first on the PATH.
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)
export PYTHONDONTWRITEBYTECODE := 1

LLVM_QUERY = $(shell $(LLVM_CONFIG) $(1) 2>/dev/null)
LLVM_INCLUDES := $(call LLVM_QUERY,--includedir)
LLVM_BINDIR := $(call LLVM_QUERY,--bindir)
# Without it the fuzzers are not built, and their tests count as skipped.
HAS_LIBFUZZER := $(wildcard $(call LLVM_QUERY,--libdir)/clang/*/lib/*/libclang_rt.fuzzer*.a)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers -Wno-unused-parameter $(if $(WERROR),-Werror)
SANITIZERS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
ORDO_CPPFLAGS = -std=gnu11 -D_GNU_SOURCE -Iuser -I. $(LLVM_INCLUDES:%=-isystem %) \
	-DLLVM_BINDIR='"$(LLVM_BINDIR)"'
ORDO_CFLAGS = $(ORDO_CPPFLAGS) $(WARNINGS) -fPIE $(CFLAGS) $(if $(SANITIZE),$(SANITIZERS))
ORDO_LIBS = $(call LLVM_QUERY,--ldflags --libs) -lZydis -lelf -lmsgpackc -ljansson -lcrypto \
	-lxxhash -lgmp -lRmath -lm

LIBRARY_SOURCES := $(filter-out user/cli/% user/front/% %.bpf.c %.hosted.c, \
	$(wildcard user/*/*.c user/target/$(ISA)/*.c))
CLI_SOURCES := $(wildcard user/cli/*.c)
UNIT_SOURCES := $(wildcard tests/unit/*.c tests/unit/*/*.c)
BENCH_SOURCES := $(wildcard scripts/bench/*.c)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
link = $(CC) $(ORDO_CFLAGS) $(LDFLAGS) -pie -o $@ $(filter %.o,$^) $(ORDO_LIBS)

.PHONY: all demo check test test-programs bench clean
all: $(BUILD)/ordo

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(CC) $(ORDO_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/ordo-core: $(call objects,$(CLI_SOURCES) $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

# The tests of searches run on a simulated clock.
$(BUILD)/unit: LDFLAGS += -Wl,--wrap=seconds_now
$(BUILD)/unit: $(call objects,$(UNIT_SOURCES) $(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

$(BUILD)/bench-%: $(BUILD)/scripts/bench/%.o $(call objects,$(LIBRARY_SOURCES))
	@echo "  LD   $@"
	@$(link)

# A part adds its own libraries, rules and prerequisites of test-programs and lint.
include kmod/module.mk $(wildcard user/*/*.mk scripts/*.mk tests/*/*.mk)

demo:
	@scripts/install-packages scripts/packages/base.txt
	@$(SUBMAKE) all
	$(BUILD)/ordo optimize kernels/field/p256-order-helpers.c --budget 20s -o $(BUILD)/demo --force

check:
	@scripts/install-packages scripts/packages/*.txt
	@$(SUBMAKE) WERROR=1 CFLAGS='-O2 -g1' test-programs lint
	@$(SUBMAKE) WERROR=1 SANITIZE=1 BUILD=$(BUILD)/sanitized all $(BUILD)/sanitized/unit
	@ORDO_SANITIZED=1 ORDO_BUILD=$(BUILD) $(PYTHON) -m pytest -n $(JOBS) --dist loadgroup

test-programs: $(BUILD)/ordo $(BUILD)/unit module-test-programs

# Without linters and sanitizers. TESTS chooses some, as in TESTS="tests/cli -k emit".
test: test-programs
	@ORDO_BUILD=$(BUILD) $(PYTHON) -m pytest $(TESTS)

# BENCH chooses some of scripts/bench/*.py by name.
bench:
	@scripts/install-packages scripts/packages/base.txt scripts/packages/check.txt
	@$(SUBMAKE) all $(BUILD)/unit $(BENCH_SOURCES:scripts/bench/%.c=$(BUILD)/bench-%)
	@ORDO_BUILD=$(BUILD) LLVM_BINDIR=$(LLVM_BINDIR) $(PYTHON) scripts/bench $(BENCH)

clean:
	rm -rf $(BUILD)

.SECONDARY: $(call objects,$(BENCH_SOURCES))
-include $(wildcard $(foreach top,user tests scripts,$(addprefix $(BUILD)/$(top)/,*/*.d */*/*.d */*/*/*.d)))
