/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sparing a compiler the functions of a large unit that one of them does not need. */
#ifndef ORDO_TOOLCHAIN_PRUNE_H
#define ORDO_TOOLCHAIN_PRUNE_H

#include "base/buffer.h"

/*
 * In preprocessed C, turns functions into declarations unless `function` leads to them by name. The
 * text stays as it is if that leads to a static variable, whose value the others might give.
 */
void prune_source(struct buffer *text, const char *function);

#endif
