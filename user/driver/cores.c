// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/cores.h"

#include "base/host.h"

/* Adds the CPUs of a file that reads like "0-3,8". Takes over `path`. */
static void add_listed(char *path, cpu_set_t *set)
{
	char *line = host_read_line(path);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (host_list_has(line, cpu))
			CPU_SET(cpu, set);
	free(line);
	free(path);
}

void cores_list(const char *devices, const cpu_set_t *allowed, int first, struct cores *cores)
{
	cpu_set_t taken = { 0 }, small = { 0 };

	add_listed(xasprintf("%s/cpu_atom/cpus", devices), &small);
	cores->count = 0;
	for (int step = 0; step < CPU_SETSIZE; step++) {
		int cpu = (first + step) % CPU_SETSIZE;

		if (!CPU_ISSET(cpu, allowed) || CPU_ISSET(cpu, &taken) ||
		    CPU_ISSET(cpu, &small) != CPU_ISSET(first, &small))
			continue;
		cores->at[cores->count++] = cpu;
		add_listed(xasprintf("%s/system/cpu/cpu%d/topology/thread_siblings_list", devices,
				     cpu),
			   &taken);
	}
}

int cores_choose(int first, size_t jobs, struct cores *cores)
{
	cpu_set_t allowed;

	*cores = (struct cores){ { first }, 1 };
	if (jobs == 1)
		return 0;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return fail_errno("cannot tell which cores this process may use");
	cores_list("/sys/devices", &allowed, first, cores);
	if (cores->count < jobs)
		return fail(EINVAL,
			    "each job needs a physical core of its own, all of one kind, and this "
			    "process may use %zu; give --jobs %zu, or spread the run with --shard",
			    cores->count, cores->count);
	cores->count = jobs;
	return 0;
}
