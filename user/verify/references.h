/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a function reaches in its object, where a name alone does not say that it is the same. */
#ifndef ORDO_VERIFY_REFERENCES_H
#define ORDO_VERIFY_REFERENCES_H

#include "code/function.h"

struct references {
	VEC(struct function *) functions;    /* that it calls or points to, at any depth */
	bool has_variables, takes_addresses; /* the latter of those functions */
	bool is_recursive;
	bool leaves_linked_code; /* for data or libraries, whose names a linked file does not give
				  */
	const char *problem;	 /* why the list is not whole, or NULL */
};

void references_find(const struct function *function, struct references *references);
void references_free(struct references *references);

/* Of a call or jump: the symbol that it goes to, directly or through the GOT; or NULL. */
const struct symbol *references_callee(const struct function *function, const struct insn *insn);
/* The variable of that name, or NULL. */
const struct symbol *references_variable(const struct object *object, const char *name);
/* Its size, which assembly need not declare. */
u64 references_extent(const struct object *object, const struct symbol *variable);
/* The name of a variable that the two give different first values, or NULL. */
const char *references_changed_variable(const struct object *a, const struct object *b);

#endif
