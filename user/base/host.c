// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/host.h"

#include <cpuid.h>
#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/schema_table.h"

#define HYPERVISOR_BIT BIT(31)

SCHEMA(host, FIELD(name), FIELD(kernel, KEY("linux")), FIELD(cpu), FIELD(family), FIELD(model),
       FIELD(hypervisor), FIELD(core), FIELD(siblings, NULLABLE), FIELD(governor, NULLABLE),
       FIELD(boost, NULLABLE), FIELD(no_turbo, NULLABLE), FIELD(isolated, NULLABLE),
       FIELD(load, NULLABLE));

char *host_read_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[1024];
	bool got_line = file && fgets(line, sizeof(line), file);

	if (file)
		fclose(file);
	return got_line ? xasprintf("%.*s", (int)strcspn(line, "\n"), line) : NULL;
}

static char *read_core_setting(int core, const char *file)
{
	char *path = xasprintf(CPU_FOLDER "/cpu%d/%s", core, file), *line = host_read_line(path);

	free(path);
	return line;
}

struct processor host_processor(void)
{
	unsigned int signature = 0, features = 0, vendor = 0, unused;

	__get_cpuid(0, &unused, &vendor, &unused, &unused);
	__get_cpuid(1, &signature, &unused, &features, &unused);
	return (struct processor){ vendor == signature_AMD_ebx, features & HYPERVISOR_BIT,
				   (signature >> 8 & 0xf) + (signature >> 20 & 0xff),
				   (signature >> 4 & 0xf) | (signature >> 12 & 0xf0) };
}

static char *read_brand(void)
{
	unsigned int brand[13] = { 0 };
	char *name = (char *)brand;

	for (size_t i = 0; i < 3; i++)
		__get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2],
			    &brand[4 * i + 3]);
	for (size_t end = strlen(name); end && name[end - 1] == ' ';)
		name[--end] = 0;
	return xstrdup(name + strspn(name, " "));
}

bool host_list_has(const char *list, int core)
{
	for (char *end; list && isdigit((u8)*list); list = end + (*end == ',')) {
		long first = strtol(list, &end, 10),
		     last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (core >= first && core <= last)
			return true;
	}
	return false;
}

bool host_has_pmu(void)
{
	return !access(PMU_FOLDER "/cpu", F_OK) || !access(PMU_FOLDER "/cpu_core", F_OK);
}

int host_sibling(int core)
{
	char *list = read_core_setting(core, "topology/thread_siblings_list");
	int sibling = CPU_SETSIZE - 1;

	while (sibling >= 0 && (sibling == core || !host_list_has(list, sibling)))
		sibling--;
	free(list);
	return sibling;
}

struct host host_read(int core)
{
	struct processor processor = host_processor();
	struct utsname system = { 0 };

	uname(&system);
	return (struct host){
		.name = xstrdup(system.nodename),
		.kernel = xstrdup(system.release),
		.cpu = read_brand(),
		.family = processor.family,
		.model = processor.model,
		.hypervisor = processor.has_hypervisor,
		.core = core,
		.siblings = read_core_setting(core, "topology/thread_siblings_list"),
		.governor = read_core_setting(core, "cpufreq/scaling_governor"),
		.boost = host_read_line(CPU_FOLDER "/cpufreq/boost"),
		.no_turbo = host_read_line(CPU_FOLDER "/intel_pstate/no_turbo"),
		.isolated = host_read_line(CPU_FOLDER "/isolated"),
		.load = host_read_line("/proc/loadavg"),
	};
}

int host_choose_core(s64 wanted, int *core)
{
	struct buffer list = { 0 };
	cpu_set_t allowed;

	/* The scheduler has just put this process on a core that was free. */
	*core = wanted < 0 ? MAX(sched_getcpu(), 0) : (int)MIN(wanted, CPU_SETSIZE);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_ISSET(*core, &allowed))
		return 0;
	for (int i = 0; i < CPU_SETSIZE; i++)
		if (CPU_ISSET(i, &allowed))
			buffer_printf(&list, "%s%d", list.size ? ", " : "", i);
	notice("core %" PRId64 " is not one that this process may use; give --core one of %s, or "
	       "start ordo with 'taskset -c %" PRId64 "' if that core is isolated",
	       wanted, buffer_text(&list), wanted);
	buffer_free(&list);
	return -EINVAL;
}
