/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a routine's statements compute. A proof against IR trusts this. */
#ifndef ORDO_VERIFY_MEANING_H
#define ORDO_VERIFY_MEANING_H

#include "code/integer_word.h"
#include "code/routine.h"

#define VALUE_WORDS 2

/* An atom of a block stands for what it was when that block last ran. */
struct meaning {
	const struct routine *routine;
	struct integers *integers;
	integer (*values)[VALUE_WORDS]; /* by statement, the low word first */
	u32 *epochs;			/* by statement: it changes at each store and each block */
};

/* Borrows the routine. */
struct meaning meaning_of(const struct routine *routine);
void meaning_free(struct meaning *meaning);

/* An argument's whole register; the address of a symbol; what memory holds. */
integer meaning_argument(const struct meaning *meaning, u32 number);
integer meaning_symbol(const struct meaning *meaning, const char *name);
integer meaning_load(const struct meaning *meaning, u32 epoch, integer address, unsigned int bits);
/* Of any other value that nothing is known of. */
integer meaning_unknown(const struct meaning *meaning, u32 number, unsigned int bits);

#endif
