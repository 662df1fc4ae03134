// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/rewriting.h"

#include <math.h>

#include "base/process.h"
#include "search/paired.h"
#include "target/target.h"

/* New instructions must earn their place: a gain within the noise keeps the old ones. */
#define WORTHWHILE 0.997
#define ATTEMPTS_PER_RULE 8
#define SCREEN_REPEATS 3
#define OWN_EFFECT_REPEATS 20
#define PIPELINE_TRIALS 2
#define CUTS_SCREENED 8

static struct rule_tally *tally_of(struct rewriting *rewriting, size_t rule)
{
	while (rewriting->rules.count <= isa.peephole_count())
		vec_add(&rewriting->rules)->ratio = 1;
	return &rewriting->rules.at[rule];
}

static const struct block *block_of(const struct rewriting *rewriting, u32 block)
{
	const struct function *function = rewriting->incumbent->version.function;

	return &function->blocks.at[study_block(rewriting->incumbent->study, function, block)];
}

static bool rewrite_incumbent(struct rewriting *rewriting, const struct rewrite_record *rewrite,
			      struct version *to)
{
	return lineage_rewrite(rewriting->lineage, rewriting->incumbent->study,
			       &rewriting->incumbent->version, rewrite, to);
}

/* With padding, the shorter of the two is filled up, so that only the instructions differ. */
static int compare(struct rewriting *rewriting, const struct version *before,
		   const struct version *after, const struct rewrite_record *rewrite, u32 repeats,
		   double *ratio)
{
	const struct study *study = rewriting->incumbent->study;
	struct version reference = version_copy(before);
	u32 index = study_block(study, before->function, rewrite->block);
	s64 growth = (s64)after->code.blocks.at[index].size - before->code.blocks.at[index].size;
	struct failure failure;
	int err;

	reference.placement = after->placement;
	if (rewrite->pads && growth > 0) {
		isa.pad(&reference.function->blocks.at[index], rewrite->places.at[0], growth);
		isa.layout(reference.function, &reference.code);
	}
	err = paired_compare(study->sampler, &reference, &after, 1, repeats, ratio, &failure);
	rewriting->incumbent->measured += repeats == SCREEN_REPEATS && isfinite(*ratio);
	version_free(&reference);
	return study_report_failure(study, err, &failure, rewrite->rewrite, after->function);
}

/* The ratio that won was lucky, so what a rewrite gained is measured once more. */
static int challenge(struct rewriting *rewriting, struct version challenger,
		     const struct rewrite_record *rewrite, struct rule_tally *tally)
{
	struct incumbent *incumbent = rewriting->incumbent;
	double ratio;
	int err = incumbent_challenge_rewritten(incumbent, challenger, WORTHWHILE, &ratio);

	if (err || ratio >= WORTHWHILE)
		return err;
	err = compare(rewriting, vec_last(&incumbent->former), &incumbent->version, rewrite,
		      OWN_EFFECT_REPEATS, &ratio);
	tally->ratio *= isfinite(ratio) ? ratio : 1;
	return err;
}

