// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/implication.h"

#include "verify/linear_basis.h"
#include "verify/solver.h"

/* True ones take milliseconds each. This leaves room for a machine that is very busy. */
#define QUESTION_SECONDS 2.0
#define MOST_SECONDS 10.0

static term asserted(struct terms *terms, term condition, bool holds)
{
	return holds ? condition : term_is_zero(terms, condition);
}

static bool is_refuted_by_example(struct agreement *agreement, term given, term claim)
{
	for (size_t i = 0; i < SIMULATIONS; i++)
		if (evaluation_of(&agreement->simulations[i], given) &&
		    !evaluation_of(&agreement->simulations[i], claim))
			return true;
	return false;
}

static bool implies(struct implications *implications, term given, term claim)
{
	struct agreement *agreement = implications->agreement;
	const term question[] = { given, claim };
	double started = seconds_now();
	u32 number;

	world_check_limits(agreement->world);
	if (world_has_failed(agreement->world))
		return false;
	implications->asked.key_size = sizeof(question);
	number = table_add(&implications->asked, question);
	if (number < implications->answers.count)
		return implications->answers.at[number];
	vec_push(&implications->answers, false);
	if (implications->seconds > MOST_SECONDS || is_refuted_by_example(agreement, given, claim))
		return false;
	implications->solver = implications->solver ?: solver_create(&agreement->world->terms);
	if (!term_is_constant(&agreement->world->terms, given))
		linear_basis_generalise(&agreement->world->terms, &given, &claim);
	/* Both are 0 or 1, so where the first holds, the second does if they are equal. */
	implications->answers.at[number] =
		solver_are_equal(implications->solver, claim, given, given, QUESTION_SECONDS) ==
		ANSWER_ALWAYS;
	implications->seconds += seconds_now() - started;
	return implications->answers.at[number];
}

int implications_settle(struct implications *implications, term condition)
{
	struct world *world = implications->agreement->world;

	vec_for_each(known, &world->assumptions) {
		term given = asserted(&world->terms, known->condition, known->holds);

		for (int holds = 0; holds < 2 && known->is_premise; holds++)
			if (implies(implications, given, asserted(&world->terms, condition, holds)))
				return holds;
	}
	return -1;
}

bool implications_rule_out(struct implications *implications, term condition, bool holds)
{
	struct terms *terms = &implications->agreement->world->terms;

	return implies(implications, asserted(terms, condition, holds), term_constant(terms, 0));
}

term implications_find_equal(struct implications *implications, term value,
			     const struct trace *trace)
{
	struct agreement *agreement = implications->agreement;
	struct terms *terms = &agreement->world->terms;

	vec_for_each(other, trace)
		if (*other == value || term_is_constant(terms, value))
			return value;
	vec_for_each(other, trace)
		if (agreement_look_alike(agreement, value, *other) &&
		    implies(implications, term_constant(terms, 1),
			    term_is_zero(terms, term_binary(terms, TERM_XOR, value, *other))))
			return *other;
	return value;
}

void implications_free(struct implications *implications)
{
	solver_free(implications->solver);
	table_free(&implications->asked);
	vec_free(&implications->answers);
}
