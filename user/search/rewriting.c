// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/rewriting.h"

#include <math.h>

#include "base/process.h"
#include "target/x86/layout.h"
#include "target/x86/peephole.h"

/* New instructions must earn their place: a gain within the noise keeps the old ones. */
#define WORTHWHILE 0.997
#define ATTEMPTS_PER_RULE 8
#define SCREEN_REPEATS 3
#define OWN_EFFECT_REPEATS 20
#define PIPELINE_TRIALS 2
#define CUTS_SCREENED 8

static struct rule_tally *record_of(struct rewriting *rewriting, size_t rule)
{
	while (rewriting->rules.count <= peephole_count())
		vec_add(&rewriting->rules)->ratio = 1;
	return &rewriting->rules.at[rule];
}

static const struct block *block_of(const struct rewriting *rewriting, u32 block)
{
	const struct function *function = rewriting->champion->reigning.variation.function;

	return &function->blocks
			.at[variation_block(rewriting->champion->study->space, function, block)];
}

/* With padding, the shorter of the two is filled up, so that only the instructions differ. */
static int compare(struct rewriting *rewriting, const struct function *before,
		   const struct function *after, const struct rewrite *rewrite, u32 repeats,
		   double *ratio)
{
	struct champion *champion = rewriting->champion;
	struct study *study = champion->study;
	struct function *reference = function_clone(before);
	u32 index = variation_block(study->space, before, rewrite->block);
	struct code codes[2] = { 0 };
	struct variant variant;
	int err;

	x86_layout(reference, &codes[0]);
	x86_layout(after, &codes[1]);
	if (rewrite->pads && codes[1].blocks.at[index].size > codes[0].blocks.at[index].size) {
		peephole_pad(&reference->blocks.at[index], rewrite->places[0],
			     codes[1].blocks.at[index].size - codes[0].blocks.at[index].size);
		x86_layout(reference, &codes[0]);
	}
	variant = study_place(study, &codes[1], champion->reigning.placement);
	err = arena_compare(&champion->arena,
			    study_place(study, &codes[0], champion->reigning.placement), &variant,
			    1, repeats, ratio);
	if (err == -EFAULT || err == -EILSEQ)
		err = study_report_failure(study, study->harness, rewrite->name, after);
	champion->arena.measured += repeats == SCREEN_REPEATS && isfinite(*ratio);
	function_free(reference);
	code_free(&codes[0]);
	code_free(&codes[1]);
	return err;
}

/* The ratio that won was lucky, so what a rewrite gained is measured once more. */
static int challenge(struct rewriting *rewriting, struct variation variation, u32 placement,
		     const struct rewrite *rewrite, struct rule_tally *record)
{
	struct champion *champion = rewriting->champion;
	double ratio;
	int err = champion_challenge_rewritten(champion, variation, placement, WORTHWHILE, &ratio);

	if (err || ratio >= WORTHWHILE)
		return err;
	err = compare(rewriting, vec_last(&champion->former)->variation.function,
		      champion->reigning.variation.function, rewrite, OWN_EFFECT_REPEATS, &ratio);
	record->ratio *= isfinite(ratio) ? ratio : 1;
	return err;
}

/* Fills `places` with where a rule fits, falling, so that applying it does not move the rest. */
static size_t find_matches(const struct block *block, size_t rule, bool ordered_memory, u32 *places)
{
	struct block scratch;
	size_t count = 0;

	block_copy(&scratch, block);
	for (u32 index = block->insns.count; index--;) {
		if (!peephole_apply(rule, &scratch, index, ordered_memory))
			continue;
		places[count++] = index;
		block_free(&scratch);
		block_copy(&scratch, block);
	}
	block_free(&scratch);
	return count;
}

/* One place seldom shows in a long block, so some attempts take many, and the first takes all. */
static size_t choose_places(struct random *random, const u32 *matches, size_t count, bool takes_all,
			    u32 *places)
{
	double share = takes_all ? 1 : pow((double)count, -random_fraction(random));
	size_t chosen = 0, certain = random_below(random, count);

	for (size_t i = 0; i < count; i++)
		if (i == certain || random_fraction(random) < share)
			places[chosen++] = matches[i];
	return chosen;
}

static bool has_time(const struct block_search_options *turn)
{
	return seconds_now() < turn->deadline && !stop_requested();
}

static int try_rule(struct rewriting *rewriting, const struct block_search_options *turn,
		    size_t rule, size_t *attempts)
{
	struct champion *champion = rewriting->champion;
	const struct block *block = block_of(rewriting, turn->block);
	u32 *matches = xcalloc(2 * block->insns.count, sizeof(u32)),
	    *places = matches + block->insns.count;
	struct rewrite rewrite = { peephole_name(rule), turn->block, places,
				   .pads = rewriting->pads };
	struct rule_tally *record = record_of(rewriting, rule);
	size_t count =
		find_matches(block, rule, champion->study->space->rules.strict_memory, matches);
	bool has_challenged = false;
	int err = 0;

	record->matched = MAX(record->matched, count);
	for (size_t i = 0;
	     i < MIN(count, ATTEMPTS_PER_RULE) && !has_challenged && !err && has_time(turn); i++) {
		struct variation variation;
		double ratio;

		rewrite.place_count =
			choose_places(&champion->study->random, matches, count, i == 0, places);
		if (!variation_rewrite(champion->study->space, &champion->reigning.variation,
				       &rewrite, &variation))
			continue;
		++*attempts;
		err = compare(rewriting, champion->reigning.variation.function, variation.function,
			      &rewrite, SCREEN_REPEATS, &ratio);
		has_challenged = !err && ratio < WORTHWHILE;
		if (has_challenged)
			err = challenge(rewriting, variation, champion->reigning.placement,
					&rewrite, record);
		else
			variation_free(&variation);
	}
	free(matches);
	return err;
}

