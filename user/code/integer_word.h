/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What words do besides arithmetic. Operands and results lie from 0 to below 2^64. */
#ifndef ORDO_CODE_INTEGER_WORD_H
#define ORDO_CODE_INTEGER_WORD_H

#include "code/integer.h"
#include "code/term.h"

/* Names of atoms from here on are free. */
#define FIRST_FREE_NAME 256

/* TERM_XOR, TERM_AND or TERM_OR. */
integer integer_bitwise(struct integers *integers, enum term_op op, integer a, integer b);
/* TERM_SHIFT_LEFT to TERM_SHIFT_SIGNED, by less than 64. */
integer integer_shift(struct integers *integers, enum term_op op, integer value, integer count);
/* What `width` bits are in two's complement, which may be negative. */
integer integer_as_signed(struct integers *integers, integer value, unsigned int width);
/* The sign of `width` bits, through the whole word. */
integer integer_extend(struct integers *integers, integer value, unsigned int width);
integer integer_is_zero(struct integers *integers, integer value);
/* `chosen` if the condition is not 0. */
integer integer_select(struct integers *integers, integer condition, integer chosen,
		       integer otherwise);
/* Whether it has two values, or is what integer_select makes. */
bool integer_is_choice(struct integers *integers, integer value, struct choice *choice);

#endif
