/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of small integers, as arrays of words whose length the caller knows. */
#ifndef ORDO_BASE_BITSET_H
#define ORDO_BASE_BITSET_H

#include "base/base.h"

static inline size_t bitset_words(size_t bits)
{
	return (bits + 63) / 64;
}

static inline u64 *bitset_new(size_t bits)
{
	return xcalloc(bitset_words(bits), sizeof(u64));
}

static inline bool bitset_has(const u64 *set, size_t bit)
{
	return set[bit / 64] & BIT(bit % 64);
}

static inline void bitset_add(u64 *set, size_t bit)
{
	set[bit / 64] |= BIT(bit % 64);
}

static inline void bitset_remove(u64 *set, size_t bit)
{
	set[bit / 64] &= ~BIT(bit % 64);
}

static inline void bitset_unite(u64 *set, const u64 *other, size_t words)
{
	for (size_t i = 0; i < words; i++)
		set[i] |= other[i];
}

static inline size_t bitset_count(const u64 *set, size_t words)
{
	size_t count = 0;

	for (size_t i = 0; i < words; i++)
		count += __builtin_popcountll(set[i]);
	return count;
}

/* The lowest member that is at least `from`, or SIZE_MAX. */
static inline size_t bitset_next(const u64 *set, size_t words, size_t from)
{
	for (size_t i = from / 64; i < words; i++) {
		u64 word = i == from / 64 ? set[i] & ~(BIT(from % 64) - 1) : set[i];

		if (word)
			return i * 64 + __builtin_ctzll(word);
	}
	return SIZE_MAX;
}

#define bitset_for_each(bit, set, words)                               \
	for (size_t bit = bitset_next(set, words, 0); bit != SIZE_MAX; \
	     bit = bitset_next(set, words, (bit) + 1))

#endif
