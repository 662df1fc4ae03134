// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/second_baseline.h"

#include "base/process.h"
#include "run/describe.h"

/* The first compilation has shown the warnings. */
#define MORE_FLAGS "-w -mllvm -disable-post-ra"
#define PLACEMENT_SECONDS 0.02
#define MEASURING_SECONDS 0.05
#define FEWEST_SAMPLES 8
#define ATTEMPTS 3

struct rival {
	struct object *object;
	struct program program; /* borrows all its objects and files */
	struct function *function;
	struct workload workload;
	struct harness *harness;
	struct placements placements;
};

static int compile_rival(const struct session *session, size_t file, struct rival *rival)
{
	const struct input *input = &session->input;
	struct compile_options options = session->options.input.compile;
	char *flags = xasprintf("%s " MORE_FLAGS, options.cflags ?: "");
	int err;

	options.cflags = flags;
	err = compile_file(session->options.input.files->at[file], &options, &rival->object);
	free(flags);
	if (err)
		return err;
	vec_copy(&rival->program.objects, &input->program.objects);
	vec_copy(&rival->program.files, &input->program.files);
	rival->program.objects.at[file] = rival->object;
	return workload_lift(&rival->program, input->function, TYPE_UNKNOWN, &rival->function);
}

/* Like the first baseline, it gets its best placement. */
static int start_rival(struct session *session, struct rival *rival)
{
	struct harness_options options = harness_further_options(session->harness);
	const struct study *study = &session->study;
	struct experiment experiment = { 0 };
	int err = workload_init(&rival->workload, &rival->program, rival->function,
				&session->options.workload);

	err = err ?: workload_follow(&rival->workload, &session->workload);
	err = err ?: harness_open(&rival->workload, &options, &rival->harness);
	if (err)
		return err;
	placements_list(&rival->placements, rival->function, study->space->hot_block);
	if (versions_have_same_code(rival->placements.at, study_baseline(study)))
		placements_prefer(&rival->placements, study_baseline(study)->placement);
	else
		err = placements_rank(&rival->placements, study->sampler,
				      harness_instrument(rival->harness), PLACEMENT_SECONDS,
				      &experiment);
	return study_report_failure(study, err, &experiment.failure, "a baseline", NULL);
}

static int log_rival(const struct study *study, const struct version *rival,
		     const struct result results[2])
{
	enum core_state state = results_common_state(results, 2, 1);
	struct second_baseline_record record = { xcalloc(2 * HASH_BYTES + 1, 1),
						 versions_have_same_code(rival,
									 study_baseline(study)),
						 rival->placement,
						 results[1].in[state].cost,
						 results[1].in[state].deviation,
						 results[0].in[state].cost };
	u8 hash[HASH_BYTES];
	int err;

	space_hash_function(study->space, rival->function, hash);
	print_hex(record.hash, hash, sizeof(hash));
	vec_for_each(selected, &study->space->selected)
		vec_push(&record.instructions, describe_block(rival->function, selected->index));
	err = recording_append(study->recorder->log, &record);
	schema_free(second_baseline_record_schema(), &record);
	return err;
}

static int measure_in_turns(struct session *session, const struct rival *rival, u32 samples)
{
	const struct study *study = &session->study;
	const struct entrant entrants[] = {
		{ study_baseline(study), SUBJECT_BASELINE, harness_instrument(session->harness) },
		{ rival->placements.at, SUBJECT_SECOND_BASELINE,
		  harness_instrument(rival->harness) },
	};
	struct result results[ARRAY_SIZE(entrants)];
	struct experiment experiment = { PHASE_SECOND_BASELINE, ARRAY_SIZE(entrants), entrants,
					 .results = results };
	u32 wanted = MAX(samples ?: FEWEST_SAMPLES,
			 sampler_affordable(study->sampler, 2, MEASURING_SECONDS));
	int err = sampler_run(
		study->sampler, &experiment,
		(struct stopping_rule){ wanted, CORE_QUIET, ATTEMPTS, .together = true });

	return study_report_failure(study, err, &experiment.failure, "a baseline", NULL)
		       ?: log_rival(study, rival->placements.at, results);
}

static void rival_free(struct rival *rival)
{
	placements_free(&rival->placements);
	harness_close(rival->harness);
	workload_free(&rival->workload);
	function_free(rival->function);
	vec_free(&rival->program.objects);
	vec_free(&rival->program.files);
	object_free(rival->object);
}

int second_baseline_measure(struct session *session, u32 samples)
{
	const struct input_options *options = &session->options.input;
	const struct function *function = session->input.space->input;
	struct rival rival = { 0 };
	size_t file = 0;
	int err;

	while (session->input.program.objects.at[file] != function->object)
		file++;
	if (session->input.run || stop_requested() || file >= options->files->count ||
	    (session->previous && run_has(session->previous, RECORD_SECOND_BASELINE)) ||
	    !compile_is_llvms(options->files->at[file], &options->compile))
		return 0;
	err = compile_rival(session, file, &rival);
	if (!err && rival.function->blocks.count == function->blocks.count) {
		err = start_rival(session, &rival) ?: measure_in_turns(session, &rival, samples);
	} else {
		/* The run is worth keeping without it. */
		notice("without post-RA scheduling, '%s' %s, so there is no second baseline",
		       function->name, err ? "does not compile" : "has other blocks");
		err = 0;
	}
	rival_free(&rival);
	return err;
}
