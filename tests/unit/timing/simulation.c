// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/timing/simulation.h"

#include <math.h>
#include <stddef.h>
#include <xxhash.h>

#define CANARY_TICKS 4000
#define METRONOME_TICKS 1500
#define SHARED_CANARY 1.8
#define DRIFT_PERIOD_SECONDS 0.7
/* Reading the clock takes time, or a loop that only waits for it would never end. */
#define CLOCK_READ_SECONDS 1e-6

static struct simulation *current;

double real_seconds_now(void) __asm__("__real_seconds_now");
double simulated_seconds_now(void) __asm__("__wrap_seconds_now");

double simulated_seconds_now(void)
{
	return current ? current->seconds += CLOCK_READ_SECONDS : real_seconds_now();
}

static double draw_normal(struct random *random)
{
	double radius = sqrt(-2 * log(1 - random_fraction(random)));

	return radius * cos(2 * M_PI * random_fraction(random));
}

static double layout_factor(const struct simulation *simulation, const struct version *version)
{
	struct random own = { XXH3_64bits_withSeed(version->code.bytes.bytes,
						   version->code.bytes.size, simulation->layout) };

	return simulation->layout ? exp(simulation->layout_spread * draw_normal(&own)) : 1;
}

static bool is_shared_at(const struct simulation *simulation, double seconds)
{
	return simulation->is_shared && simulation->is_shared(seconds);
}

static double canary_at(const struct simulation *simulation, double seconds, double slowdown)
{
	return slowdown * CANARY_TICKS * (is_shared_at(simulation, seconds) ? SHARED_CANARY : 1);
}

static void queue(struct instrument *instrument, struct request request)
{
	struct simulation *simulation = (struct simulation *)instrument;
	double start = simulation->seconds, end = start + SIMULATED_SAMPLE_SECONDS;
	double slowdown = 1 + simulation->drift * sin(2 * M_PI * start / DRIFT_PERIOD_SECONDS);
	struct circumstances now = { start, is_shared_at(simulation, start), simulation->layout,
				     request.caller };
	bool is_interrupted = random_fraction(&simulation->random) < simulation->interrupted;

	*vec_add(&simulation->queued) = (struct reading){
		slowdown * simulation->cost(request.version, now) *
			layout_factor(simulation, request.version) * (is_interrupted ? 3 : 1) *
			exp(simulation->noise * draw_normal(&simulation->random)),
		.is_interrupted = is_interrupted,
		.start = (u64)(start * simulation->calibration.ticks_per_second),
		.canary_before = canary_at(simulation, start, slowdown),
		.canary_after = canary_at(simulation, end, slowdown),
		.metronome = slowdown * METRONOME_TICKS,
	};
	simulation->seconds = end;
}

static int run(struct instrument *instrument, struct readings *readings, struct failure *failure)
{
	struct simulation *simulation = (struct simulation *)instrument;

	vec_for_each(reading, &simulation->queued)
		vec_push(&readings->rows, *reading);
	simulation->queued.count = 0;
	return 0;
}

static struct simulation *owner_of(struct testbed *testbed)
{
	return (struct simulation *)((u8 *)testbed - offsetof(struct simulation, testbed));
}

static int verify(struct testbed *testbed, const struct version *version, u32 most, u32 *inputs,
		  struct failure *failure)
{
	return 0;
}

static int load(struct testbed *testbed, const struct version *const *versions, size_t count,
		double seconds, struct failure *failure)
{
	return 0;
}

/* A testbed's samples go to the same machine, which is in a layout for as long as they take. */
struct linked_program {
	struct instrument instrument;
	struct simulation *simulation;
	u32 layout;
};

static void queue_linked(struct instrument *instrument, struct request request)
{
	struct linked_program *program = (struct linked_program *)instrument;

	program->simulation->layout = program->layout;
	queue(&program->simulation->instrument, request);
	program->simulation->layout = 0;
}

static int run_linked(struct instrument *instrument, struct readings *readings,
		      struct failure *failure)
{
	return run(&((struct linked_program *)instrument)->simulation->instrument, readings,
		   failure);
}

static int arrange(struct testbed *testbed, u32 layout, struct instrument **instruments)
{
	static const struct instrument_ops ops = { queue_linked, run_linked };
	static struct linked_program program;
	struct simulation *simulation = owner_of(testbed);

	program = (struct linked_program){ { &ops },
					   simulation,
					   (u32)random_next(&simulation->random) | 1 };
	for (size_t i = 0; i < TESTBED_MAX_VERSIONS; i++)
		instruments[i] = &program.instrument;
	return 0;
}

struct simulation *simulation_begin(u64 seed)
{
	static const struct instrument_ops instrument_ops = { queue, run };
	static const struct testbed_ops testbed_ops = { verify, load, arrange };

	current = xcalloc(1, sizeof(*current));
	*current =
		(struct simulation){ { &instrument_ops },
				     { &testbed_ops, "simulated programs" },
				     { 1, .ticks_per_second = 1e9, .ticks_per_cycle = 1,
				       .canary_floor = CANARY_TICKS, .metronome = METRONOME_TICKS,
				       .sample_seconds = SIMULATED_SAMPLE_SECONDS },
				     { seed } };
	return current;
}

void simulation_end(struct simulation *simulation)
{
	vec_free(&simulation->queued);
	free(simulation);
	current = NULL;
}
