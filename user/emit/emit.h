/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing a translation unit for users to ship. */
#ifndef ORDO_EMIT_EMIT_H
#define ORDO_EMIT_EMIT_H

#include "code/function.h"

/* The function's unit with the function laid out so that `block` has the given placement. */
struct object *emit_place(const struct function *function, u32 block, u32 placement);

/* Says so if the unit holds IR, which is left out of what is written. */
void emit_mention_ir(const struct object *object);

/* Whether the path names a kind of file that can be written: .s or .o. */
bool emit_knows_suffix(const char *path);
/* `note` becomes the assembly's opening comment. */
int emit_write(const struct object *object, const char *note, const char *path);

#endif
