/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded random numbers (SplitMix64) that are the same on every machine, and word hashing. */
#ifndef ORDO_BASE_RANDOM_H
#define ORDO_BASE_RANDOM_H

#include "base/base.h"

struct random {
	u64 state; /* any seed will do */
};

static inline u64 scramble(u64 word)
{
	word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
	word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
	return word ^ (word >> 31);
}

/* Folds a word into a hash. The order of the words matters. */
static inline u64 hash_with(u64 hash, u64 word)
{
	return scramble(scramble(hash + 0x9e3779b97f4a7c15) + word);
}

static inline u64 random_next(struct random *random)
{
	return scramble(random->state += 0x9e3779b97f4a7c15);
}

static inline void random_skip(struct random *random, u64 draws)
{
	random->state += draws * 0x9e3779b97f4a7c15;
}

static inline u64 random_below(struct random *random, u64 limit)
{
	return ((unsigned __int128)random_next(random) * limit) >> 64;
}

/* In [0, 1). */
static inline double random_fraction(struct random *random)
{
	return (double)(random_next(random) >> 11) * 0x1p-53;
}

/* One of the set bits of a mask that is not empty. */
static inline unsigned int random_bit(struct random *random, u64 mask)
{
	for (u64 skip = random_below(random, __builtin_popcountll(mask)); skip; skip--)
		mask &= mask - 1;
	return __builtin_ctzll(mask);
}

static inline void random_shuffle(struct random *random, u32 *values, size_t count)
{
	for (size_t i = count; i > 1; i--)
		SWAP(values[i - 1], values[random_below(random, i)]);
}

#endif
