// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/sweep.h"

#include "base/random.h"

#define QUESTION_SHARE 0.15

void sweep_init(struct sweep *sweep, const struct terms *terms, double seconds)
{
	*sweep = (struct sweep){ terms, solver_create(terms), .signatures = { sizeof(u64) },
				 .seconds = seconds };
	for (size_t i = 0; i < SWEEP_SIMULATIONS; i++)
		sweep->simulations[i] = (struct evaluation){ terms, i + 1 };
}

void sweep_free(struct sweep *sweep)
{
	solver_free(sweep->solver);
	for (size_t i = 0; i < SWEEP_SIMULATIONS; i++)
		evaluation_free(&sweep->simulations[i]);
	table_free(&sweep->signatures);
	vec_free(&sweep->firsts);
	vec_free(&sweep->outcomes);
}

static term find_first(struct sweep *sweep, term value)
{
	double start = seconds_now();
	u64 signature = 0;
	enum answer answer;
	u32 number;

	for (size_t i = 0; i < SWEEP_SIMULATIONS; i++)
		signature = hash_with(signature, evaluation_of(&sweep->simulations[i], value));
	number = table_add(&sweep->signatures, &signature);
	if (number == sweep->firsts.count)
		vec_push(&sweep->firsts, value);
	if (!sweep->replaces || sweep->firsts.at[number] == value)
		return value;
	answer = solver_are_equal(sweep->solver, sweep->firsts.at[number], value, 0,
				  QUESTION_SHARE * sweep->seconds);
	sweep->seconds -= seconds_now() - start;
	return answer == ANSWER_ALWAYS ? sweep->firsts.at[number] : value;
}

term sweep_value(struct sweep *sweep, term value)
{
	if (!term_node(sweep->terms, value)->count || sweep->seconds <= 0)
		return value;
	while (sweep->outcomes.count <= value)
		vec_add(&sweep->outcomes);
	if (!sweep->outcomes.at[value])
		sweep->outcomes.at[value] = find_first(sweep, value);
	return sweep->outcomes.at[value];
}
