/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo record` found in one run of a program, and its file. docs/record.md has the format. */
#ifndef ORDO_CAPTURE_RECORDING_FILE_H
#define ORDO_CAPTURE_RECORDING_FILE_H

#include <stdio.h>

#include "base/schema.h"
#include "base/words.h"
#include "exec/call.h"

#define RECORDING_FORMAT 1
#define RECORDING_MAX_MIB 512 /* of captured pages */

/* A share is of all the samples that were taken outside the kernel. */
struct hot_block {
	u32 index, offset, instructions;
	double share;
};

struct hot_function {
	char *name, *demangled;
	char *file, *file_hash;
	u64 address, size; /* as linked */
	u64 samples;
	double share;
	bool captured;
	char *reason; /* why it is not, or else why some of its calls were left out; or NULL */
	u64 calls, refused_calls;
	VEC(struct hot_block) blocks; /* the hottest first */
};

/* It holds none of the program's memory, nor its arguments. */
struct program_profile {
	char *program;
	double seconds;
	u32 exit_status; /* as a shell gives it */
	u32 signal;	 /* that ended it, or 0 */
	u32 threads;
	bool has_children, was_ended;
	u64 samples, kernel_samples;
	double captured_share;
	VEC(struct hot_function) functions; /* the hottest first */
};

const struct schema *program_profile_schema(void);

struct recording {
	struct program_profile profile;
	struct words command;
	char *directory;		 /* that it ran in */
	VEC(struct captured_call) calls; /* by function, and then by time */
};

/* Whether the file starts like a recording, of any format. */
bool recording_file_is_one(const char *path);
/* An error shows in the stream. */
void recording_file_write(const struct recording *recording, FILE *file);
/* Call recording_free even if it fails. */
int recording_file_read(const char *path, struct recording *recording);
void recording_free(struct recording *recording);

/* By its symbol or its name in the source; NULL is the hottest. Or reports what there is instead.
 */
int recording_find_function(const struct recording *recording, const char *name, size_t *index);
/* What identifies the contents of a program's file. The caller frees it. */
char *recording_hash_file(const struct buffer *contents);

#endif
