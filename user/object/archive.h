/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Static libraries, and taking members out of them as a linker does. */
#ifndef ORDO_OBJECT_ARCHIVE_H
#define ORDO_OBJECT_ARCHIVE_H

#include "object/object.h"

struct archive;

bool archive_is_one(const struct buffer *file);
/* Takes over the bytes in `file`, even if it fails. */
int archive_open(const char *path, struct buffer *file, struct archive **result);
void archive_free(struct archive *archive);

/* These add objects named "PATH(MEMBER)" to the program, and never one member twice. */
int archive_take_member(struct archive *archive, const char *name, struct program *program);
/* Adds nothing if no member has the function. The name is as for program_has_function. */
int archive_take_function(struct archive *archive, const char *name, struct program *program);
/* Adds those that define what the program lacks, and what they lack in turn. */
int archive_take_needed(struct archive *archive, struct program *program);
/* Reports that none of the members has the function, and why that may be. */
int archive_report_missing(const struct archive *archive, const char *name);

#endif
