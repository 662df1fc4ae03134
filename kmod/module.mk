# SPDX-License-Identifier: GPL-2.0-or-later
# The kernel module, the guests that test it, and the programs that those tests run.

KDIR ?= /lib/modules/$(shell uname -r)/build
GUEST_KERNELS := 6.1 6.12
MODULE_SOURCES := kmod/Kbuild $(wildcard kmod/*.[chS])

# $(call kbuild,HEADERS,FOLDER). Before Linux 6.13, kbuild writes beside the sources, so it gets a
# folder of links to them. The tool's flags are not the kernel's.
kbuild = mkdir -p $(2) && ln -sf $(abspath $(MODULE_SOURCES)) $(2) && \
	$(MAKE) -s -C $(1) M=$(abspath $(2))
# Objtool's warnings leave no exit status, so anything said at all fails the build.
silently = { $(1); } 2>&1 | { ! grep .; }
# A module's BTF would need pahole, and nothing reads it.
guest_kbuild = $(call kbuild,$(BUILD)/linux-$*/headers,$(1)) CONFIG_DEBUG_INFO_BTF_MODULES=

.PHONY: module modules_install guest-modules module-lint module-test-programs soak

module:
	@test -d $(KDIR) || { echo "no kernel headers in $(KDIR): install" \
		"linux-headers-$$(uname -r), or set KDIR" >&2; exit 1; }
	+@$(call kbuild,$(KDIR),$(BUILD)/module) modules
	@echo "  LD   $(BUILD)/module/ordo.ko"

# kbuild skips depmod when the headers come without a System.map, as Debian's do.
modules_install: module
	+@$(call kbuild,$(KDIR),$(BUILD)/module) modules_install
	@PATH=$$PATH:/sbin; depmod -b $(INSTALL_MOD_PATH)/ \
		$$(modinfo -F vermagic $(BUILD)/module/ordo.ko | cut -d' ' -f1)

.PRECIOUS: $(BUILD)/linux-%/vmlinuz
$(BUILD)/linux-%/vmlinuz:
	@echo "  GET  Linux $*"
	@scripts/fetch-kernel $* $(@D)

$(BUILD)/module-%/ordo.ko: $(MODULE_SOURCES) $(BUILD)/linux-%/vmlinuz
	@echo "  KMOD $@"
	+@$(call silently,$(call guest_kbuild,$(@D)) W=1 modules) || { rm -f $@ $(@D)/*.o; exit 1; }
	@touch -c $@

guest-modules: $(GUEST_KERNELS:%=$(BUILD)/module-%/ordo.ko)

BACKEND_SOURCES := user/exec/backend_kmod.c $(wildcard user/exec/kmod_*.c) \
	$(patsubst %,user/base/%.c,base buffer input_guard path temp_file)
FUZZ_SOURCES := tests/fuzz/codec_fuzz.c kmod/codec.c kmod/request.c

$(BUILD)/backend-check: $(call objects,tests/kmod/backend_check.c $(BACKEND_SOURCES))
$(BUILD)/bystander: $(call objects,tests/kmod/bystander.c)
$(BUILD)/backend-check $(BUILD)/bystander:
	@echo "  LD   $@"
	@$(CC) $(ORDO_CFLAGS) $(LDFLAGS) -pie -o $@ $^ -lmsgpackc -lm

$(BUILD)/codec-fuzz: $(FUZZ_SOURCES) $(wildcard kmod/*.h)
	@echo "  LD   $@"
	@mkdir -p $(@D)
	@$(shell $(LLVM_CONFIG) --bindir)/clang $(ORDO_CPPFLAGS) $(WARNINGS) -O1 -g $(SANITIZERS) \
		-fsanitize=fuzzer -o $@ $(FUZZ_SOURCES) -lmsgpackc

module-test-programs: guest-modules $(BUILD)/ordo $(BUILD)/backend-check $(BUILD)/bystander \
	$(if $(HAS_LIBFUZZER),$(BUILD)/codec-fuzz)

$(BUILD)/sparse-%/passed: $(MODULE_SOURCES) $(BUILD)/linux-%/vmlinuz
	@echo "  SPARSE kmod"
	+@$(call silently,$(call guest_kbuild,$(@D)) C=2 ordo.o)
	@touch $@

module-lint: $(BUILD)/sparse-6.1/passed \
	$(patsubst %.c,$(BUILD)/%.tidy,$(wildcard tests/kmod/*.c) $(FUZZ_SOURCES))

soak: module-test-programs
	ORDO_BUILD=$(BUILD) ORDO_SOAK=1 $(PYTHON) -m pytest -n $(JOBS) --dist loadgroup -rP \
		tests/guest tests/fuzz/codec_test.py
