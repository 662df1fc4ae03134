/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sparing a compiler the functions of a large unit that one of them does not need. */
#ifndef ORDO_TOOLCHAIN_PRUNE_H
#define ORDO_TOOLCHAIN_PRUNE_H

#include "base/buffer.h"

/*
 * In preprocessed C, turns external functions into declarations unless `function` leads to them by
 * name. The compiler then drops the static ones that only those used, and may take a static
 * variable for a constant. So this is only for a function that reaches no such variable.
 */
void prune_source(struct buffer *text, const char *function);

#endif