/* Fills `places` with where a rule fits, falling, so that applying it does not move the rest. */
static size_t find_matches(const struct block *block, size_t rule, bool ordered_memory, u32 *places)
{
	struct block scratch;
	size_t count = 0;

	block_copy(&scratch, block);
	for (u32 index = block->insns.count; index--;) {
		if (!isa.peephole_apply(rule, &scratch, index, ordered_memory))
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
	struct study *study = rewriting->incumbent->study;
	const struct block *block = block_of(rewriting, turn->block);
	u32 *matches = xcalloc(2 * block->insns.count, sizeof(u32));
	struct rewrite_record rewrite = { .rewrite = isa.peephole_name(rule),
					  turn->block,
					  { matches + block->insns.count },
					  rewriting->pads };
	struct rule_tally *tally = tally_of(rewriting, rule);
	size_t count = find_matches(block, rule, study->space->rules.strict_memory, matches);
	bool has_challenged = false;
	int err = 0;

	tally->matched = MAX(tally->matched, count);
	for (size_t i = 0;
	     i < MIN(count, ATTEMPTS_PER_RULE) && !has_challenged && !err && has_time(turn); i++) {
		struct version version;
		double ratio;

		rewrite.places.count =
			choose_places(&study->random, matches, count, i == 0, rewrite.places.at);
		if (!rewrite_incumbent(rewriting, &rewrite, &version))
			continue;
		++*attempts;
		err = compare(rewriting, &rewriting->incumbent->version, &version, &rewrite,
			      SCREEN_REPEATS, &ratio);
		has_challenged = !err && ratio < WORTHWHILE;
		if (has_challenged)
			err = challenge(rewriting, version, &rewrite, tally);
		else
			version_free(&version);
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
		for (size_t rule = 0; rule < isa.peephole_count() && !err; rule++)
			err = try_rule(rewriting, turn, rule, &attempts);
	}
	return err;
}

/* Of a few random cuts, leaves in the rewrite the one that is fastest as it stands. */
static int screen_cuts(struct rewriting *rewriting, struct rewrite_record *rewrite)
{
	struct incumbent *incumbent = rewriting->incumbent;
	u32 *cut = rewrite->places.at, best = UINT32_MAX;
	double lowest = INFINITY, ratio;
	int err = 0;

	for (int i = 0; i < CUTS_SCREENED && !err; i++) {
		struct version version;

		*cut = random_below(&incumbent->study->random,
				    block_of(rewriting, rewrite->block)->insns.count);
		if (!rewrite_incumbent(rewriting, rewrite, &version))
			continue;
		tally_of(rewriting, isa.peephole_count())->matched = 1;
		err = compare(rewriting, &incumbent->version, &version, rewrite, SCREEN_REPEATS,
			      &ratio);
		if (ratio <= lowest) {
			lowest = ratio;
			best = *cut;
		}
		version_free(&version);
	}
	*cut = best;
	return err;
}

/* Rotating alone changes nothing. The gain comes from ordering the new loop, so that is tried too.
 */
static int try_pipeline(struct rewriting *rewriting, const struct block_search_options *turn)
{
	struct incumbent *incumbent = rewriting->incumbent, trial;
	struct version version;
	u32 cut;
	struct rewrite_record rewrite = { .rewrite = REWRITE_PIPELINE, turn->block, { &cut, 1 } };
	int err = screen_cuts(rewriting, &rewrite);

	if (err || cut == UINT32_MAX || !rewrite_incumbent(rewriting, &rewrite, &version))
		return err;
	trial = incumbent_make(incumbent->study, version, 0);
	err = block_search(&trial, turn);
	incumbent->measured += trial.measured;
	err = err
		      ?: challenge(rewriting, version_copy(&trial.version), &rewrite,
				   tally_of(rewriting, isa.peephole_count()));
	incumbent_free(&trial);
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

void rewriting_report(struct rewriting *rewriting, const struct version *winner,
		      struct verdict_record *verdict)
{
	double peephole = 1, pipeline = 1;

	for (size_t rule = 0; rule <= isa.peephole_count(); rule++) {
		bool is_pipeline = rule == isa.peephole_count();
		const char *name = is_pipeline ? REWRITE_PIPELINE : isa.peephole_name(rule);
		u64 applied = lineage_count(rewriting->lineage, winner, name);
		double ratio = applied ? tally_of(rewriting, rule)->ratio : 1;

		*(is_pipeline ? &pipeline : &peephole) *= ratio;
		*vec_add(&verdict->rules) =
			(struct rule_record){ name, tally_of(rewriting, rule)->matched, applied,
					      1 - ratio };
	}
	verdict->has_rules = true;
	verdict->contributions =
		(struct contributions){ 1 - (1 - verdict->gain) / peephole / pipeline, 1 - pipeline,
					1 - peephole };
}

void rewriting_free(struct rewriting *rewriting)
{
	vec_free(&rewriting->rules);
}
