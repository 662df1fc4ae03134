/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The address space of a process that ordo traces. Nothing here reports an error. */
#ifndef ORDO_CAPTURE_MEMORY_H
#define ORDO_CAPTURE_MEMORY_H

#include <sys/types.h>

#include "base/base.h"

struct mapping {
	u64 start, end, file_offset, inode;
	u32 protection; /* as for mmap */
	char *name;	/* a path, a word in brackets, or empty */
};

/* All zeros is a closed one. */
struct memory {
	bool is_open;
	int fd;
	VEC(struct mapping) mappings; /* as they were at the last survey */
};

/* It is of no more use once the process has become another program. */
bool memory_open(struct memory *memory, pid_t process);
void memory_close(struct memory *memory);
/* Reads the mappings afresh, through any live thread. */
void memory_survey(struct memory *memory, pid_t thread);
/* Or NULL. */
const struct mapping *memory_mapping_at(const struct memory *memory, u64 address);

/* These disregard the protection of pages. */
bool memory_read(const struct memory *memory, u64 address, void *bytes, size_t size);
bool memory_write(const struct memory *memory, u64 address, const void *bytes, size_t size);

#endif
