// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/lemmas.h"

#include "verify/solver.h"

struct lemmas {
	struct terms terms;
	struct solver *solver;
	struct table asked;
	VEC(bool) answers;
};

struct lemmas *lemmas_create(void)
{
	struct lemmas *lemmas = xcalloc(1, sizeof(*lemmas));

	lemmas->solver = solver_create(&lemmas->terms);
	lemmas->asked.key_size = 2 * sizeof(term);
	return lemmas;
}

void lemmas_free(struct lemmas *lemmas)
{
	if (!lemmas)
		return;
	solver_free(lemmas->solver);
	terms_free(&lemmas->terms);
	table_free(&lemmas->asked);
	vec_free(&lemmas->answers);
	free(lemmas);
}

struct terms *lemmas_terms(struct lemmas *lemmas)
{
	return &lemmas->terms;
}

bool lemmas_prove(struct lemmas *lemmas, term a, term b, double seconds)
{
	const term question[] = { a, b };
	s64 known = table_find(&lemmas->asked, question);

	if (known >= 0)
		return lemmas->answers.at[known];
	if (a == b || seconds <= 0)
		return a == b;
	table_add(&lemmas->asked, question);
	vec_push(&lemmas->answers,
		 solver_are_equal(lemmas->solver, a, b, 0, seconds) == ANSWER_ALWAYS);
	return *vec_last(&lemmas->answers);
}
