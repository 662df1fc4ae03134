// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/perturb.h"

#include "base/buffer.h"
#include "base/random.h"
#include "exec/imports.h"

#define MOST_BYTES ((u64)1 << 20) /* of each segment */
/* These lie in the mantissa of a float, and of either half of a double. */
#define LOW_BITS 0xfffffU
#define ALL_EXPONENT_BITS 0x7f800000U

static bool may_be_pointer(u64 word)
{
	return word < HEAP_FULL_ADDRESS || (word >= BIT(46) && word < BIT(47));
}

static bool is_plain_data(u32 half)
{
	return (s32)half > (s32)LOW_BITS || (s32)half < -(s32)LOW_BITS
		       ? (half & ALL_EXPONENT_BITS) != ALL_EXPONENT_BITS
		       : false;
}

static u64 perturb_word(u64 word, struct random *random, bool lengthens)
{
	/* A double with a short mantissa would make sums and products exact. */
	if (lengthens && !(u32)word && !may_be_pointer(word) && is_plain_data((u32)(word >> 32)))
		return word | (u32)random_next(random);
	for (int shift = 0; shift < 64 && !may_be_pointer(word); shift += 32) {
		const u64 choices[] = { 0, LOW_BITS, random_next(random) & LOW_BITS };

		if (is_plain_data((u32)(word >> shift)))
			word = (word & ~((u64)LOW_BITS << shift)) |
			       choices[random_below(random, ARRAY_SIZE(choices))] << shift;
	}
	return word;
}

bool perturb_data(struct image *image, u32 seed)
{
	struct random random = { seed };
	bool has_changed = false;

	vec_for_each(segment, &image->segments) {
		if (segment->access != ACCESS_DATA || !segment->bytes ||
		    segment->address == image->thread_data)
			continue;
		for (u64 at = 0; at < MIN(segment->size, MOST_BYTES); at += sizeof(u64)) {
			u64 word = load_unsigned(segment->bytes + at, sizeof(u64));
			u64 other = perturb_word(word, &random, seed % 2 == 0);

			has_changed |= other != word;
			store_integer(segment->bytes + at, sizeof(u64), other);
		}
	}
	return has_changed;
}
