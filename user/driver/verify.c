// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/verify.h"

#include "base/process.h"
#include "driver/prototypes.h"
#include "exec/counterexample.h"
#include "exec/workload.h"
#include "sched/flow.h"
#include "verify/difference.h"
#include "verify/solver.h"
#include "verify/whole_proof.h"

#define FIRST_INPUTS 60
#define LAST_INPUTS 1500
/* The child aims to end by then, so that it can say how far it came. */
#define WORKING_SHARE 0.9
#define SOLVER_MEBIBYTES "2048"

struct pairing {
	const struct input_options *options;
	struct function *functions[2];
	struct references references[2];
	struct interface interface;
	struct trial_pair pair;
	bool can_run;
	double deadline;
	struct buffer reason;
};

static double deadline_for(const struct pairing *pairing, double share)
{
	return seconds_now() + share * (pairing->deadline - seconds_now());
}

static bool confirm(void *context, const struct example *example)
{
	struct pairing *pairing = context;

	return pairing->can_run && counterexample_confirm(&pairing->pair, example);
}

static bool try_inputs(struct pairing *pairing, u64 inputs, double share)
{
	return pairing->can_run &&
	       counterexample_search(&pairing->pair, inputs, deadline_for(pairing, share));
}

static enum difference follow_paths(struct pairing *pairing, unsigned int rounds, double share)
{
	struct difference_search search = { { pairing->functions[0], pairing->functions[1] },
					    { &pairing->references[0], &pairing->references[1] },
					    &pairing->interface,
					    rounds,
					    deadline_for(pairing, share),
					    confirm,
					    pairing };
	struct buffer why = { 0 };
	enum difference found = difference_find(&search, &why);

	/* What fewer rounds have shown says more than that the time ran out. */
	if (found != DIFFERENCE_OPEN || !pairing->reason.size)
		SWAP(pairing->reason, why);
	buffer_free(&why);
	return found;
}

static bool prove(struct pairing *pairing, bool uses_solver, double share)
{
	return whole_proof_find((const struct function *const *)pairing->functions,
				pairing->references, uses_solver, deadline_for(pairing, share));
}

static bool is_proved(struct pairing *pairing)
{
	static const unsigned int more_rounds[] = { 20, 40, 80 };
	enum difference found;

	if (prove(pairing, false, 0.2))
		return true;
	found = follow_paths(pairing, 4, 0.45);
	if (found == DIFFERENCE_NONE || found == DIFFERENCE_CONFIRMED)
		return found == DIFFERENCE_NONE;
	if (prove(pairing, true, 0.4))
		return true;
	if (found == DIFFERENCE_NONE_IN_ROUNDS)
		found = follow_paths(pairing, 10, 0.5);
	if (found == DIFFERENCE_NONE)
		return true;
	if (try_inputs(pairing, LAST_INPUTS, 0.2))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(more_rounds) && found == DIFFERENCE_NONE_IN_ROUNDS; i++)
		found = follow_paths(pairing, more_rounds[i], 0.7);
	return found == DIFFERENCE_NONE;
}

static void choose_result(struct pairing *pairing)
{
	struct prototype *own = &pairing->interface.own;
	enum value_type type = pairing->options->returns;

	if (type || !own->result_count) {
		type = type ?: pairing->functions[0]->signature.returns ?: pairing->functions[1]->signature.returns;
		prototype_set_result(own, type);
	}
	for (int side = 0; side < 2; side++)
		whole_proof_prepare(pairing->functions[side], type, own);
}

/* Returns whether nothing stands in the way of a proof. */
static bool prepare(struct pairing *pairing)
{
	const struct function *const *functions = (const struct function **)pairing->functions;
	struct version_source versions[2];
	bool agree;

	pairing->can_run = true;
	for (int side = 0; side < 2; side++) {
		flow_find_liveness(pairing->functions[side]);
		references_find(functions[side], &pairing->references[side]);
		pairing->can_run &= !pairing->references[side].leaves_linked_code;
		versions[side] = (struct version_source){ pairing->options->files->at[side],
							  functions[side] };
	}
	agree = prototypes_find(versions, &pairing->options->compile,
				deadline_for(pairing, 0.5) - seconds_now(), &pairing->interface);
	choose_result(pairing);
	pairing->can_run = pairing->can_run &&
			   !counterexample_prepare(&pairing->pair, functions, &pairing->interface);
	if (agree || pairing->options->returns)
		return whole_proof_is_possible(pairing->functions, pairing->references,
					       &pairing->reason);
	buffer_printf(&pairing->reason, "they return different types; give --returns");
	return false;
}

static json_t *compare(struct pairing *pairing)
{
	bool is_provable = prepare(pairing);
	const struct trial_pair *pair = &pairing->pair;

	if (!try_inputs(pairing, is_provable ? FIRST_INPUTS : LAST_INPUTS,
			is_provable ? 0.1 : 0.5) &&
	    is_provable && is_proved(pairing))
		return json_pack("{ss}", "verdict", "equal");
	if (pair->counterexample)
		return json_pack("{ss sO}", "verdict", "different", "counterexample",
				 pair->counterexample);
	if (!pairing->can_run)
		buffer_printf(&pairing->reason, "; they cannot be run, so give sources or objects");
	return json_pack("{ss so sI}", "verdict", "unknown", "reason",
			 json_text(buffer_text(&pairing->reason)), "agreeing_runs",
			 (json_int_t)pair->agreed);
}

/* The end of the child frees all that it has. */
static int compare_in_child(const void *argument)
{
	struct pairing pairing = *(const struct pairing *)argument;

	solver_limit_memory(SOLVER_MEBIBYTES);
	json_print(compare(&pairing));
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static json_t *await_verdict(struct pairing *pairing, double seconds)
{
	struct process_result child;
	json_t *result = NULL;

	pairing->deadline = seconds_now() + WORKING_SHARE * seconds;
	if (process_call(compare_in_child, pairing, seconds, &child))
		result = json_loads(buffer_text(&child.output), 0, NULL);
	if (!result)
		result = json_pack("{ss ss}", "verdict", "unknown", "reason",
				   child.timed_out ? "the time ran out; give a longer --timeout"
						   : "the prover ran out of memory or crashed");
	process_result_free(&child);
	return result;
}

int verify_files(const struct input_options *options, double seconds, json_t **result)
{
	struct pairing pairing = { options };
	struct program programs[2] = { 0 };
	int err = 0;

	for (int side = 0; side < 2 && !err; side++) {
		struct words file = { 0 };

		words_add(&file, options->files->at[side]);
		err = compile_inputs(&file, &options->compile, &programs[side])
			      ?: workload_lift(&programs[side], options->function, options->returns,
					       &pairing.functions[side]);
		words_free(&file);
	}
	if (!err) {
		*result = await_verdict(&pairing, seconds);
		json_object_set_new(*result, "function", json_text(options->function));
	}
	for (int side = 0; side < 2; side++) {
		function_free(pairing.functions[side]);
		program_free(&programs[side]);
	}
	return err;
}
