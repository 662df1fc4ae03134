// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/champion.h"

#include <math.h>
#include <stdio.h>

#include "sched/equivalence.h"
#include "x86/encode.h"
#include "x86/layout.h"

/* Of the search's time, for each of the hundred or so challenges. */
#define CHALLENGE_SHARE 0.0006
#define LOG_SECONDS 0.5
#define MOST_HISTORY 200

/* For each instruction: its offset in the input, and then its registers. */
static json_t *block_to_json(const struct block *block)
{
	json_t *list = json_array();

	vec_for_each(insn, &block->insns) {
		json_t *entry = json_pack("[i]", insn->origin);

		for (int i = 0; i < insn->use_count; i++)
			json_array_append_new(entry, json_integer(insn->uses[i].reg));
		json_array_append_new(list, entry);
	}
	return list;
}

static bool restore_block(struct block *block, const json_t *list)
{
	struct insn *insns = block->insns.at;

	if (json_array_size(list) != block->insns.count)
		return false;
	for (size_t place = 0; place < block->insns.count; place++) {
		const json_t *entry = json_array_get(list, place);
		u8 regs[INSN_MAX_USES] = { 0 };
		size_t from = place;

		while (from < block->insns.count &&
		       insns[from].origin != json_integer_value(json_array_get(entry, 0)))
			from++;
		if (from == block->insns.count)
			return false;
		SWAP(insns[place], insns[from]);
		for (size_t i = 0; i < insns[place].use_count; i++)
			regs[i] = (u64)json_integer_value(json_array_get(entry, i + 1)) % REG_LIMIT;
		if (!x86_rename(&insns[place], regs))
			return false;
	}
	return true;
}

/* What comes from a file is checked like any other candidate, and dropped if it fails. */
static void restore(struct champion *champion, const json_t *checkpoint)
{
	const struct space *space = champion->study->space;

	for (size_t i = 0; i < space->selected.count; i++) {
		u32 index = space->selected.at[i].index;
		struct block block;

		block_copy(&block, &space->function->blocks.at[index]);
		if (restore_block(&block,
				  json_array_get(json_object_get(checkpoint, "blocks"), i)) &&
		    !equivalence_compare(&space->reference->blocks.at[index], &block,
					 space->rules.strict_memory))
			SWAP(block, champion->reigning.function->blocks.at[index]);
		block_free(&block);
	}
	champion->reigning.placement = (u64)json_get_integer(checkpoint, "placement") % CACHE_LINE;
}

void champion_init(struct champion *champion, struct study *study, const struct run *previous,
		   const char *strategy, double deadline)
{
	const json_t *search = previous ? run_record(previous, "search") : NULL;

	*champion = (struct champion){
		study,
		{ study },
		{ function_clone(study->space->function), .placement = study->placements[0] },
		.strategy = strategy,
		.history = json_deep_copy(json_object_get(search, "progress")) ?: json_array(),
		.started = seconds_now(),
		.deadline = deadline,
		.progress = progress_start("schedules")
	};
	champion->arena.measured = json_get_integer(search, "measured");
	if (previous && run_record(previous, "checkpoint"))
		restore(champion, run_record(previous, "checkpoint"));
	x86_layout(champion->reigning.function, &champion->reigning.code);
}

static void free_titleholder(struct titleholder *holder)
{
	function_free(holder->function);
	code_free(&holder->code);
}

void champion_free(struct champion *champion)
{
	progress_finish(&champion->progress);
	free_titleholder(&champion->reigning);
	vec_for_each(holder, &champion->former)
		free_titleholder(holder);
	vec_free(&champion->former);
	arena_free(&champion->arena);
	json_decref(champion->history);
}

int champion_log(struct champion *champion)
{
	struct study *study = champion->study;
	json_t *blocks = json_array();

	champion->last_logged = seconds_now();
	vec_for_each(selected, &study->space->selected)
		json_array_append_new(
			blocks,
			block_to_json(&champion->reigning.function->blocks.at[selected->index]));
	return recording_add(study->log, "checkpoint",
			     json_pack("{siso}", "placement", champion->reigning.placement,
				       "blocks", blocks))
		       ?: recording_add(study->log, "search",
					json_pack("{sssIsOsfsf}", "strategy", champion->strategy,
						  "measured", (json_int_t)champion->arena.measured,
						  "progress", champion->history, "seconds",
						  seconds_now() - study->started,
						  "seconds_in_kernel", study->seconds_in_kernel));
}

static int note_progress(struct champion *champion)
{
	double now = seconds_now(), span = champion->deadline - champion->started;
	char note[48];

	if (json_array_size(champion->history) == MOST_HISTORY)
		for (size_t i = 0; i < MOST_HISTORY / 2; i++)
			json_array_remove(champion->history, i);
	json_array_append_new(champion->history,
			      json_pack("{sfsIso}", "seconds", now - champion->study->started,
					"measured", (json_int_t)champion->arena.measured, "gain",
					json_figure(champion->gain)));
	snprintf(note, sizeof(note), "best so far: %.1f%% %s", 100 * fabs(champion->gain),
		 champion->gain < 0 ? "slower" : "faster");
	progress_update(&champion->progress, (now - champion->started) / span,
			champion->arena.measured, note);
	return now - champion->last_logged > fmax(LOG_SECONDS, span / 1000) ? champion_log(champion)
									    : 0;
}

static void crown(struct champion *champion, struct titleholder challenger)
{
	if (champion->former.count == FORMER_CHAMPIONS) {
		free_titleholder(champion->former.at);
		memmove(champion->former.at, champion->former.at + 1,
			--champion->former.count * sizeof(challenger));
	}
	vec_push(&champion->former, champion->reigning);
	champion->reigning = challenger;
}

static int duel(struct champion *champion, const struct titleholder *challenger, double *ratios)
{
	struct study *study = champion->study;
	double affordable = CHALLENGE_SHARE * (champion->deadline - champion->started) /
			    (3 * study->harness->calibration.sample_seconds);
	struct variant variants[] = { study_place(study, &challenger->code, challenger->placement),
				      study_place(study, &study->baseline, study->placements[0]) };
	int err = arena_compare(
		&champion->arena,
		study_place(study, &champion->reigning.code, champion->reigning.placement),
		variants, ARRAY_SIZE(variants), (u32)CLAMP(affordable, 3, 150), ratios);

	if (err == -EFAULT || err == -EILSEQ)
		return study_report_failure(study, study->harness, "a candidate",
					    challenger->function);
	return err;
}

int champion_challenge(struct champion *champion, const struct function *function, u32 placement,
		       double *ratio)
{
	const struct space *space = champion->study->space;
	struct titleholder challenger = { function_clone(function), .placement = placement };
	double ratios[2] = { INFINITY, INFINITY };
	int err = equivalence_check(space->reference, function, space->rules.strict_memory);

	x86_layout(function, &challenger.code);
	err = err ?: duel(champion, &challenger, ratios);
	*ratio = ratios[0];
	if (isfinite(ratios[1]))
		champion->gain = 1 - fmin(ratios[0], 1) / ratios[1];
	if (!err && *ratio < 1)
		crown(champion, challenger);
	else
		free_titleholder(&challenger);
	return err ?: note_progress(champion);
}
