// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole searches and their verdicts, on a machine whose truth is known. */
#include "search/tune.h"

#include <math.h>
#include <stdio.h>

#include "run/describe.h"
#include "target/target.h"
#include "tests/unit/timing/simulation.h"
#include "tests/unit/unit.h"
#include "toolchain/compile.h"

#define FOLDER "run"
#define BUDGET 8.0
#define MOST_LOADS 9
#define COST_PER_INVERSION 20

static const char *const registers[MOST_LOADS] = { "eax", "ecx", "edx",	 "esi", "edi",
						   "r8d", "r9d", "r10d", "r11d" };

struct trial {
	struct simulation *simulation;
	struct object *object;
	struct space *space;
	const char *strategy;
	struct run *run; /* after a sitting */
};

/* Independent instructions that load 1, 2 and so on, so that every order is valid. */
static struct trial begin(u64 seed, int loads,
			  double (*cost)(const struct version *, struct circumstances))
{
	struct trial trial = { simulation_begin(seed) };
	struct buffer text = { 0 };
	struct function *function;
	u32 symbol = 0;

	buffer_printf(&text, ".globl f\n.type f, @function\n.balign 16\nf:\n");
	for (int i = 0; i < loads; i++)
		buffer_printf(&text, "mov $%d, %%%s\n", i + 1, registers[i]);
	buffer_printf(&text, "ret\n.size f, .-f\n");
	CHECK(!compile_assembly("f", buffer_text(&text), &trial.object));
	buffer_free(&text);
	while (!equals(trial.object->symbols.at[symbol].name, "f"))
		symbol++;
	CHECK(!isa.lift(trial.object, symbol, TYPE_I64, &function));
	CHECK(!space_create(function, &(struct model_options){ "all", true }, &trial.space));
	trial.simulation->cost = cost;
	trial.simulation->noise = 0.005;
	trial.simulation->drift = 0.1;
	trial.simulation->interrupted = 0.02;
	return trial;
}

static void end(struct trial *trial)
{
	run_free(trial->run);
	space_free(trial->space);
	object_free(trial->object);
	simulation_end(trial->simulation);
}

static void open_log(const struct trial *trial, struct log **log)
{
	struct space_record space = describe_space(trial->space, NULL);

	if (trial->run)
		CHECK(!log_reopen(FOLDER, log) && !log_cut(*log, trial->run->health.whole_size));
	else
		CHECK(!log_create(FOLDER, true, log) &&
		      !recording_start(*log, &(struct header_record){ 0 },
				       &(struct program){ 0 }) &&
		      !recording_append(*log, &space));
	schema_free(space_record_schema(), &space);
}

/* A second one resumes the first. */
static const struct verdict_record *sit(struct trial *trial)
{
	struct simulation *simulation = trial->simulation;
	struct recorder recorder = { 0 };
	struct study study = { trial->space,
			       sampler_create(&simulation->calibration, &simulation->instrument, 1),
			       &simulation->testbed,
			       &recorder,
			       trial->run,
			       { random_next(&simulation->random) },
			       .result = "",
			       .data = "",
			       .caveats = &(struct words){ 0 } };

	open_log(trial, &recorder.log);
	placements_list(&study.baseline, trial->space->input, 0);
	CHECK(!study_place_baseline(&study, trial->run));
	CHECK(!tune(&study,
		    &(struct tune_options){ seconds_now() + BUDGET,
					    trial->strategy ? strategy_find(trial->strategy) : NULL,
					    .orders = true, .shares = &(double){ 1 } }));
	CHECK(!log_close(recorder.log));
	placements_free(&study.baseline);
	sampler_free(study.sampler);
	run_free(trial->run);
	CHECK(!run_open_partial(FOLDER, &trial->run));
	return &trial->run->verdict;
}

/*
 * The pairs that are still in the input's order. The reversed block is the only one with none. No
 * byte of the code but a loaded value is so small.
 */
static int count_inversions(const struct version *version)
{
	const struct buffer *code = &version->code.bytes;
	int inversions = 0;
	u64 seen = 0;

	for (const u8 *byte = code->bytes; byte < code->bytes + code->size; byte++) {
		if (!*byte || *byte > MOST_LOADS)
			continue;
		inversions += __builtin_popcountll(seen & (BIT(*byte) - 1));
		seen |= BIT(*byte);
	}
	return inversions;
}

static int most_inversions(int loads)
{
	return loads * (loads - 1) / 2;
}

static double best_gain(int loads)
{
	return 1 - 1000.0 / (1000 + COST_PER_INVERSION * most_inversions(loads));
}

static double planted(const struct version *version, struct circumstances now)
{
	return (1000 + COST_PER_INVERSION * count_inversions(version)) * (now.is_shared ? 1.6 : 1);
}

static bool claims(const struct verdict_record *verdict, double gain)
{
	printf("claimed %.4f to %.4f, and the truth is %.4f\n", verdict->gain_low,
	       verdict->gain_high, gain);
	return verdict->improved && verdict->gain_low <= gain && gain <= verdict->gain_high &&
	       verdict->gain_high - verdict->gain_low < 0.01;
}

static bool in_spells(double seconds)
{
	return fmod(seconds, 0.23) < 0.08;
}

