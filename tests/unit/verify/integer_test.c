// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "base/random.h"
#include "tests/unit/unit.h"
#include "tests/unit/verify/expression.h"
#include "verify/term_integer.h"

#define VALUES 60
#define INPUTS 24
#define LIMBS 3

static void check_claims(struct integers *integers, const integer *meant,
			 const struct value *values)
{
	for (size_t i = 0; i < VALUES; i++) {
		u64 word = values[i].word, known;
		struct choice choice;

		CHECK(!(word & ~low_mask(integer_bits(integers, meant[i]))));
		CHECK(!(word & low_mask(integer_low_zeros(integers, meant[i]))));
		CHECK(!integer_is_word(integers, meant[i], &known) || known == word);
		if (integer_has_two_values(integers, meant[i], &choice))
			CHECK(choice.arms[0] == integer_constant(integers, word) ||
			      choice.arms[1] == integer_constant(integers, word));
		for (size_t j = 0; j < i; j++)
			CHECK(meant[i] != meant[j] || word == values[j].word);
	}
}

TEST(what_integers_know_of_expressions_holds_for_their_values)
{
	for (u64 seed = 0; seed < unit_cases(400); seed++) {
		struct meaning meaning = { .integers = integers_create() };
		integer meant[VALUES];

		for (u64 input = 0; input < INPUTS; input++) {
			struct terms terms = { .is_literal = true };
			struct translation translation = { &meaning, &terms };
			struct evaluation evaluation = { &terms, hash_with(seed, input) };
			struct value values[VALUES];

			expression_draw(&terms, &evaluation, scramble(seed), values, VALUES);
			for (size_t i = 0; i < VALUES && !input; i++)
				meant[i] = translation_of(&translation, values[i].term);
			check_claims(meaning.integers, meant, values);
			translation_free(&translation);
			evaluation_free(&evaluation);
			terms_free(&terms);
		}
		integers_free(meaning.integers);
	}
}

/* Adds a word into a number, from one of its limbs upwards. */
static void add_word(struct integers *integers, integer *limbs, size_t first, integer word)
{
	for (size_t i = first; i < LIMBS; i++) {
		integer sum = integer_add(integers, limbs[i], word);

		limbs[i] = integer_wrap(integers, sum, 64);
		word = integer_floor(integers, sum, 64);
	}
}

TEST(a_product_by_a_constant_is_the_same_in_shifts_and_unlike_one_that_lost_a_carry)
{
	struct integers *integers = integers_create();
	integer x = integer_atom(integers, (struct atom_key){ FIRST_FREE_NAME }, 64);
	integer product = integer_multiply(integers, x, integer_constant(integers, BIT(32) - 1));
	integer limbs[3][LIMBS];

	for (size_t i = 0; i < LIMBS; i++)
		limbs[0][i] = limbs[1][i] = limbs[2][i] =
			integer_atom(integers, (struct atom_key){ FIRST_FREE_NAME + 1 + i }, 64);
	add_word(integers, limbs[0], 1, integer_floor(integers, product, 64));
	add_word(integers, limbs[0], 0, integer_wrap(integers, product, 64));
	add_word(integers, limbs[0], 0, x);
	for (size_t way = 1; way < 3; way++) {
		integer top = limbs[way][LIMBS - 1];

		add_word(integers, limbs[way], 0,
			 integer_wrap(integers, integer_scale(integers, x, 32), 64));
		limbs[way][LIMBS - 1] = way == 2 ? top : limbs[way][LIMBS - 1];
		add_word(integers, limbs[way], 1, integer_floor(integers, x, 32));
	}
	CHECK(!memcmp(limbs[0], limbs[1], sizeof(*limbs)));
	CHECK(limbs[0][1] == limbs[2][1] && limbs[0][2] != limbs[2][2]);
	integers_free(integers);
}
