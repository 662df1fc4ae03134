// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/optimize_function.h"

#include <math.h>

#include "base/process.h"
#include "driver/optimize_starts.h"
#include "object/annotation.h"
#include "object/elf.h"

int optimization_open(struct optimization *optimization,
		      const struct session_options *session_options, struct program *program,
		      struct tune_options options)
{
	struct session *session = &optimization->session;
	struct session_options own = *session_options;
	int err;

	*optimization = (struct optimization){ .options = options };
	own.has_other_starts = true;
	err = tune_open(session, &own, program, &optimization->options);
	if (err)
		return err;
	if (session->previous && run_has(session->previous, RECORD_STARTS))
		schema_copy(starts_record_schema(), &optimization->record,
			    &session->previous->starts);
	else
		optimization->record.reference = contest_name_build(
			session->input.space->input->object->name,
			session->input.run ? NULL : &session->options.input.compile);
	return 0;
}

static struct tune_start *add_entry(struct optimization *optimization, const char *name,
				    const char *against, double ratio)
{
	struct tune_start *start = &optimization->starts[optimization->names.count];

	words_add(&optimization->names, name);
	words_add(&optimization->trusted, against ?: "");
	*start = (struct tune_start){ &optimization->session.study, NULL, optimization->options,
				      against ? *vec_last(&optimization->trusted) : NULL, ratio };
	return start;
}

void optimization_add_baseline(struct optimization *optimization)
{
	add_entry(optimization, optimization->record.reference, NULL, 1);
}

int optimization_add_start(struct optimization *optimization, struct object *object,
			   const char *name, const char *against, double ratio)
{
	struct session *leader = &optimization->session, *follower = xcalloc(1, sizeof(*follower));
	struct program program = { 0 };
	struct tune_start *start;
	int err;

	optimization->followers[optimization->names.count] = follower;
	start = add_entry(optimization, name, against, ratio);
	program_copy_with(&program, &leader->input.program, leader->input.space->input->object,
			  object);
	err = tune_open_follower(follower, leader, &program, &start->options);
	if (err)
		return fail(-err, "the start '%s' cannot be searched; 'ordo tune' needs no other",
			    name);
	start->study = &follower->study;
	start->instrument = harness_instrument(follower->harness);
	return 0;
}

static int resume_start(struct optimization *optimization)
{
	const struct session *session = &optimization->session;
	const struct starts_record *record = &optimization->record;
	struct object *object;

	if (!run_has_other_start(session->previous)) {
		optimization_add_baseline(optimization);
		return 0;
	}
	return run_read_start(session->previous, session->input.space->input->object->name, &object)
		       ?: optimization_add_start(
				  optimization, object, record->start, record->against,
				  isnan(record->start_gain) ? 1 : 1 - record->start_gain);
}

int optimization_find_starts(struct optimization *optimization)
{
	struct start *chosen[MOST_TUNE_STARTS];
	struct starts starts = { 0 };
	size_t count;
	int err = 0;

	if (optimization->record.start)
		return resume_start(optimization);
	count = optimize_find_starts(&optimization->session, &optimization->options, &starts,
				     chosen);
	if (!count)
		optimization_add_baseline(optimization);
	for (size_t i = 0; i < count && !err && !(i && stop_requested()); i++) {
		const struct contender *contender = chosen[i]->contender;

		if (chosen[i] == starts.all.at[0])
			optimization_add_baseline(optimization);
		else
			err = optimization_add_start(
				optimization, object_clone_with_file(contender->function->object),
				contender->name, chosen[i]->against, chosen[i]->ratio);
	}
	optimize_describe_starts(&starts, &optimization->record);
	starts_free(&starts);
	return err;
}

/* From here on, the log's checkpoints and winners are of this start. */
static int log_choice(struct optimization *optimization)
{
	size_t chosen = optimization->chosen;
	const struct tune_start *start = &optimization->starts[chosen];
	struct starts_record *record = &optimization->record;
	struct log *log = optimization->session.recorder.log;
	int err;

	if (record->start)
		return 0;
	record->start = xstrdup(optimization->names.at[chosen]);
	record->against = start->against ? xstrdup(start->against) : NULL;
	record->start_gain = record->functions.count > 1 ? NAN : 1 - start->first_ratio;
	err = start->against ? recording_add_start(log, start->study->space->input->object) : 0;
	return err ?: recording_append(log, record);
}

static void note_searches(struct optimization *optimization, const struct verdict_record *verdict)
{
	struct starts_record *record = &optimization->record;

	for (size_t i = 0; i < optimization->names.count; i++) {
		const struct tune_start *start = &optimization->starts[i];

		vec_for_each(entry, &record->starts) {
			if (!equals(entry->name, optimization->names.at[i]))
				continue;
			entry->seconds = fmax(entry->seconds, 0) + start->seconds;
			entry->searched_gain = equals(entry->name, record->start)
						       ? verdict->gain
						       : 1 - start->ratio;
		}
	}
}

static void note_function(struct optimization *optimization, const struct verdict_record *verdict)
{
	struct starts_record *record = &optimization->record;
	struct function_record *function;

	if (record->functions.count > 1)
		return;
	function = record->functions.count ? record->functions.at : vec_add(&record->functions);
	if (!function->name)
		*function = (struct function_record){ xstrdup(optimization->session.input.function),
						      NAN };
	function->gain = verdict->improved ? verdict->gain : 0;
	free(function->start);
	function->start = xstrdup(verdict->improved ? record->start : record->reference);
}

static int log_outcome(struct optimization *optimization)
{
	struct run *run;
	int err = run_open(optimization->session.options.folder, &run);

	if (err)
		return err;
	note_searches(optimization, &run->verdict);
	note_function(optimization, &run->verdict);
	run_free(run);
	return recording_append(optimization->session.recorder.log, &optimization->record);
}

int optimization_search(struct optimization *optimization)
{
	struct session *session = &optimization->session;
	cpu_set_t cores = tune_move_to_core(session);
	struct tuning *tuning =
		tuning_create(&session->study, optimization->starts, optimization->names.count);
	int err = tuning_choose(tuning, &optimization->chosen);

	err = err ?: log_choice(optimization);
	err = err ?: tuning_finish(tuning);
	tuning_free(tuning);
	tune_move_back(&cores);
	err = err ?: log_outcome(optimization);
	return err ?: tune_write_best(session);
}

int optimization_read_winner(const struct optimization *optimization, struct object **winner)
{
	const struct object *start =
		optimization->starts[optimization->chosen].study->space->input->object;
	struct object *shipped = NULL;
	struct run *run;
	int err = run_open(optimization->session.options.folder, &run);

	*winner = NULL;
	if (!err && run_has_winner(run))
		err = elf_read(start->name, &run->winner, &shipped)
			      ?: annotation_reread(shipped, start, winner);
	object_free(shipped);
	run_free(run);
	return err;
}

int optimization_close(struct optimization *optimization, int err)
{
	/* The testbed's processes and images borrow from the followers, and those from the leader.
	 */
	testbed_free(optimization->session.study.testbed);
	optimization->session.study.testbed = NULL;
	for (size_t i = 0; i < optimization->names.count; i++) {
		if (!optimization->followers[i])
			continue;
		free((double *)optimization->starts[i].options.shares);
		session_close(optimization->followers[i], 0, true);
		free(optimization->followers[i]);
	}
	words_free(&optimization->names);
	words_free(&optimization->trusted);
	schema_free(starts_record_schema(), &optimization->record);
	free((double *)optimization->options.shares);
	return session_close(&optimization->session, err, true);
}