int rewriting_try_peepholes(struct rewriting *rewriting, const struct block_search_options *turn)
{
	size_t attempts = 1;
	int err = 0;

	for (int pass = 0; attempts && !err && (pass == 0 || has_time(turn)); pass++) {
		attempts = 0;
		for (size_t rule = 0; rule < peephole_count() && !err; rule++)
			err = try_rule(rewriting, turn, rule, &attempts);
	}
	return err;
}

/* Of a few random cuts, keeps the one that is fastest as it stands. `best` may stay empty. */
static int screen_cuts(struct rewriting *rewriting, struct rewrite *rewrite, u32 *cut,
		       struct variation *best)
{
	struct champion *champion = rewriting->champion;
	double lowest = INFINITY, ratio;
	int err = 0;

	for (int i = 0; i < CUTS_SCREENED && !err; i++) {
		struct variation variation;

		*cut = random_below(&champion->study->random,
				    block_of(rewriting, rewrite->block)->insns.count);
		if (!variation_rewrite(champion->study->space, &champion->reigning.variation,
				       rewrite, &variation))
			continue;
		record_of(rewriting, peephole_count())->matched = 1;
		err = compare(rewriting, champion->reigning.variation.function, variation.function,
			      rewrite, SCREEN_REPEATS, &ratio);
		if (!err && ratio <= lowest) {
			lowest = ratio;
			SWAP(*best, variation);
		}
		variation_free(&variation);
	}
	return err;
}

/* Rotating alone changes nothing. The gain comes from ordering the new loop, so that is tried too.
 */
static int try_pipeline(struct rewriting *rewriting, const struct block_search_options *turn)
{
	struct champion *champion = rewriting->champion, trial;
	struct variation variation = { 0 };
	u32 cut;
	struct rewrite rewrite = { REWRITE_PIPELINE, turn->block, &cut, 1 };
	int err = screen_cuts(rewriting, &rewrite, &cut, &variation);

	if (!variation.function)
		return err;
	champion_init_trial(&trial, champion, variation);
	err = err ?: block_search(&trial, turn);
	champion->arena.measured += trial.arena.measured;
	variation = (struct variation){ 0 };
	SWAP(variation, trial.reigning.variation);
	if (err)
		variation_free(&variation);
	else
		err = challenge(rewriting, variation, trial.reigning.placement, &rewrite,
				record_of(rewriting, peephole_count()));
	champion_free(&trial);
	return err;
}

int rewriting_try_pipelines(struct rewriting *rewriting, const struct block_search_options *turn)
{
	struct block_search_options trial = *turn;
	int err = 0;

	trial.model_count = 0;
	trial.is_opening = true;
	for (int left = PIPELINE_TRIALS; left && !err && has_time(turn); left--) {
		trial.deadline = seconds_now() + (turn->deadline - seconds_now()) / left;
		err = try_pipeline(rewriting, &trial);
	}
	return err;
}

static s64 count_applied(const struct variation *winner, const char *name)
{
	const json_t *step;
	s64 applied = 0;
	size_t index;

	json_array_foreach(winner->steps, index, step)
		if (equals(json_get_text(step, "rewrite"), name))
			applied += (s64)json_array_size(json_object_get(step, "places"));
	return applied;
}

void rewriting_report(struct rewriting *rewriting, const struct variation *winner, double gain,
		      json_t *members)
{
	double peephole = 1, pipeline = 1;
	json_t *rules = json_array();

	for (size_t rule = 0; rule <= peephole_count(); rule++) {
		bool is_pipeline = rule == peephole_count();
		const char *name = is_pipeline ? REWRITE_PIPELINE : peephole_name(rule);
		s64 applied = count_applied(winner, name);
		double ratio = applied ? record_of(rewriting, rule)->ratio : 1;

		*(is_pipeline ? &pipeline : &peephole) *= ratio;
		json_array_append_new(
			rules, json_pack("{sssIsIso}", "name", name, "matched",
					 (json_int_t)record_of(rewriting, rule)->matched, "applied",
					 (json_int_t)applied, "gain", json_figure(1 - ratio)));
	}
	json_object_set_new(members, "rules", rules);
	json_object_set_new(members, "contributions",
			    json_pack("{sososo}", "order",
				      json_figure(1 - (1 - gain) / peephole / pipeline), "pipeline",
				      json_figure(1 - pipeline), "peephole",
				      json_figure(1 - peephole)));
}

void rewriting_free(struct rewriting *rewriting)
{
	vec_free(&rewriting->rules);
}
