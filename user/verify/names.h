/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Terms for symbols, which are equal where two objects mean the same thing. */
#ifndef ORDO_VERIFY_NAMES_H
#define ORDO_VERIFY_NAMES_H

#include "code/function.h"
#include "code/term.h"

/* What is known of the memory behind one. */
struct named {
	term content;		       /* of a slot that holds an address; or none */
	const struct section *section; /* of constants; or NULL */
	u64 alignment;		       /* in the object that named it last; or 0 */
};

struct names {
	struct terms *terms;
	bool is_same_unit;
	struct table bases; /* of terms */
	VEC(struct named) named;
};

void names_free(struct names *names);

/* As `resolve` in code/symbolic.h. For a direct call or jump, it is the destination. */
term names_resolve(struct names *names, const struct function *function, const struct insn *insn,
		   const struct fixup *fixup);
/* The bytes at an offset from such a term, if they never change and are known; or no term. */
term names_read_constant(struct names *names, term base, u64 offset, unsigned int bytes);
bool names_is_aligned(struct names *names, term address, unsigned int bytes);

#endif
