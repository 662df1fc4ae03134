/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the stages of lifting share: a function's instructions, and marks on its bytes. */
#ifndef ORDO_TARGET_X86_SURVEY_H
#define ORDO_TARGET_X86_SURVEY_H

#include "code/function.h"

enum mark {
	MARK_INSN = 1,	 /* an instruction starts here */
	MARK_LEADER = 2, /* something names this place, so a block starts here */
	MARK_ENTRY = 4,	 /* control comes here from outside */
	MARK_TAKEN = 8,	 /* a table leads here */
};

struct survey {
	struct function *function;
	const struct section *section;
	VEC(struct insn) insns; /* until the blocks exist, their fixups hold offsets for blocks */
	u8 *marks;
	bool has_table;	      /* of places in the function */
	bool takes_own_label; /* it computes the address of a place in itself */
};

/* The offset of a place in the function, or -1. */
static inline s64 survey_offset(const struct survey *survey, struct place place)
{
	const struct function *function = survey->function;
	u64 offset = place.offset - function->start;

	return place.section == function->section && offset < function->size ? (s64)offset : -1;
}

static inline void survey_pin(struct survey *survey, const char *reason)
{
	survey->function->pinned = survey->function->pinned ?: reason;
}

static inline void survey_freeze(struct survey *survey, const char *reason)
{
	survey->function->frozen = survey->function->frozen ?: reason;
	survey_pin(survey, reason);
}

/* Fills `insns` and marks what they branch to. */
void survey_instructions(struct survey *survey);
/* Marks what the rest of the object leads to, and fills `inbound` with offsets for blocks. */
void survey_references(struct survey *survey);
/* Says what calls read, and what is live wherever control leaves the finished blocks. */
void survey_conventions(struct survey *survey);
/* Finds what belongs to the function besides its instructions: its prefix and its alignment. */
void survey_surroundings(struct survey *survey);

#endif
