/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one way to write an output. The file has no name until it is whole, so however the process
 * ends, the old file stays and nothing half-written does. It never replaces an input.
 */
#ifndef ORDO_BASE_TEMP_FILE_H
#define ORDO_BASE_TEMP_FILE_H

#include <stdio.h>

#include "base/base.h"

struct temp_file {
	FILE *file;
	char *path;
	char *target; /* `path` past any link; NULL for a device or a pipe, written directly */
	unsigned int mode;
};

/* Call temp_file_close even if it fails. The umask applies to `mode`. */
int temp_file_open_as(struct temp_file *output, const char *path, unsigned int mode);
/* The same for a file that is no program. */
int temp_file_open(struct temp_file *output, const char *path);
/* Keeps the file unless `err` says that writing it failed. Returns the first error. */
int temp_file_close(struct temp_file *output, int err);

#endif
