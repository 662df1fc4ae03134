/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Symbolic whole numbers, exact and with bounds: linear combinations of atoms. A word is its sum
 * less 2^64 times that sum's quotient, and a quotient is an atom of only what the division does not
 * take out. So the quotients of partial sums cancel, and arithmetic in several words comes out the
 * same however it was grouped, and however a constant factor was split.
 */
#ifndef ORDO_CODE_INTEGER_H
#define ORDO_CODE_INTEGER_H

#include <gmp.h>

#include "base/table.h"

/* Two with one number are equal for all inputs. 0 is none. */
typedef u32 integer;

#define ATOM_OPERANDS 4

/* What tells an atom from the others. Its user chooses the names. */
struct atom_key {
	u64 name;
	integer operands[ATOM_OPERANDS];
};

struct integers;

struct integers *integers_create(void);
void integers_free(struct integers *integers);

integer integer_constant(struct integers *integers, u64 value);
/* A variable, or an unknown function of its operands, that lies from 0 to below 2^bits. */
integer integer_atom(struct integers *integers, struct atom_key key, unsigned int bits);
/* The key of an integer that is just such an atom, or NULL. It is valid until the next is made. */
const struct atom_key *integer_key(const struct integers *integers, integer value);

integer integer_add(struct integers *integers, integer a, integer b);
integer integer_subtract(struct integers *integers, integer a, integer b);
/* Of two words, or by any constant. */
integer integer_multiply(struct integers *integers, integer a, integer b);
/* Times 2^places; over it, rounded down; and modulo 2^bits. */
integer integer_scale(struct integers *integers, integer value, unsigned int places);
integer integer_floor(struct integers *integers, integer value, unsigned int places);
integer integer_wrap(struct integers *integers, integer value, unsigned int bits);

/* Whether it is a constant that fits a word. */
bool integer_is_word(const struct integers *integers, integer value, u64 *word);
/* It is known to lie from 0 to below 2^bits. UINT_MAX if it may be negative. */
unsigned int integer_bits(const struct integers *integers, integer value);
/* It is a multiple of 2 to this power. */
unsigned int integer_low_zeros(const struct integers *integers, integer value);

/* One of two values, by a condition that is 0 or 1. Equal conditions have one number. */
struct choice {
	integer condition;
	integer arms[2];
};

/* Whether its bounds leave it just two values, which become the arms. */
bool integer_has_two_values(struct integers *integers, integer value, struct choice *choice);
/*
 * Bounds the sum of two carries, if one is out of an addition to the other's result. Their own
 * bounds do not show that they cannot both be set.
 */
void integer_relate_carries(struct integers *integers, integer a, integer b);

#endif
