/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A processor whose registers hold terms, for the target's semantics to run instructions on. */
#ifndef ORDO_CODE_SYMBOLIC_H
#define ORDO_CODE_SYMBOLIC_H

#include "code/insn.h"
#include "code/term.h"

/* Of the widest register. Narrower ones use the first few. */
#define REGISTER_WORDS 8

struct symbolic;

/* The world around it. An access is of 1, 2, 4 or 8 bytes, so a vector takes several. */
struct symbolic_ops {
	term (*load)(struct symbolic *cpu, term address, unsigned int bytes);
	void (*store)(struct symbolic *cpu, term address, unsigned int bytes, term value);
	/*
	 * An access to bytes that no single address describes, such as a gather. `how` is made of
	 * all that decides which bytes and, for a store, their values. Returns a term for what it
	 * reads.
	 */
	term (*access_vaguely)(struct symbolic *cpu, term how, bool stores);
	/* The instruction faults unless the address is a multiple of `bytes`. */
	void (*require_alignment)(struct symbolic *cpu, term address, unsigned int bytes);
	/* It may fault in a way that `cause` decides, as a division does. */
	void (*may_fault)(struct symbolic *cpu, term cause);
	/*
	 * What a fixup's field stands for: the whole address if that is relative to the
	 * instruction, and otherwise the value that the field will hold, before it is cut to size.
	 */
	term (*resolve)(struct symbolic *cpu, const struct insn *insn, const struct fixup *fixup);
	/* Optional. Returns a condition of the flags as a constant if it is known, or else as it
	 * is. */
	term (*decide)(struct symbolic *cpu, term condition);
};

/* The first member of its owner's state. */
struct symbolic {
	const struct symbolic_ops *ops;
	struct terms *terms;
	/* Any may be 0, for a value that nobody knows. Read them with the functions below. */
	term registers[REG_LIMIT][REGISTER_WORDS];
	term flags[FLAG_LIMIT]; /* each 0 or 1 */
};

static inline term symbolic_word(struct symbolic *cpu, unsigned int reg, unsigned int word)
{
	term *value = &cpu->registers[reg][word];

	return *value = *value ?: term_fresh(cpu->terms, 64);
}

/* Flags have the numbers that they have in a regset. */
static inline term symbolic_flag(struct symbolic *cpu, unsigned int flag)
{
	term *value = &cpu->flags[flag - REG_LIMIT];

	return *value = *value ?: term_fresh(cpu->terms, 1);
}

#endif
