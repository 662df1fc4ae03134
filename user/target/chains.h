/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The snippets that show one instruction's latencies and its throughput. */
#ifndef ORDO_TARGET_CHAINS_H
#define ORDO_TARGET_CHAINS_H

#include "code/insn.h"
#include "target/snippet.h"

/* Copies of the instruction that each wait for the last, through one input. */
struct chain {
	struct snippet snippet;
	char input[16];	   /* such as "operand 2" or "address" */
	u32 helper_cycles; /* of the instructions that lead the result back to that input */
	bool is_bound;	   /* they may take longer */
	bool is_through_memory;
};

struct chains {
	VEC(struct chain) dependent; /* none if no input can be made to wait for a result */
	struct snippet independent;
	bool has_breakers; /* further instructions keep those copies apart */
};

/*
 * Takes from the instruction only its form: registers, addresses and data are chosen afresh.
 * Returns NULL, or why it cannot. Call chains_free in either case.
 */
const char *chains_build(const struct insn *insn, struct chains *chains);
void chains_free(struct chains *chains);

/* Appends the text, with operands in the place of the manuals' names for their kinds. */
void chains_spell_form(const char *form, struct buffer *text);
/* Of a load whose result is the next one's address. */
void chains_make_load(struct snippet *snippet);

#endif
