/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a changed function back into its translation unit. */
#ifndef ORDO_EMIT_SPLICE_H
#define ORDO_EMIT_SPLICE_H

#include "code/function.h"

/*
 * Returns a copy of the function's object that has `code` in its place, `lead` bytes into a cache
 * line. `lead` is one that isa.lead gave. A pinned function keeps its offset instead. The caller
 * frees the copy.
 */
struct object *splice_function(const struct function *function, const struct code *code, u32 lead);

/* Overwrites the function in a copy of its executable's file. */
void splice_into_executable(const struct function *function, const struct code *code, u8 *file);

#endif
