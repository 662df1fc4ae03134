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

modules_install: module
	+@$(call kbuild,$(KDIR),$(BUILD)/module) modules_install

.PRECIOUS: $(BUILD)/linux-%/vmlinuz
$(BUILD)/linux-%/vmlinuz:
	@echo "  GET  Linux $*"
	@scripts/fetch-kernel $* $(@D)

$(BUILD)/module-%/ordo.ko: $(MODULE_SOURCES) $(BUILD)/linux-%/vmlinuz
	@echo "  KMOD $@"
	+@$(call silently,$(call guest_kbuild,$(@D)) W=1 modules) || { rm -f $@ $(@D)/*.o; exit 1; }
	@touch -c $@

guest-modules: $(GUEST_KERNELS:%=$(BUILD)/module-%/ordo.ko)
