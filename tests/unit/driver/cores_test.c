// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/path.h"
#include "driver/cores.h"

#include <ftw.h>
#include <stdio.h>

#include "tests/unit/unit.h"
#include "base/buffer.h"

static void put(const char *devices, const char *folder, const char *file, const char *line)
{
	char *parent = xasprintf("%s/%s", devices, folder),
	     *path = xasprintf("%s/%s", parent, file);
	struct buffer text = { 0 };

	buffer_printf(&text, "%s\n", line);
	CHECK(!make_folders(parent) && !buffer_write_file(&text, path, 0666));
	buffer_free(&text);
	free(parent);
	free(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

/* `allowed` is a mask, and `expected` has a digit for each CPU. */
static bool lists(const char *devices, u64 allowed, int first, const char *expected)
{
	struct cores cores;
	cpu_set_t set = { 0 };
	bool agrees;

	mask_for_each(cpu, allowed)
		CPU_SET(cpu, &set);
	cores_list(devices, &set, first, &cores);
	agrees = cores.count == strlen(expected);
	for (size_t i = 0; i < cores.count && agrees; i++)
		agrees = cores.at[i] == expected[i] - '0';
	return agrees;
}

TEST(jobs_never_get_siblings_or_cores_of_another_kind)
{
	/* Three cores with two threads each, numbered in both usual ways, and two small ones. */
	static const char *const siblings[] = {
		"0-1", "0-1", "2,4", "3,5", "2,4", "3,5", "6", "7"
	};
	char devices[] = "/tmp/ordo-cores-XXXXXX";

	CHECK(mkdtemp(devices));
	for (size_t cpu = 0; cpu < ARRAY_SIZE(siblings); cpu++) {
		char *folder = xasprintf("system/cpu/cpu%zu/topology", cpu);

		put(devices, folder, "thread_siblings_list", siblings[cpu]);
		free(folder);
	}
	CHECK(lists(devices, 0xff, 0, "02367"));
	put(devices, "cpu_atom", "cpus", "6-7");
	CHECK(lists(devices, 0xff, 0, "023"));
	CHECK(lists(devices, 0xff, 5, "502"));
	CHECK(lists(devices, 0xff, 7, "76"));
	CHECK(lists(devices, 0x13, 1, "14"));
	CHECK(!nftw(devices, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}
