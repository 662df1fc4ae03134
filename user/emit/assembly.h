/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An object as assembly that gives the same object again, with gcc and with clang. */
#ifndef ORDO_EMIT_ASSEMBLY_H
#define ORDO_EMIT_ASSEMBLY_H

#include "object/object.h"

void assembly_print(const struct object *object, struct buffer *text);

#endif
