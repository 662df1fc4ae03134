/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How each object was last compiled. A note is a file with one entry of a compile_commands.json:
 * "directory", "arguments", "file" and "output".
 */
#ifndef ORDO_STORE_NOTES_H
#define ORDO_STORE_NOTES_H

#include "store/compilation.h"

/* NULL if none are kept. The caller frees it. */
char *notes_folder(void);
/* A build must not suffer from this, so a failure is not even reported. */
void notes_write(const struct compilation *compilation);

#endif
