// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "base/random.h"
#include "tests/unit/unit.h"
#include "tests/unit/verify/expression.h"
#include "verify/solver.h"

#define PLENTY 60 /* seconds */

static term are_equal(struct terms *terms, term a, term b)
{
	return term_is_zero(terms, term_binary(terms, TERM_XOR, a, b));
}

TEST(solver_agrees_with_evaluation)
{
	struct terms terms = { 0 };
	struct solver *solver = solver_create(&terms);

	for (u64 seed = 0; seed < unit_cases(70); seed++) {
		struct evaluation evaluation = { &terms, seed };
		term given = term_constant(&terms, 1);
		struct value values[100];

		expression_draw(&terms, &evaluation, scramble(seed), values, ARRAY_SIZE(values));
		for (size_t i = 0; i < EXPRESSION_VARIABLES; i++)
			given = term_binary(&terms, TERM_AND, given,
					    are_equal(&terms, values[i].term,
						      term_constant(&terms, values[i].word)));
		CHECK(solver_are_equal(solver, given, term_constant(&terms, 0), 0, PLENTY) ==
		      ANSWER_NOT_ALWAYS);
		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			CHECK(solver_example(solver, values[i].term) ==
			      evaluation_of(&evaluation, values[i].term));
		evaluation_free(&evaluation);
	}
	solver_free(solver);
	terms_free(&terms);
}

TEST(solver_proves_the_normal_form)
{
	u64 proved = 0, cases = unit_cases(300);
	struct terms terms = { 0 };
	struct evaluation inputs = { &terms };
	struct solver *solver = solver_create(&terms);

	for (u64 seed = 0, asked = 0; asked < cases; seed++) {
		struct value forms[2][EXPRESSION_VARIABLES + 4];
		size_t last = ARRAY_SIZE(forms[0]) - 1;
		enum answer answer;

		for (int is_literal = 0; is_literal < 2; is_literal++) {
			terms.is_literal = is_literal;
			expression_draw(&terms, &inputs, scramble(seed), forms[is_literal],
					last + 1);
		}
		if (forms[0][last].term == forms[1][last].term)
			continue;
		asked++;
		answer = solver_are_equal(solver, forms[0][last].term, forms[1][last].term, 0, 0.5);
		CHECK(answer != ANSWER_NOT_ALWAYS);
		proved += answer == ANSWER_ALWAYS;
	}
	printf("%" PRIu64 " of %" PRIu64 " proved\n", proved, cases);
	CHECK(proved > cases / 2);
	solver_free(solver);
	evaluation_free(&inputs);
	terms_free(&terms);
}

#define MAKE(op, width, ...)                                     \
	term_make(&terms, op, width, 0, (term[]){ __VA_ARGS__ }, \
		  sizeof((term[]){ __VA_ARGS__ }) / sizeof(term))

/* Asks both the solver and the evaluation. */
static bool is_always(struct terms *terms, term a, term b, term given)
{
	struct solver *solver = solver_create(terms);
	enum answer answer = solver_are_equal(solver, a, b, given, PLENTY);
	bool differs = false;

	CHECK(answer != ANSWER_UNKNOWN);
	if (answer == ANSWER_NOT_ALWAYS)
		CHECK(solver_example(solver, a) != solver_example(solver, b));
	for (u64 seed = 0; seed < 1000; seed++) {
		struct evaluation evaluation = { terms, seed };

		differs |= evaluation_of(&evaluation, a) != evaluation_of(&evaluation, b) &&
			   (!given || evaluation_of(&evaluation, given));
		evaluation_free(&evaluation);
	}
	solver_free(solver);
	CHECK(differs == (answer == ANSWER_NOT_ALWAYS));
	return !differs;
}

TEST(loads_see_stores_in_their_order)
{
	struct terms terms = { 0 };
	term memory = term_fresh(&terms, 1), other_memory = term_fresh(&terms, 1);
	term p = term_fresh(&terms, 64), q = term_fresh(&terms, 64);
	term x = term_fresh(&terms, 64), y = term_fresh(&terms, 16);
	term wide = MAKE(TERM_STORE, 64, p, x),
	     narrow = MAKE(TERM_STORE, 16, term_offset(&terms, p, 3), y, wide);
	term unknown = term_fresh(&terms, 64), old = MAKE(TERM_LOAD, 64, p, memory);

	CHECK(is_always(&terms, MAKE(TERM_LOAD, 64, p, memory, narrow, wide),
			term_insert(&terms, x, 24, 16, y), 0));
	CHECK(is_always(&terms, MAKE(TERM_LOAD, 16, term_offset(&terms, p, 5), memory),
			term_field(&terms, old, 40, 16), 0));
	CHECK(is_always(&terms, MAKE(TERM_LOAD, 64, q, memory, wide), x, are_equal(&terms, p, q)));
	CHECK(!is_always(&terms, MAKE(TERM_LOAD, 64, q, memory, wide),
			 MAKE(TERM_LOAD, 64, q, memory), 0));
	CHECK(!is_always(&terms, MAKE(TERM_LOAD, 64, p, other_memory), old,
			 are_equal(&terms, memory, other_memory)));
	CHECK(!is_always(&terms, MAKE(TERM_LOAD, 64, p, memory, wide, unknown), x, 0));
	CHECK(!is_always(&terms, MAKE(TERM_LOAD, 64, p, memory, wide, unknown),
			 MAKE(TERM_LOAD, 64, p, memory, unknown), 0));
	CHECK(is_always(&terms, MAKE(TERM_APPLY, 32, p), MAKE(TERM_APPLY, 32, q),
			are_equal(&terms, p, q)));
	CHECK(!is_always(&terms, MAKE(TERM_APPLY, 64, wide), MAKE(TERM_APPLY, 64, narrow), 0));
	terms_free(&terms);
}

TEST(solver_sets_aside_deep_shared_terms_and_gives_up_in_time)
{
	struct terms terms = { 0 };
	struct solver *solver = solver_create(&terms);
	term x = term_fresh(&terms, 64), y = term_fresh(&terms, 64), z = term_fresh(&terms, 64),
	     deep = x;
	term parts, product;

	for (int i = 0; i < 100000; i++)
		deep = term_binary(&terms, TERM_PRODUCT_HIGH, deep, y);
	parts = term_add(&terms, 64, term_binary(&terms, TERM_AND, deep, z),
			 term_binary(&terms, TERM_OR, deep, z), 1);
	CHECK(solver_are_equal(solver, parts, term_add(&terms, 64, deep, z, 1), 0, PLENTY) ==
	      ANSWER_ALWAYS);

	/* It would have to factor a number of 128 bits. */
	product = term_binary(&terms, TERM_PRODUCT_HIGH, x, y);
	parts = term_binary(
		&terms, TERM_AND,
		are_equal(&terms, product,
			  term_constant(&terms, (unsigned __int128)0xd6e8feb86659fd93 *
								0xc2b2ae3d27d4eb4f >>
							64)),
		are_equal(&terms, term_binary(&terms, TERM_PRODUCT, x, y),
			  term_constant(&terms, 0xd6e8feb86659fd93 * 0xc2b2ae3d27d4eb4f)));
	CHECK(solver_are_equal(solver, parts, term_constant(&terms, 0), 0, 0.1) == ANSWER_UNKNOWN);
	solver_free(solver);
	terms_free(&terms);
}
