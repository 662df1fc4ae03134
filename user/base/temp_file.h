/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that is written as a stream, and replaces the old one only once it is whole. */
#ifndef ORDO_BASE_TEMP_FILE_H
#define ORDO_BASE_TEMP_FILE_H

#include <stdio.h>

#include "base/base.h"

struct temp_file {
	FILE *file;
	char *path, *temporary; /* no temporary for a device or a pipe, which is written directly */
};

/* Call temp_file_close even if it fails. */
int temp_file_open(struct temp_file *output, const char *path);
/* Keeps the file unless `err` says that writing it failed. Returns the first error. */
int temp_file_close(struct temp_file *output, int err);

#endif
