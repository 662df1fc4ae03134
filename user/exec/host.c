// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/host.h"

#include <cpuid.h>
#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"

#define HYPERVISOR_BIT BIT(31)

char *host_read_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[1024];
	bool got_line = file && fgets(line, sizeof(line), file);

	if (file)
		fclose(file);
	return got_line ? xasprintf("%.*s", (int)strcspn(line, "\n"), line) : NULL;
}

static void add_setting(json_t *host, const char *key, const char *folder, const char *file)
{
	char *path = xasprintf("%s/%s", folder, file), *line = host_read_line(path);

	json_object_set_new(host, key, line ? json_text(line) : json_null());
	free(line);
	free(path);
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

static void add_processor(json_t *host)
{
	struct processor processor = host_processor();
	unsigned int brand[13] = { 0 };
	char *name = (char *)brand;

	for (size_t i = 0; i < 3; i++)
		__get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2],
			    &brand[4 * i + 3]);
	for (size_t end = strlen(name); end && name[end - 1] == ' ';)
		name[--end] = 0;
	json_object_set_new(host, "cpu", json_text(name + strspn(name, " ")));
	json_object_set_new(host, "family", json_integer(processor.family));
	json_object_set_new(host, "model", json_integer(processor.model));
	json_object_set_new(host, "hypervisor", json_boolean(processor.has_hypervisor));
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
	char *path = xasprintf(CPU_FOLDER "/cpu%d/topology/thread_siblings_list", core);
	char *list = host_read_line(path);
	int sibling = CPU_SETSIZE - 1;

	while (sibling >= 0 && (sibling == core || !host_list_has(list, sibling)))
		sibling--;
	free(list);
	free(path);
	return sibling;
}

json_t *host_describe(int core)
{
	char *folder = xasprintf(CPU_FOLDER "/cpu%d", core);
	struct utsname system = { 0 };
	json_t *host = json_object();

	uname(&system);
	json_object_set_new(host, "name", json_text(system.nodename));
	json_object_set_new(host, "linux", json_text(system.release));
	add_processor(host);
	json_object_set_new(host, "core", json_integer(core));
	add_setting(host, "siblings", folder, "topology/thread_siblings_list");
	add_setting(host, "governor", folder, "cpufreq/scaling_governor");
	add_setting(host, "boost", CPU_FOLDER, "cpufreq/boost");
	add_setting(host, "no_turbo", CPU_FOLDER, "intel_pstate/no_turbo");
	add_setting(host, "isolated", CPU_FOLDER, "isolated");
	add_setting(host, "load", "/proc", "loadavg");
	free(folder);
	return host;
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
