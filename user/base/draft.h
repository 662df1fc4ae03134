/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that is written as a stream, and replaces the old one only once it is whole. */
#ifndef ORDO_BASE_DRAFT_H
#define ORDO_BASE_DRAFT_H

#include <stdio.h>

#include "base/base.h"

struct draft {
	FILE *file;
	char *path, *temporary; /* no temporary for a device or a pipe, which is written directly */
};

/* Call draft_close even if it fails. */
int draft_open(struct draft *draft, const char *path);
/* Keeps the file unless `err` says that writing it failed. Returns the first error. */
int draft_close(struct draft *draft, int err);

#endif
