// SPDX-License-Identifier: GPL-2.0-or-later
#include "pmu/perf_counters.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(const struct event *event)
{
	struct perf_event_attr attributes = { .size = sizeof(attributes),
					      .type = event->type,
					      .config = event->config,
					      .config1 = event->config1,
					      .pinned = true,
					      .exclude_kernel = !event_is_kernels(event),
					      .exclude_hv = !event_is_kernels(event) };
	long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

/* Mapping the page is what makes Linux allow rdpmc. Without it, the stub reads the file. */
static void *map_page(int fd)
{
	struct perf_event_mmap_page *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return NULL;
	if (page->cap_user_rdpmc)
		return page;
	munmap(page, getpagesize());
	return NULL;
}

void perf_counters_close(struct stub_counters *table)
{
	for (size_t i = 0; i < table->count; i++) {
		if (table->perf[i].page)
			munmap(table->perf[i].page, getpagesize());
		close((int)table->perf[i].fd);
	}
	*table = (struct stub_counters){ 0 };
}

int perf_counters_open(struct stub_counters *table, const struct event *events, size_t count)
{
	u64 value;

	perf_counters_close(table);
	for (size_t i = 0; i < count; i++) {
		int fd = open_event(&events[i]);

		if (fd < 0)
			return fd;
		table->perf[i].fd = fd;
		table->perf[i].page = map_page(fd);
		table->count++;
	}
	/* A pinned event that has no counter reads as an empty file. */
	for (size_t i = 0; i < count; i++)
		if (read((int)table->perf[i].fd, &value, sizeof(value)) != sizeof(value))
			return -ENOSPC;
	return 0;
}
