// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/host.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"

char *host_read_line(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[1024];
	bool got_line = file && fgets(line, sizeof(line), file);

	if (file)
		fclose(file);
	return got_line ? xasprintf("%.*s", (int)strcspn(line, "\n"), line) : NULL;
}

char *host_read_core_setting(int core, const char *file)
{
	char *path = xasprintf(CPU_FOLDER "/cpu%d/%s", core, file), *line = host_read_line(path);

	free(path);
	return line;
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
	char *list = host_read_core_setting(core, "topology/thread_siblings_list");
	int sibling = CPU_SETSIZE - 1;

	while (sibling >= 0 && (sibling == core || !host_list_has(list, sibling)))
		sibling--;
	free(list);
	return sibling;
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
