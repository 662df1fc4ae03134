/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sections that -gz compresses. */
#ifndef ORDO_OBJECT_COMPRESSED_H
#define ORDO_OBJECT_COMPRESSED_H

#include "object/object.h"

/* Makes a compressed section a plain one, and leaves any other alone. */
int section_decompress(const struct object *object, struct section *section);

#endif
