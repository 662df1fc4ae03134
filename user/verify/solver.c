// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/solver.h"

#include <math.h>

#include "verify/formula.h"

/* A context keeps all that was made in it, and a new one costs milliseconds. */
#define QUESTIONS_PER_CONTEXT 64
/* Of the time, for the question with shared terms left free. */
#define ABSTRACT_SHARE 0.5

enum {
	UNDER_A = 1,
	UNDER_B = 2,
	UNDER_BOTH = 3
};

struct solver {
	struct formulas formulas;
	Z3_model model;
	unsigned int questions;
};

struct solver *solver_create(const struct terms *terms)
{
	struct solver *solver = xcalloc(1, sizeof(*solver));

	solver->formulas.terms = terms;
	return solver;
}

void solver_limit_memory(const char *mebibytes)
{
	Z3_global_param_set("memory_max_size", mebibytes);
}

static void forget(struct solver *solver)
{
	if (solver->model)
		Z3_model_dec_ref(solver->formulas.z3, solver->model);
	solver->model = NULL;
	formulas_clear(&solver->formulas);
}

void solver_free(struct solver *solver)
{
	if (!solver)
		return;
	forget(solver);
	if (solver->formulas.z3)
		Z3_del_context(solver->formulas.z3);
	free(solver);
}

static void renew_context(struct solver *solver)
{
	Z3_config config = Z3_mk_config();

	if (solver->formulas.z3)
		Z3_del_context(solver->formulas.z3);
	solver->formulas.z3 = Z3_mk_context(config);
	/* The usual handler ends the process, even when a check merely gives up. */
	Z3_set_error_handler(solver->formulas.z3, NULL);
	Z3_del_config(config);
}

/* Returns whether any term that both contain has operands. */
static bool abstract_shared(struct formulas *formulas, term a, term b)
{
	u8 *marks = xcalloc(MAX(a, b) + 1, 1);
	bool hides_any = false;

	marks[a] |= UNDER_A;
	marks[b] |= UNDER_B;
	for (term value = MAX(a, b); value; value--) {
		const struct term_node *node = term_node(formulas->terms, value);

		/* Loads look into stores. */
		if (marks[value] == UNDER_BOTH && node->count && node->op != TERM_STORE) {
			formula_abstract(formulas, value);
			hides_any = true;
			continue;
		}
		for (size_t i = 0; marks[value] && i < node->count; i++)
			marks[term_operands(formulas->terms, value)[i].term] |= marks[value];
	}
	free(marks);
	return hides_any;
}

static void limit_time(Z3_context z3, Z3_solver search, double seconds)
{
	Z3_params params = Z3_mk_params(z3);

	Z3_params_inc_ref(z3, params);
	Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "timeout"),
			   CLAMP(1000 * seconds, 1, INT32_MAX));
	/* Otherwise it would take over the signal. */
	Z3_params_set_bool(z3, params, Z3_mk_string_symbol(z3, "ctrl_c"), false);
	Z3_solver_set_params(z3, search, params);
	Z3_params_dec_ref(z3, params);
}

static enum answer ask(struct solver *solver, term a, term b, term given, double deadline)
{
	struct formulas *formulas = &solver->formulas;
	Z3_ast first = formula_of(formulas, a, deadline),
	       second = formula_of(formulas, b, deadline);
	Z3_ast premise = given ? formula_of(formulas, given, deadline) : NULL;
	Z3_context z3 = formulas->z3;
	Z3_solver search;
	Z3_lbool found;

	if (!first || !second || (given && !premise))
		return ANSWER_UNKNOWN;
	search = Z3_mk_solver_for_logic(
		z3, Z3_mk_string_symbol(z3, formulas->has_functions ? "QF_UFBV" : "QF_BV"));
	Z3_solver_inc_ref(z3, search);
	limit_time(z3, search, deadline - seconds_now());
	Z3_solver_assert(z3, search, Z3_mk_not(z3, Z3_mk_eq(z3, first, second)));
	if (premise)
		Z3_solver_assert(z3, search, Z3_mk_not(z3, formula_is_zero(formulas, premise)));
	found = Z3_solver_check(z3, search);
	if (found == Z3_L_TRUE && (solver->model = Z3_solver_get_model(z3, search)))
		Z3_model_inc_ref(z3, solver->model);
	Z3_solver_dec_ref(z3, search);
	return found == Z3_L_FALSE ? ANSWER_ALWAYS
	       : solver->model	   ? ANSWER_NOT_ALWAYS
				   : ANSWER_UNKNOWN;
}

enum answer solver_are_equal(struct solver *solver, term a, term b, term given, double seconds)
{
	double start = seconds_now();

	forget(solver);
	if (a == b)
		return ANSWER_ALWAYS;
	if (solver->questions++ % QUESTIONS_PER_CONTEXT == 0)
		renew_context(solver);
	if (abstract_shared(&solver->formulas, a, b) &&
	    ask(solver, a, b, given, start + ABSTRACT_SHARE * seconds) == ANSWER_ALWAYS)
		return ANSWER_ALWAYS;
	forget(solver);
	return ask(solver, a, b, given, start + seconds);
}

u64 solver_example(struct solver *solver, term value)
{
	Z3_context z3 = solver->formulas.z3;
	Z3_ast result;
	u64 word = 0;

	assert(solver->model);
	if (Z3_model_eval(z3, solver->model, formula_of(&solver->formulas, value, INFINITY), true,
			  &result))
		Z3_get_numeral_uint64(z3, result, &word);
	return word;
}
