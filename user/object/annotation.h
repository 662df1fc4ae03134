/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adding a section of ordo's own to a compiler's object, whose other contents stay as they are. */
#ifndef ORDO_OBJECT_ANNOTATION_H
#define ORDO_OBJECT_ANNOTATION_H

#include "object/object.h"

/*
 * The section is one that linkers discard. A file that is no 64-bit object is left alone, for
 * elf_read to say what it is.
 */
void annotation_add(struct buffer *file, const char *name, const struct buffer *contents);
/*
 * An edited object as it comes out of a file, which it then has, with the signatures and provenance
 * of `described`.
 */
int annotation_reread(const struct object *edited, const struct object *described,
		      struct object **object);

#endif
