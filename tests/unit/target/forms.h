/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every encoding of every instruction that has semantics, found by trying them all. */
#ifndef ORDO_TESTS_UNIT_TARGET_FORMS_H
#define ORDO_TESTS_UNIT_TARGET_FORMS_H

#include "base/random.h"
#include "code/insn.h"

enum form_kind {
	FORM_LEGACY,
	FORM_VEX,
	FORM_EVEX
};

struct form {
	u8 kind, map, opcode, prefix, is_wide, length, is_memory, is_broadcast;
	u8 reg;		/* the field of ModRM, for where it is a part of the opcode */
	bool has_third; /* vvvv names a register */
	bool is_known;
	u16 mnemonic;
};

struct forms {
	VEC(struct form) all;
};

/* Without masks, and either the known ones or the others. */
struct forms forms_list(bool are_known);
/*
 * With random operands. One that `is_crowded` uses few registers, and memory only near rsi. The
 * same seed gives the same operands to forms that differ in their kind or in `is_memory`. Returns
 * false if that is not the form's instruction.
 */
bool form_draw(const struct form *form, u64 seed, bool is_crowded, struct insn *insn);

#endif
