// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

bool memory_open(struct memory *memory, pid_t process)
{
	char path[32];

	memory_close(memory);
	snprintf(path, sizeof(path), "/proc/%d/mem", process);
	memory->fd = open(path, O_RDWR | O_CLOEXEC);
	memory->is_open = memory->fd >= 0;
	return memory->is_open;
}

static void forget_mappings(struct memory *memory)
{
	vec_for_each(mapping, &memory->mappings)
		free(mapping->name);
	vec_free(&memory->mappings);
}

void memory_close(struct memory *memory)
{
	if (memory->is_open)
		close(memory->fd);
	memory->is_open = false;
	forget_mappings(memory);
}

/* From "START-END rwxp OFFSET DEVICE INODE NAME". */
static struct mapping parse_mapping(char *line)
{
	struct mapping mapping = { .start = strtoull(line, &line, 16) };

	mapping.end = strtoull(line + 1, &line, 16);
	mapping.protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
			     (line[3] == 'x' ? PROT_EXEC : 0);
	mapping.file_offset = strtoull(line + strlen(" rwxp"), &line, 16);
	mapping.inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
	line += strspn(line, " ");
	mapping.name = xasprintf("%.*s", (int)strcspn(line, "\n"), line);
	return mapping;
}

void memory_survey(struct memory *memory, pid_t thread)
{
	char path[32], *line = NULL;
	size_t room = 0;
	FILE *list;

	forget_mappings(memory);
	snprintf(path, sizeof(path), "/proc/%d/maps", thread);
	list = fopen(path, "re");
	if (!list)
		return;
	while (getline(&line, &room, list) > 0)
		vec_push(&memory->mappings, parse_mapping(line));
	free(line);
	fclose(list);
}

const struct mapping *memory_mapping_at(const struct memory *memory, u64 address)
{
	vec_for_each(mapping, &memory->mappings)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

bool memory_read(const struct memory *memory, u64 address, void *bytes, size_t size)
{
	return memory->is_open && pread(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}

bool memory_write(const struct memory *memory, u64 address, const void *bytes, size_t size)
{
	return memory->is_open && pwrite(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}
