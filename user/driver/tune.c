// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/tune.h"

#include <math.h>

#include "base/input_guard.h"
#include "driver/models.h"
#include "emit/emit.h"
#include "exec/profile.h"
#include "object/elf.h"
#include "timing/host_latencies.h"

/* Compiling again for starting points may take this share of the budget. */
#define MODELS_SHARE 0.04
/* For proving, writing and printing the result. */
#define CLOSING_SECONDS 0.05
#define CLOSING_SECONDS_PER_INSN 30e-6
/* Of the function's time, for a block to be searched unasked. */
#define WORTHWHILE_SHARE 0.1
#define FEWEST_INSNS 3
/* What placing, profiling and the smallest confirmation take. */
#define LEAST_SAMPLES 28
#define LEAST_LINKING_SECONDS 0.3
#define TOLERATED_OVERRUN 1.2

static double closing_seconds(const struct session *session)
{
	return CLOSING_SECONDS + CLOSING_SECONDS_PER_INSN * (double)session->input.space->length;
}

static void warn_of_budget(const struct session *session, double deadline)
{
	double sample = harness_calibration(session->harness)->sample_seconds;
	double started = session->options.started;
	double needed = seconds_now() - started + LEAST_SAMPLES * sample + LEAST_LINKING_SECONDS +
			closing_seconds(session);

	if (needed > fmax(TOLERATED_OVERRUN * (deadline - started), 2))
		notice("with %.2g s for each sample, this will take about %.0f s and leave no time to "
		       "search; give a --budget of %.0fs or more",
		       sample, needed, ceil(needed + 4 * LEAST_SAMPLES * sample));
}

/* The blocks that are worth searching, as for --block; or else the one that takes the most. */
static void list_hot_blocks(const struct function *function, const double *shares,
			    struct buffer *list)
{
	double most = 0;

	for (size_t i = 0; i < function->blocks.count; i++)
		if (function->blocks.at[i].insns.count >= FEWEST_INSNS)
			most = fmax(most, shares[i]);
	for (size_t i = 0; i < function->blocks.count && most; i++)
		if (function->blocks.at[i].insns.count >= FEWEST_INSNS &&
		    shares[i] >= fmin(most, WORTHWHILE_SHARE))
			buffer_printf(list, "%s%zu", list->size ? "," : "", i);
}

static int choose_blocks(struct session *session, const double *shares)
{
	const struct space *space = session->input.space;
	struct buffer list = { 0 };
	char *usual = xasprintf("%u", space->hot_block);
	int err = 0;

	list_hot_blocks(space->input, shares, &list);
	if (list.size && !equals(buffer_text(&list), usual))
		err = session_select_blocks(session, buffer_text(&list));
	buffer_free(&list);
	free(usual);
	return err;
}

static void warn_of_idle_blocks(struct session *session, const double *shares)
{
	const struct space *space = session->input.space;
	double selected_share = 0, total = 0;

	for (size_t i = 0; i < space->input->blocks.count; i++)
		total += shares[i];
	vec_for_each(selected, &space->selected)
		selected_share += shares[selected->index];
	if (!total)
		words_add(&session->caveats, "the function takes next to none of the entry's time");
	else if (!selected_share)
		words_add(&session->caveats,
			  "what --block selects does not run, or hardly; leave it "
			  "out to search where the time goes");
}

/* A resumed run keeps the blocks that it chose. */
static int start_where_time_goes(struct session *session, double deadline, double *shares)
{
	const struct run *previous = session->previous;
	const char *chosen = previous ? text_map_get(&previous->header.settings, "block") : NULL;
	bool is_free = !session->options.input.model.blocks;
	int err = is_free && chosen ? session_select_blocks(session, chosen) : 0;

	err = err ?: session_start(session);
	if (err)
		return err;
	warn_of_budget(session, deadline);
	profile_blocks(session->harness, shares);
	err = is_free && !previous ? choose_blocks(session, shares) : 0;
	warn_of_idle_blocks(session, shares);
	return err;
}

