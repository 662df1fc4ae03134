/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last word on what ordo writes: its final bytes are read as any input is, and proved. */
#ifndef ORDO_VERIFY_CHECK_H
#define ORDO_VERIFY_CHECK_H

#include "verify/proof.h"

/* A function as it comes out of a file. */
struct reread {
	struct object *object;
	struct function *function;
};

/* Finds the one with the source's name. Call reread_free even if they fail. */
int reread_file(const struct function *source, const struct buffer *file, struct reread *reread);
int reread_object(const struct function *source, const struct object *object,
		  struct reread *reread);
void reread_free(struct reread *reread);

/* Whether the function in a changed copy of the source's unit is the same. If not, it says why. */
bool check_passes(const struct function *source, const struct object *object, bool ordered_memory,
		  struct buffer *why);
/* For many versions of one function, which mostly need the same of the solver. */
bool check_passes_with(const struct function *source, const struct object *object,
		       bool ordered_memory, struct lemmas *lemmas, double deadline,
		       struct buffer *why);
/* As check_passes, but a failure is reported as the fault of ordo that it is. */
int check_object(const struct function *source, const struct object *object, bool ordered_memory);
int check_file(const struct function *source, const struct buffer *file, bool ordered_memory);

#endif
