// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/champion.h"

#include <math.h>
#include <stdio.h>

#include "sched/equivalence.h"
#include "target/x86/layout.h"

/* Of the search's time, for each of the hundred or so challenges. */
#define CHALLENGE_SHARE 0.0006
#define LOG_SECONDS 0.5
#define MOST_HISTORY 200

static struct titleholder make_titleholder(struct variation variation, u32 placement)
{
	struct titleholder holder = { variation, .placement = placement };

	x86_layout(variation.function, &holder.code);
	return holder;
}

static void free_titleholder(struct titleholder *holder)
{
	variation_free(&holder->variation);
	code_free(&holder->code);
}

void champion_init(struct champion *champion, struct study *study, const struct run *previous,
		   const char *strategy, double deadline)
{
	const json_t *search = previous ? run_record(previous, "search") : NULL;
	const json_t *checkpoint = previous ? run_record(previous, "checkpoint") : NULL;
	u32 placement = checkpoint ? (u64)json_get_integer(checkpoint, "placement") % CACHE_LINE
				   : study->placements[0];

	*champion = (struct champion){
		study,
		{ study, .measured = json_get_integer(search, "measured") },
		make_titleholder(variation_from_json(study->space, checkpoint), placement),
		.strategy = strategy,
		.history = json_deep_copy(json_object_get(search, "progress")) ?: json_array(),
		.started = seconds_now(),
		.deadline = deadline,
		.progress = progress_start("schedules")
	};
}

void champion_init_trial(struct champion *trial, const struct champion *champion,
			 struct variation variation)
{
	*trial = (struct champion){ champion->study,
				    { champion->study, champion->arena.weather },
				    make_titleholder(variation, champion->reigning.placement) };
}

void champion_free(struct champion *champion)
{
	if (champion->history)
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
	json_t *checkpoint = variation_to_json(study->space, &champion->reigning.variation);

	champion->last_logged = seconds_now();
	json_object_set_new(checkpoint, "placement", json_integer(champion->reigning.placement));
	return recording_add(study->log, "checkpoint", checkpoint)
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

	if (json_array_size(champion->history) >= MOST_HISTORY)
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
	int err = arena_compare(&champion->arena, champion_variant(champion), variants,
				ARRAY_SIZE(variants), (u32)CLAMP(affordable, 3, 150), ratios);

	if (err == -EFAULT || err == -EILSEQ)
		return study_report_failure(study, study->harness, "a candidate",
					    challenger->variation.function);
	return err;
}

int champion_challenge_rewritten(struct champion *champion, struct variation variation,
				 u32 placement, double limit, double *ratio)
{
	struct titleholder challenger = make_titleholder(variation, placement);
	double ratios[2] = { INFINITY, INFINITY };
	int err = duel(champion, &challenger, ratios);
	bool wins = !err && ratios[0] < limit;

	*ratio = ratios[0];
	if (isfinite(ratios[1]))
		champion->gain = 1 - (wins ? ratios[0] : 1) / ratios[1];
	if (wins)
		crown(champion, challenger);
	else
		free_titleholder(&challenger);
	if (!err && champion->after_challenge && isfinite(ratios[1]))
		err = champion->after_challenge(champion->context);
	return err || !champion->history ? err : note_progress(champion);
}

int champion_challenge(struct champion *champion, const struct function *function, u32 placement,
		       double *ratio)
{
	const struct variation *reigning = &champion->reigning.variation;
	int err = equivalence_check(reigning->function, function,
				    champion->study->space->rules.strict_memory);

	*ratio = INFINITY;
	return err
		       ?: champion_challenge_rewritten(champion,
						       variation_rearranged(reigning, function),
						       placement, 1, ratio);
}
