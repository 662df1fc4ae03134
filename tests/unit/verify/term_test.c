// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "base/random.h"
#include "tests/unit/unit.h"
#include "tests/unit/verify/expression.h"

#define LIMBS 4
#define ADDENDS 7

TEST(terms_have_the_values_of_their_expressions)
{
	for (u64 seed = 0; seed < unit_cases(20000); seed++) {
		struct terms terms = { .is_literal = seed % 8 == 0 };
		struct evaluation evaluation = { &terms, seed };
		struct value values[60];

		expression_draw(&terms, &evaluation, scramble(seed), values, ARRAY_SIZE(values));
		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			if (evaluation_of(&evaluation, values[i].term) != values[i].word)
				printf("seed %" PRIu64 ", value %zu\n", seed, i);
			CHECK(evaluation_of(&evaluation, values[i].term) == values[i].word);
			CHECK(!(values[i].word &
				~low_mask(term_node(&terms, values[i].term)->bits)));
		}
		evaluation_free(&evaluation);
		terms_free(&terms);
	}
}

struct number {
	term limbs[LIMBS];
};

static struct number chain(struct terms *terms, struct number a, struct number b, bool subtracts)
{
	term in = term_constant(terms, 0);
	u64 sign = subtracts ? -1 : 1;

	for (size_t i = 0; i < LIMBS; i++) {
		term out = (subtracts ? term_borrow : term_carry)(terms, 64, a.limbs[i], b.limbs[i],
								  in);

		a.limbs[i] = term_add(terms, 64, term_add(terms, 64, a.limbs[i], b.limbs[i], sign),
				      in, sign);
		in = out;
	}
	return a;
}

/* Adds or subtracts in a random tree, and takes the addends of each limb in an order of its own. */
static struct number regrouped(struct terms *terms, struct random *random,
			       const struct number *addends, bool subtracts)
{
	struct number left[ADDENDS];

	memcpy(left, addends, sizeof(left));
	for (size_t limb = 0; limb < LIMBS; limb++)
		for (size_t i = ADDENDS - 1; i > 1; i--)
			SWAP(left[i].limbs[limb], left[1 + random_below(random, i)].limbs[limb]);
	for (size_t count = ADDENDS; count > 1; count--) {
		size_t into = random_below(random, count - 1);

		left[into] = chain(terms, left[into], left[count - 1], subtracts && !into);
	}
	return left[0];
}

/* With `has_zeros`, the top limb only collects carries, and other limbs may be missing. */
static void check_regrouped_chains(u64 seed, bool has_zeros)
{
	struct random random = { seed };
	struct number addends[ADDENDS], one, other;
	struct terms terms = { 0 };

	for (size_t i = 0; i < ADDENDS; i++)
		for (size_t limb = 0; limb < LIMBS; limb++)
			addends[i].limbs[limb] =
				has_zeros && (limb == LIMBS - 1 || !random_below(&random, 3))
					? term_constant(&terms, 0)
					: term_fresh(&terms, 64);
	one = regrouped(&terms, &random, addends, seed % 2);
	other = regrouped(&terms, &random, addends, seed % 2);
	CHECK(!memcmp(&one, &other, sizeof(one)));
	terms_free(&terms);
}

TEST(regrouped_carry_chains_are_identical)
{
	for (u64 seed = 0; seed < unit_cases(1000); seed++) {
		check_regrouped_chains(seed, false);
		check_regrouped_chains(seed, true);
	}
}

static term random_tree(struct terms *terms, struct random *random, enum term_op op,
			unsigned int width, const term *leaves)
{
	term left[ADDENDS];

	memcpy(left, leaves, sizeof(left));
	for (size_t count = ADDENDS; count > 1; count--) {
		term *into = &left[random_below(random, count - 1)];

		SWAP(left[count - 1], left[random_below(random, count)]);
		*into = op == TERM_SUM ? term_add(terms, width, *into, left[count - 1], 1)
				       : term_binary(terms, op, *into, left[count - 1]);
	}
	return left[0];
}

TEST(regrouped_sums_and_xors_are_identical)
{
	for (u64 seed = 0; seed < unit_cases(4000); seed++) {
		enum term_op op = seed % 2 ? TERM_SUM : TERM_XOR;
		unsigned int width = 8 << seed / 2 % 4;
		struct terms terms = { 0 };
		struct evaluation inputs = { &terms };
		struct random random = { seed };
		struct value values[20];
		term leaves[ADDENDS];

		expression_draw(&terms, &inputs, ~seed, values, ARRAY_SIZE(values));
		for (size_t i = 0; i < ADDENDS; i++)
			leaves[i] = term_truncate(
				&terms, values[random_below(&random, ARRAY_SIZE(values))].term,
				width);
		CHECK(random_tree(&terms, &random, op, width, leaves) ==
		      random_tree(&terms, &random, op, width, leaves));
		evaluation_free(&inputs);
		terms_free(&terms);
	}
}

/* Past the length at which lists are no longer opened, and with sums and logic in turn. */
TEST(long_chains_stay_right_and_cheap)
{
	struct terms terms = { 0 };
	struct evaluation evaluation = { &terms, 8 };
	term sum = term_constant(&terms, 0), parity = sum, mixed = sum;
	u64 total = 0, odd = 0, hash = 0;

	for (int i = 0; i < 1000; i++) {
		term addend = term_fresh(&terms, 64);
		u64 word = evaluation_of(&evaluation, addend);

		parity = term_binary(&terms, TERM_XOR, parity,
				     term_carry(&terms, 64, sum, addend, term_constant(&terms, 0)));
		sum = term_add(&terms, 64, sum, addend, 1);
		mixed = term_add(&terms, 64, mixed, term_binary(&terms, TERM_XOR, mixed, addend),
				 1);
		odd ^= __builtin_add_overflow(total, word, &total);
		hash += hash ^ word;
		CHECK(evaluation_of(&evaluation, term_select(&terms, term_is_zero(&terms, parity),
							     sum, addend)) == (odd ? word : total));
	}
	CHECK(evaluation_of(&evaluation, term_truncate(&terms, mixed, 32)) == (u32)hash);
	CHECK(terms.operands.count < 4000000);
	evaluation_free(&evaluation);
	terms_free(&terms);
}