static void check_finds_optimum(const char *strategy, int loads)
{
	struct trial trial = begin(1, loads, planted);

	trial.strategy = strategy;
	trial.simulation->is_shared = in_spells;
	CHECK(claims(sit(&trial), best_gain(loads)));
	CHECK(fabs(trial.simulation->seconds / BUDGET - 1) < 0.2 || !strategy);
	end(&trial);
}

TEST(a_race_finds_the_planted_optimum)
{
	check_finds_optimum(NULL, 6);
}

TEST(annealing_finds_the_planted_optimum)
{
	check_finds_optimum("anneal", MOST_LOADS);
}

TEST(the_genetic_search_finds_the_planted_optimum)
{
	check_finds_optimum("genetic", MOST_LOADS);
}

TEST(the_tree_search_finds_the_planted_optimum)
{
	check_finds_optimum("mcts", 7);
}

static double all_alike(const struct version *version, struct circumstances now)
{
	return now.is_shared ? 1600 : 1000;
}

TEST(no_gain_is_claimed_where_there_is_none)
{
	for (u64 seed = 0; seed < unit_cases(20); seed++) {
		struct trial trial = begin(seed, 5, all_alike);

		trial.simulation->is_shared = seed % 2 ? in_spells : NULL;
		trial.simulation->noise = 0.03;
		trial.simulation->layout_spread = 0.01;
		CHECK(!sit(&trial)->improved && !trial.run->verdict.too_noisy);
		end(&trial);
	}
}

TEST(wild_samples_are_called_too_noisy)
{
	struct trial trial = begin(2, 5, all_alike);

	trial.simulation->noise = 0.8;
	CHECK(sit(&trial)->too_noisy && !trial.run->verdict.improved);
	end(&trial);
}

static double fast_only_in_the_search(const struct version *version, struct circumstances now)
{
	return now.is_confirming ? 1000 : planted(version, now);
}

TEST(a_gain_that_linked_programs_lack_is_not_claimed)
{
	struct trial trial = begin(3, 5, fast_only_in_the_search);

	CHECK(!sit(&trial)->improved);
	end(&trial);
}

/* One order is by far the fastest under a single caller, and slow under the others. */
static double with_a_favourite_caller(const struct version *version, struct circumstances now)
{
	if (count_inversions(version) != most_inversions(MOST_LOADS) - 1)
		return planted(version, now);
	return now.caller % 8 ? 1900 : 600;
}

TEST(a_winner_must_be_fast_under_every_caller)
{
	struct trial trial = begin(4, MOST_LOADS, with_a_favourite_caller);

	CHECK(claims(sit(&trial), best_gain(MOST_LOADS)));
	end(&trial);
}

static double gains_more_when_shared(const struct version *version, struct circumstances now)
{
	return 1000 + COST_PER_INVERSION * count_inversions(version) * (now.is_shared ? 4 : 1);
}

static bool near_the_end(double seconds)
{
	return seconds > 0.82 * BUDGET;
}

static bool after_a_start(double seconds)
{
	return seconds > 0.4 * BUDGET;
}

TEST(a_run_that_ends_in_a_spell_falls_back_on_its_quiet_verdict)
{
	struct trial trial = begin(5, MOST_LOADS, gains_more_when_shared);

	trial.simulation->is_shared = near_the_end;
	CHECK(claims(sit(&trial), best_gain(MOST_LOADS)));
	CHECK(equals(trial.run->verdict.state, "quiet"));
	end(&trial);
}

TEST(a_shared_cores_gain_is_not_passed_off_as_a_quiet_ones)
{
	struct trial trial = begin(6, MOST_LOADS, gains_more_when_shared);
	const struct verdict_record *verdict;

	trial.simulation->is_shared = after_a_start;
	verdict = sit(&trial);
	CHECK(equals(verdict->state, "shared") && verdict->states.at[0].gain > 0.7);
	CHECK(verdict->gain < best_gain(MOST_LOADS) + 0.01 && verdict->caveats.count == 1);
	end(&trial);
}

static double loses_when_shared(const struct version *version, struct circumstances now)
{
	return now.is_shared ? 2000 - COST_PER_INVERSION * count_inversions(version)
			     : planted(version, now);
}

static bool by_turns(double seconds)
{
	return fmod(seconds, 0.02) < 0.01;
}

TEST(a_winner_that_loses_on_a_shared_core_is_not_shipped)
{
	struct trial trial = begin(7, MOST_LOADS, loses_when_shared);

	trial.simulation->is_shared = by_turns;
	CHECK(!sit(&trial)->improved && trial.run->verdict.states.count == 2);
	end(&trial);
}

static bool always(double seconds)
{
	return true;
}

TEST(resuming_on_a_busy_core_keeps_the_winner)
{
	struct trial trial = begin(8, MOST_LOADS, planted);
	struct buffer winner = { 0 };

	CHECK(claims(sit(&trial), best_gain(MOST_LOADS)));
	SWAP(winner, trial.run->winner);
	trial.simulation->is_shared = always;
	trial.simulation->cost = all_alike;
	CHECK(claims(sit(&trial), best_gain(MOST_LOADS)));
	CHECK(winner.size == trial.run->winner.size &&
	      !memcmp(winner.bytes, trial.run->winner.bytes, winner.size));
	buffer_free(&winner);
	end(&trial);
}