cpu_set_t tune_move_to_core(const struct session *session)
{
	cpu_set_t before = { 0 }, only = { 0 };

	CPU_SET(session->options.harness.backend_options.core, &only);
	if (sched_getaffinity(0, sizeof(before), &before) == 0)
		sched_setaffinity(0, sizeof(only), &only);
	return before;
}

void tune_move_back(const cpu_set_t *before)
{
	sched_setaffinity(0, sizeof(*before), before);
}

static int search(struct session *session, struct tune_options options)
{
	struct models models = { 0 };
	cpu_set_t cores;
	int err;

	if (!session->input.run && !session->previous && !tune_changes_instructions(&options))
		models = models_compile(session->input.space->input, session->options.input.compile,
					seconds_now() +
						MODELS_SHARE * (options.deadline - seconds_now()));
	options.models = models.functions.at;
	options.model_count = models.functions.count;
	cores = tune_move_to_core(session);
	err = tune(&session->study, &options);
	tune_move_back(&cores);
	models_free(&models);
	return err;
}

int tune_write_best(const struct session *session)
{
	static const char *const names[] = { BEST_OBJECT, BEST_ASSEMBLY };
	const struct function *input = session->input.space->input;
	const char *folder = session->options.folder;
	struct object *winner = NULL;
	char *note = NULL;
	struct run *run;
	int err = run_open(folder, &run);

	if (!err)
		note = xasprintf("Written by ordo: %s of %s in %s", input->name,
				 input->object->name,
				 run->verdict.improved ? "the fastest schedule found"
						       : "the input's own order");
	err = err ?: elf_read(folder, &run->winner, &winner);
	for (size_t i = 0; i < ARRAY_SIZE(names) && !err; i++) {
		char *path = xasprintf("%s/%s", folder, names[i]);

		err = emit_write(winner, note, path);
		free(path);
	}
	if (!err) {
		emit_mention_ir(input->object);
		input_warn_of_threads(session->input.space);
	}
	object_free(winner);
	run_free(run);
	free(note);
	return err;
}

static double *make_shares(const struct session *session, int err)
{
	return xcalloc(err ? 0 : session->input.space->input->blocks.count, sizeof(double));
}

static int measure_latencies(const struct session *session)
{
	return host_latencies_measure(session->input.space->input,
				      session->options.harness.backend_options.core,
				      harness_calibration(session->harness));
}

int tune_open(struct session *session, const struct session_options *session_options,
	      struct program *program, struct tune_options *options)
{
	int err = session_load(session, session_options, program);
	double *shares = make_shares(session, err);

	options->shares = shares;
	session->data.has_rivals = options->branches || session_options->has_other_starts;
	err = err ?: start_where_time_goes(session, options->deadline, shares);
	err = err ?: measure_latencies(session);
	err = err ?: session_begin(session);
	if (err)
		return err;
	options->keeps_to_selection = session->options.input.model.blocks;
	if (options->peepholes || options->synthesises)
		options->features = compile_features(session->input.space->input->object->name,
						     &session->options.input.compile);
	options->deadline -= closing_seconds(session);
	return 0;
}

int tune_open_follower(struct session *session, struct session *leader, struct program *program,
		       struct tune_options *options)
{
	int err = session_follow(session, leader, program);
	double *shares = make_shares(session, err);

	options->shares = shares;
	if (err)
		return err;
	profile_blocks(session->harness, shares);
	return choose_blocks(session, shares) ?: measure_latencies(session) ?: session_begin(session);
}

int tune_job(const struct session_options *session_options, struct program *program,
	     struct tune_options options)
{
	struct session session;
	int err = tune_open(&session, session_options, program, &options);

	err = err ?: search(&session, options);
	err = err ?: tune_write_best(&session);
	free((double *)options.shares);
	return session_close(&session, err, true);
}
