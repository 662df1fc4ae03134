/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of registers and flags, which combine with &, | and ~. The target says which exist. */
#ifndef ORDO_CODE_REGSET_H
#define ORDO_CODE_REGSET_H

#include "base/random.h"

typedef unsigned __int128 regset;

/* Registers are numbered below REG_LIMIT, with room for AArch64's with SVE. The flags follow. */
#define REG_LIMIT 80
#define FLAG_LIMIT 8
#define REG_NONE 0xff

/* The set of one register or flag. */
#define REG(number) ((regset)1 << (number))
/* From `first` up to, but without, `end`. */
#define REG_RANGE(first, end) (REG(end) - REG(first))
#define ANY_REGISTER REG_RANGE(0, REG_LIMIT)
#define ANY_FLAG REG_RANGE(REG_LIMIT, REG_LIMIT + FLAG_LIMIT)

/* Of a set that is not empty. */
static inline u8 regset_first(regset set)
{
	return (u64)set ? __builtin_ctzll((u64)set) : 64 + __builtin_ctzll((u64)(set >> 64));
}

static inline int regset_count(regset set)
{
	return __builtin_popcountll((u64)set) + __builtin_popcountll((u64)(set >> 64));
}

/* The flags of a set as a mask, the first one lowest. */
static inline u8 regset_flags(regset set)
{
	return (u8)(set >> REG_LIMIT);
}

/* A random member of a set that is not empty. */
static inline u8 regset_draw(struct random *random, regset set)
{
	for (u64 skip = random_below(random, regset_count(set)); skip; skip--)
		set &= set - 1;
	return regset_first(set);
}

/* Visits the members, lowest first. */
#define regset_for_each(reg, set)                                                               \
	for (regset reg##_left = (set), reg; reg##_left && (reg = regset_first(reg##_left), 1); \
	     reg##_left &= reg##_left - 1)

#endif
