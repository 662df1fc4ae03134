/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An object as assembly that gives the same object again, with gcc and with clang. */
#ifndef ORDO_EMIT_ASSEMBLY_H
#define ORDO_EMIT_ASSEMBLY_H

#include "object/object.h"

/* Refuses an object that holds what assembly cannot express. */
int assembly_print(const struct object *object, struct buffer *text);

#endif
