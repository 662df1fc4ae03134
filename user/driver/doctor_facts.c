// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_facts.h"

#include <stdio.h>

#include "base/host.h"

static const struct {
	const char *name, *path;
} files[] = {
	{ "online", CPU_FOLDER "/online" },
	{ "spectre_v2", CPU_FOLDER "/vulnerabilities/spectre_v2" },
	{ "retbleed", CPU_FOLDER "/vulnerabilities/retbleed" },
	{ "spec_store_bypass", CPU_FOLDER "/vulnerabilities/spec_store_bypass" },
	{ "clocksource", "/sys/devices/system/clocksource/clocksource0/current_clocksource" },
	{ "lockdown", "/sys/kernel/security/lockdown" },
	{ "pmu", PMU_FOLDER "/cpu/caps/pmu_name" },
	{ "rdpmc", PMU_FOLDER "/cpu/rdpmc" },
	{ "performance_cores", PMU_FOLDER "/cpu_core/cpus" },
	{ "efficiency_cores", PMU_FOLDER "/cpu_atom/cpus" },
	{ "low_power_cores", PMU_FOLDER "/cpu_lowpower/cpus" },
};

static const char *const processor_keys[] = { "stepping", "microcode", "flags", "bugs" };

/* Of the first processor, whose lines end with an empty one. */
static void read_processor(struct text_map *facts)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char *line = NULL;
	size_t room;

	while (file && getline(&line, &room, file) > 1) {
		const char *value = strstr(line, ": ");

		line[strcspn(line, "\n")] = 0;
		line[strcspn(line, "\t:")] = 0;
		for (size_t i = 0; i < ARRAY_SIZE(processor_keys) && value; i++)
			if (equals(line, processor_keys[i]))
				text_map_set(facts, line, value + 2);
	}
	free(line);
	if (file)
		fclose(file);
}

void doctor_read_facts(struct text_map *facts)
{
	read_processor(facts);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char *line = host_read_line(files[i].path);

		text_map_set(facts, files[i].name, line);
		free(line);
	}
}
