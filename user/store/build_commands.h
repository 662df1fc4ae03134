/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a build compiled its objects, from the notes of `ordo cc` or from a compile_commands.json. */
#ifndef ORDO_STORE_BUILD_COMMANDS_H
#define ORDO_STORE_BUILD_COMMANDS_H

#include "base/buffer.h"
#include "store/compilation.h"

struct build_command {
	char *directory;
	struct compilation compilation; /* of one source alone */
	char *output;			/* the absolute path of its object, or of its program */
	bool is_linked;			/* the second, so no object was left */
	s64 modified;			/* when that was written, in nanoseconds */
};

struct build_commands {
	VEC(struct build_command) all; /* whose outputs exist; one for each source of each */
};

void build_commands_add_notes(struct build_commands *commands);
int build_commands_add_database(struct build_commands *commands, const char *path);
/* Adds any compile_commands.json that lies in a folder, in its "build" or above it. */
void build_commands_add_nearby(struct build_commands *commands, const char *folder);
/* The newest first. */
void build_commands_sort(struct build_commands *commands);
void build_commands_free(struct build_commands *commands);

/* Reads its object, or makes it again if none was left. */
bool build_command_read_object(const struct build_command *command, struct buffer *file);
/* The source or a header that was written after the output, or NULL. The caller frees it. */
char *build_command_find_newer(const struct build_command *command);

#endif
