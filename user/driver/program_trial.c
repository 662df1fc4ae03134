// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/program_trial.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/patch.h"
#include "capture/stand_in.h"
#include "driver/winner.h"
#include "emit/graft.h"
#include "emit/reach.h"
#include "object/elf.h"
#include "timing/replication.h"

/* A run that takes this many times as long as the recorded one, and this much more, is hung. */
#define PATIENCE 10
#define LEAST_TIMEOUT 10.0

struct pieces {
	VEC(struct patch_piece) all; /* which own their units */
	VEC(const struct recorded_unit *) sources;
};

struct sides {
	const struct program_trial *trial;
	VEC(struct stand_in) stand_ins[2];
	int side;
	bool *took_all; /* shared with the child */
	struct buffer *why_not;
};

static bool add_unlinked(struct pieces *pieces, const struct candidate_function *candidate)
{
	struct patch_piece piece = { .bindings = &candidate->function->bindings };
	struct object *winner = NULL;
	struct run *run;

	if (!run_open(candidate->run, &run))
		elf_read(candidate->run, &run->winner, &winner);
	run_free(run);
	piece.unit = winner;
	words_add(&piece.functions, candidate->function->hot->name);
	vec_push(&pieces->all, piece);
	vec_push(&pieces->sources, NULL);
	return winner;
}

static struct patch_piece *piece_for(struct pieces *pieces,
				     const struct recorded_function *function)
{
	const struct recorded_unit *unit = function->units.at[0];

	vec_for_each(source, &pieces->sources)
		if (*source == unit)
			return &pieces->all.at[source - pieces->sources.at];
	vec_push(&pieces->sources, unit);
	*vec_add(&pieces->all) =
		(struct patch_piece){ object_clone(unit->baseline), &function->bindings };
	return vec_last(&pieces->all);
}

/* As `ordo cc` would: where the build's callers count on the old code, they are replaced too. */
static bool add_compiled(struct pieces *pieces, const struct candidate_function *candidate,
			 struct buffer *why_not)
{
	const struct recorded_function *function = candidate->function;
	struct patch_piece *piece = piece_for(pieces, function);
	const char *name = function->hot->name;
	struct object *grafted = NULL;
	struct buffer ignored = { 0 };
	struct winner winner;
	bool is_added = false;

	if (!winner_open(candidate->run, &winner))
		grafted = graft_cutting(piece->unit, winner.cutting, name, why_not);
	if (grafted) {
		object_free((struct object *)piece->unit);
		piece->unit = grafted;
		if (!words_have(&piece->functions, name))
			words_add(&piece->functions, name);
		is_added = graft_is_possible(function->units.at[0]->built, winner.cutting, name,
					     &ignored) ||
			   patch_add_callers(piece, why_not);
	}
	winner_close(&winner);
	buffer_free(&ignored);
	return is_added;
}

bool program_trial_patch(const struct binary *binary, const struct candidate_function *candidates,
			 size_t count, struct buffer *file, struct buffer *why_not)
{
	struct pieces pieces = { 0 };
	bool is_whole = true;

	for (const struct candidate_function *each = candidates;
	     each < candidates + count && is_whole; each++)
		if (each->function->binary == binary)
			is_whole = each->function->unlinked ? add_unlinked(&pieces, each)
							    : add_compiled(&pieces, each, why_not);
	if (is_whole)
		is_whole =
			patch_file(binary->object, pieces.all.at, pieces.all.count, file, why_not);
	else if (!why_not->size)
		buffer_printf(why_not, "it cannot be taken out of its run");
	vec_for_each(piece, &pieces.all) {
		object_free((struct object *)piece->unit);
		words_free(&piece->functions);
	}
	vec_free(&pieces.all);
	vec_free(&pieces.sources);
	return is_whole;
}

static bool has_stand_in(const struct sides *sides, const struct binary *binary)
{
	vec_for_each(stand_in, &sides->stand_ins[0])
		if (stand_in->path == binary->path)
			return true;
	return false;
}

/* The old side runs a copy too, so that the two differ in their code alone. */
static bool add_stand_ins(struct sides *sides, const struct binary *binary)
{
	const struct program_trial *trial = sides->trial;
	struct buffer patched = { 0 };
	bool is_made = program_trial_patch(binary, trial->candidates, trial->count, &patched,
					   sides->why_not);

	for (int side = 0; side < 2 && is_made; side++)
		if (stand_in_create(vec_add(&sides->stand_ins[side]), binary->path,
				    side ? &patched : &binary->object->file, trial->folder))
			is_made = refuse(sides->why_not,
					 "it cannot be tried, as no copy can be made");
	buffer_free(&patched);
	return is_made;
}

static int start(const void *argument)
{
	const struct sides *sides = argument;
	const struct recording *recording = sides->trial->recording;

	program_input_attach(sides->trial->input);
	if (chdir(recording->directory))
		return PROCESS_MISSING;
	return stand_in_run(recording->command.at, sides->stand_ins[sides->side].at,
			    sides->stand_ins[sides->side].count, sides->took_all);
}

static int run_side(void *context, int side, struct process_result *run)
{
	struct sides *sides = context;
	const struct program_profile *profile = &sides->trial->recording->profile;
	const char *subject =
		side ? "it makes the program" : "it cannot be tried, as runs of the program";
	u32 status;

	sides->side = side;
	*sides->took_all = false;
	process_call(start, sides, PATIENCE * profile->seconds + LEAST_TIMEOUT, run);
	status = process_shell_status(run->status);
	if (run->timed_out)
		buffer_printf(sides->why_not, "%s hang", subject);
	else if (status != profile->exit_status)
		buffer_printf(sides->why_not, "%s end with status %u instead of %u", subject,
			      status, profile->exit_status);
	else if (!*sides->took_all)
		buffer_printf(sides->why_not, "it cannot be tried, as the program's first thread "
					      "does not open its file");
	return sides->why_not->size ? -ECHILD : 0;
}

static bool compare(struct sides *sides, struct ab_result *result)
{
	if (ab_take_turns(&(struct ab_turns){ run_side, sides, sides->trial->seconds }, result)) {
		if (stop_requested())
			buffer_truncate(sides->why_not, 0);
		if (!sides->why_not->size)
			buffer_printf(sides->why_not,
				      "ordo was stopped before the program had tried it");
		return false;
	}
	if (!result->has_same_output && !result->output_varies)
		return refuse(sides->why_not, "it changes the program's output");
	if (result->gain.mean < -SMALLEST_GAIN)
		return refuse(sides->why_not, "it makes the program %.1f%% slower%s",
			      -100 * result->gain.mean,
			      result->gain.high < 0 ? "" : ", though that may be noise");
	return true;
}

bool program_trial_pass(const struct program_trial *trial, struct ab_result *result,
			struct buffer *why_not)
{
	struct sides sides = { trial, .why_not = why_not };
	bool passes = true;

	sides.took_all =
		mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (sides.took_all == MAP_FAILED)
		return refuse(why_not, "it cannot be tried, as memory is short");
	for (size_t i = 0; i < trial->count && passes; i++)
		if (!has_stand_in(&sides, trial->candidates[i].function->binary))
			passes = add_stand_ins(&sides, trial->candidates[i].function->binary);
	passes = passes && compare(&sides, result);
	for (int side = 0; side < 2; side++) {
		vec_for_each(stand_in, &sides.stand_ins[side])
			if (stand_in->file >= 0)
				close(stand_in->file);
		vec_free(&sides.stand_ins[side]);
	}
	munmap(sides.took_all, sizeof(bool));
	return passes;
}
