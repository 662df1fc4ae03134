# SPDX-License-Identifier: GPL-2.0-or-later
# What tests/guest/test_counters_in_guest.py takes into the guest.
FAKE_PMU_SOURCES := $(wildcard tests/kmod/fake_pmu/*)

$(BUILD)/fake-pmu-%/ordo.ko: $(MODULE_SOURCES) $(FAKE_PMU_SOURCES) $(BUILD)/linux-%/vmlinuz
	@echo "  KMOD $@"
	@mkdir -p $(@D)
	@ln -sf $(abspath $(filter-out kmod/Kbuild,$(MODULE_SOURCES)) $(FAKE_PMU_SOURCES)) $(@D)
	@ln -sf $(abspath kmod/Kbuild) $(@D)/Kbuild.ordo
	+@$(MAKE) -s -C $(BUILD)/linux-$*/headers M=$(abspath $(@D)) CONFIG_DEBUG_INFO_BTF_MODULES= modules
	@touch -c $@

$(BUILD)/interrupter: $(call objects,tests/kmod/interrupter.c)
	@echo "  LD   $@"
	@$(CC) $(ORDO_CFLAGS) $(LDFLAGS) -pie -o $@ $^

module-test-programs: $(BUILD)/interrupter $(BUILD)/fake-pmu-6.1/ordo.ko
