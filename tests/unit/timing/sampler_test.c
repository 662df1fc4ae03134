// SPDX-License-Identifier: GPL-2.0-or-later
/* The sampler and its intervals, on a machine whose truth is known. */
#include <math.h>

#include "tests/unit/timing/simulation.h"
#include "tests/unit/unit.h"
#include "timing/replication.h"

#define TRUE_RATIO 0.9
#define SHARED_RATIO 0.6
#define COUNT 2

static u8 codes[COUNT] = { 1, 2 };
static const struct version versions[COUNT] = { { .code.bytes = { &codes[0], 1 } },
						{ .code.bytes = { &codes[1], 1 } } };

/* The first is the faster, and by far on a shared core. */
static double two_speeds(const struct version *version, struct circumstances now)
{
	double cost = now.is_shared ? 1700 : 1000;

	return version == &versions[0] ? cost * (now.is_shared ? SHARED_RATIO : TRUE_RATIO) : cost;
}

static bool in_spells(double seconds)
{
	return fmod(seconds, 0.05) < 0.02;
}

static bool always(double seconds)
{
	return true;
}

static bool is_near(double value, double expected, double tolerance)
{
	return fabs(value / expected - 1) < tolerance;
}

static void sample(struct simulation *simulation, struct stopping_rule rule, struct result *results)
{
	struct sampler *sampler =
		sampler_create(&simulation->calibration, &simulation->instrument, 1);
	struct entrant entrants[COUNT] = { { &versions[0] }, { &versions[1] } };

	simulation->cost = simulation->cost ?: two_speeds;
	CHECK(!sampler_run(
		sampler,
		&(struct experiment){ .count = COUNT, .entrants = entrants, .results = results },
		rule));
	sampler_free(sampler);
	simulation_end(simulation);
}

TEST(costs_follow_neither_the_frequency_nor_interrupts)
{
	struct simulation *simulation = simulation_begin(1);
	struct result results[COUNT];

	simulation->drift = 0.2;
	simulation->interrupted = 0.3;
	sample(simulation, (struct stopping_rule){ 500, CORE_QUIET, 3 }, results);
	CHECK(results[0].in[CORE_QUIET].samples == 500 && results[0].in[CORE_ANY].samples > 600);
	CHECK(is_near(result_cost(&results[0], CORE_QUIET), 1000 * TRUE_RATIO, 0.005));
	CHECK(is_near(result_cost(&results[1], CORE_QUIET), 1000, 0.005));
}

TEST(quiet_and_shared_samples_give_two_results)
{
	struct simulation *simulation = simulation_begin(2);
	struct result results[COUNT];

	simulation->is_shared = in_spells;
	simulation->noise = 0.01;
	sample(simulation, (struct stopping_rule){ 500, CORE_QUIET }, results);
	CHECK(is_near(result_cost(&results[0], CORE_QUIET), 1000 * TRUE_RATIO, 0.003));
	CHECK(is_near(result_cost(&results[0], CORE_SHARED), 1700 * SHARED_RATIO, 0.003));
	CHECK(is_near(result_cost(&results[1], CORE_SHARED), 1700, 0.003));
}

TEST(a_spell_that_never_ends_is_not_taken_for_quiet)
{
	struct simulation *simulation = simulation_begin(3);
	struct result results[COUNT];

	simulation->is_shared = always;
	sample(simulation, (struct stopping_rule){ 2000, CORE_QUIET, 2 }, results);
	CHECK(!results[0].in[CORE_QUIET].samples && results[0].in[CORE_SHARED].samples == 4000);
}

static bool after_a_while(double seconds)
{
	return seconds > 0.1;
}

TEST(a_floor_that_was_calibrated_in_a_spell_falls)
{
	struct simulation *simulation = simulation_begin(4);
	struct result results[COUNT];

	simulation->calibration.canary_floor *= 1.8;
	simulation->is_shared = after_a_while;
	sample(simulation, (struct stopping_rule){ 1000, CORE_QUIET }, results);
	CHECK(results[1].in[CORE_QUIET].samples < 260);
	CHECK(is_near(result_cost(&results[1], CORE_SHARED), 1700, 1e-6));
}

static double with_a_jumping_clock(const struct version *version, struct circumstances now)
{
	return fabs(now.seconds - 0.005) < 2.5 * SIMULATED_SAMPLE_SECONDS ? 44.8 : 4700;
}

