/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What made an object. It travels inside the object, in a section that linkers discard. */
#ifndef ORDO_OBJECT_PROVENANCE_H
#define ORDO_OBJECT_PROVENANCE_H

#include "object/object.h"

#define PROVENANCE_SECTION ".ordo.provenance"

/* All are borrowed. None is NULL: what is not known, or does not apply, is empty. */
struct provenance {
	const char *compiler; /* the command */
	const char *version;  /* in the compiler's words */
	const char *cpu;      /* what -march came to */
	const char *flags;    /* the user's and ordo's, with spaces */
};

/* All is empty for an object that the user brought. The strings last as long as the object. */
struct provenance provenance_find(const struct object *object);
bool provenance_has_flag(const struct object *object, const char *flag);
/* How the compiler signed the object, or an empty string. */
const char *provenance_comment(const struct object *object);
/* Also true if that is not known, since gcc's functions assume the most of each other. */
bool provenance_is_gcc(const struct object *object);
/* The protections of control flow that the object's note says that all its code supports. */
u32 provenance_protections(const struct object *object);

/* Appends the contents of the section. */
void provenance_print(const struct provenance *provenance, struct buffer *contents);
/* Whether two files that ordo compiled or read are the same, whatever commands made them. */
bool provenance_is_only_difference(const struct object *a, const struct object *b);

#endif
