/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What compilers have made, kept for a job that needs one unit for several functions. It is in
 * files, since builds run in child processes.
 */
#ifndef ORDO_TOOLCHAIN_PRODUCTS_H
#define ORDO_TOOLCHAIN_PRODUCTS_H

#include "base/buffer.h"
#include "base/words.h"

/* Until it is called with NULL, which removes the folder. No header may change meanwhile. */
void products_keep_in(const char *folder);
/*
 * The file for a command with that source file or else that input, which the caller frees. NULL if
 * none are kept.
 */
char *products_path(const struct words *command, const char *source, const struct buffer *input);

#endif