TEST(impossible_samples_are_dropped)
{
	struct simulation *simulation = simulation_begin(5);
	struct result results[COUNT];

	simulation->cost = with_a_jumping_clock;
	sample(simulation, (struct stopping_rule){ 100, CORE_QUIET }, results);
	CHECK(results[0].in[CORE_ANY].samples + results[1].in[CORE_ANY].samples == 195);
	CHECK(results[0].in[CORE_ANY].deviation == 0 && results[1].in[CORE_ANY].deviation == 0);
}

TEST(a_deadline_ends_an_experiment)
{
	struct simulation *simulation = simulation_begin(6);
	struct result results[COUNT];
	double taken;

	sample(simulation, (struct stopping_rule){ 100000, CORE_QUIET, .deadline = 0.5 }, results);
	taken = results[0].in[CORE_ANY].samples + results[1].in[CORE_ANY].samples;
	CHECK(is_near(taken * SIMULATED_SAMPLE_SECONDS, 0.5, 0.03));
}

TEST(a_deadline_ends_instruments_that_take_turns)
{
	struct simulation *other = simulation_begin(7), *clocked = simulation_begin(8);
	struct sampler *sampler = sampler_create(&clocked->calibration, NULL, 1);
	struct entrant entrants[COUNT] = { { &versions[0], 0, &other->instrument },
					   { &versions[1], 1, &clocked->instrument } };
	struct tally tallies[COUNT] = { 0 };

	other->cost = clocked->cost = two_speeds;
	CHECK(!sampler_run(
		sampler,
		&(struct experiment){ .count = COUNT, .entrants = entrants, .tallies = tallies },
		(struct stopping_rule){ 100000, CORE_QUIET, .deadline = 0.5 }));
	CHECK(tallies[0].taken == tallies[1].taken);
	CHECK(is_near(tallies[1].taken * SIMULATED_SAMPLE_SECONDS, 0.5, 0.03));
	sampler_free(sampler);
	simulation_end(other);
	simulation_end(clocked);
}

struct trial {
	struct simulation *simulation;
	struct entrant entrants[COUNT];
};

static int arrange(void *context, u32 layout)
{
	struct instrument *instruments[TESTBED_MAX_VERSIONS];
	struct trial *trial = context;
	struct testbed *testbed = &trial->simulation->testbed;
	int err = testbed->ops->arrange(testbed, layout, instruments);

	for (size_t i = 0; i < COUNT; i++)
		trial->entrants[i] = (struct entrant){ &versions[i], i, instruments[i] };
	return err;
}

static struct interval replicate(u64 seed, double noise, double layout_spread)
{
	struct trial trial = { simulation_begin(seed) };
	struct sampler *sampler = sampler_create(&trial.simulation->calibration, NULL, seed);
	struct replication replication = {
		{ .count = COUNT, .entrants = trial.entrants, .context = &trial },
		arrange,
		10,
		0.1,
		1
	};
	struct interval ratio;

	trial.simulation->cost = two_speeds;
	trial.simulation->is_shared = in_spells;
	trial.simulation->drift = 0.1;
	trial.simulation->interrupted = 0.05;
	trial.simulation->noise = noise;
	trial.simulation->layout_spread = layout_spread;
	CHECK(!replication_run(sampler, &replication));
	CHECK(replication_best_state(&replication) == CORE_QUIET);
	ratio = replication_ratio(&replication, 0, 1, CORE_QUIET);
	replication_free(&replication);
	sampler_free(sampler);
	simulation_end(trial.simulation);
	return ratio;
}

/* Of 1,000 true 99% intervals, more than 20 miss once in 600 tries. */
static void check_coverage(double noise, double layout_spread, double widest)
{
	u64 trials = unit_cases(1000), misses = 0;
	double width = 0;

	for (u64 seed = 0; seed < trials; seed++) {
		struct interval ratio = replicate(seed, noise, layout_spread);

		misses += !(ratio.low <= TRUE_RATIO && TRUE_RATIO <= ratio.high);
		width += (ratio.high - ratio.low) / (double)trials;
	}
	CHECK(misses * 50 <= trials && width < widest);
}

TEST(intervals_cover_the_truth_among_noisy_samples)
{
	check_coverage(0.03, 0, 0.025);
}

TEST(intervals_cover_the_truth_among_layouts_that_differ)
{
	check_coverage(0.002, 0.02, 0.07);
}
