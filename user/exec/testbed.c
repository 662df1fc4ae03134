// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/testbed.h"

#include <math.h>

#include "base/process.h"
#include "base/random.h"
#include "exec/hosted_build.h"
#include "exec/hosted_process.h"
#include "exec/verify.h"

/* Below this many cycles, how a call reaches the function changes its cost by a percent. */
#define SHORT_CALL_CYCLES 1000
/* About as many layouts follow a load. */
#define USUAL_LAYOUTS 10
/* Starting them all is never too slow if it takes no longer than this. */
#define QUICK_SECONDS 0.15

struct bench {
	struct testbed testbed;
	struct harness *harness;
	VEC(struct harness *) guests;
	struct harness *first; /* the one that runs the first version */
	struct hosted_builder *builder;
	size_t count;

	struct hosted_program programs[HOSTED_LINKS][TESTBED_MAX_VERSIONS];
	bool has_failed[HOSTED_LINKS];
	u32 builds;		 /* 0 if images stand in */
	double starting_seconds; /* for the processes of one layout */
	bool restarts;		 /* or else layouts differ in stack and caller alone */
	struct hosted_process *processes[TESTBED_MAX_VERSIONS];
	struct harness *image, *guest_image;
	struct workload workloads[2]; /* of those two; copies that own nothing */
};

static const struct scene *scene_of(struct harness *harness)
{
	return harness_runner(harness)->workload->scene;
}

static struct harness *harness_for(const struct bench *bench, const struct version *version)
{
	vec_for_each(guest, &bench->guests)
		if (harness_runner(*guest)->workload->function->object == version->function->object)
			return *guest;
	return bench->harness;
}

static int verify(struct testbed *testbed, const struct version *version, u32 most, u32 *inputs,
		  struct failure *failure)
{
	return verify_version(harness_for((struct bench *)testbed, version), version, most, inputs,
			      failure);
}

static void stop_all(struct bench *bench)
{
	for (size_t i = 0; i < TESTBED_MAX_VERSIONS; i++) {
		hosted_process_stop(bench->processes[i]);
		bench->processes[i] = NULL;
	}
	harness_close(bench->image);
	harness_close(bench->guest_image);
	bench->image = bench->guest_image = NULL;
}

static void start_all(struct bench *bench, u32 build)
{
	struct harness_options options = harness_further_options(bench->harness);

	stop_all(bench);
	for (size_t i = 0; i < bench->count; i++)
		bench->processes[i] = hosted_process_start(
			bench->programs[build][i], harness_runner(bench->harness)->workload,
			options.calibration, &options.backend_options);
}

/*
 * What goes wrong with the baseline is the program's fault, and -ENOEXEC. Results can be compared
 * only if two processes of the baseline agree, which a pointer does not.
 */
static int try_all(struct bench *bench, struct failure *failure)
{
	enum value_type type = harness_runner(bench->harness)->workload->returns;
	struct outcome outcomes[TESTBED_MAX_VERSIONS];
	size_t last = bench->count - 1;

	for (size_t i = bench->count; i--;) {
		if (hosted_process_try(bench->processes[i], &outcomes[i], &failure->text))
			return i || !last ? -ENOEXEC : -EFAULT;
	}
	if (type == TYPE_UNKNOWN || last < 2 ||
	    memcmp(&outcomes[1], &outcomes[last], sizeof(*outcomes)) != 0)
		return 0;
	return outcome_differs(&outcomes[0], &outcomes[1], type, false, &failure->text) ? -EILSEQ
											: 0;
}

/* Adds a build, and leaves its processes running. */
static int add_build(struct bench *bench, const struct version *const *versions,
		     enum hosted_link link, struct failure *failure)
{
	int err = 0;

	for (size_t i = bench->count; i-- && !err;)
		err = hosted_builder_link(bench->builder, versions[i], link,
					  &bench->programs[bench->builds][i], &failure->text);
	if (err)
		return err;
	start_all(bench, bench->builds);
	/* If one hangs, all may, and each would take a whole timeout. */
	for (size_t i = bench->count; i-- && isfinite(hosted_process_await(bench->processes[i]));)
		continue;
	bench->starting_seconds = hosted_process_await(bench->processes[bench->count - 1]);
	err = try_all(bench, failure);
	bench->builds += !err;
	return err;
}

static bool has_short_calls(const struct bench *bench)
{
	const struct calibration *calibration = harness_calibration(bench->harness);

	return calibration->sample_seconds * calibration->ticks_per_second /
		       calibration->ticks_per_cycle <
	       SHORT_CALL_CYCLES * (double)calibration->calls;
}

static int load_programs(struct bench *bench, const struct version *const *versions, double seconds,
			 struct failure *failure)
{
	double deadline = seconds_now() + seconds, before = seconds_now();
	int err;

	bench->builds = 0;
	err = add_build(bench, versions, HOSTED_PIE, failure);
	bench->restarts = bench->starting_seconds * USUAL_LAYOUTS < fmax(seconds, QUICK_SECONDS);
	for (enum hosted_link link = HOSTED_PIE + 1; link < HOSTED_LINKS && !err; link++) {
		bool is_affordable = 2 * seconds_now() - before < deadline && !stop_requested();

		if (!bench->restarts || bench->has_failed[link] ||
		    !(is_affordable || (link == HOSTED_LIBRARY && has_short_calls(bench))))
			continue;
		before = seconds_now();
		err = add_build(bench, versions, link, failure);
		if (err == -ENOEXEC) {
			bench->has_failed[link] = true;
			buffer_truncate(&failure->text, 0);
			err = 0;
		}
	}
	return err;
}

static int load(struct testbed *testbed, const struct version *const *versions, size_t count,
		double seconds, struct failure *failure)
{
	struct bench *bench = (struct bench *)testbed;
	int err;

	bench->count = count;
	bench->first = harness_for(bench, versions[0]);
	err = testbed->caveat.size || scene_of(bench->harness)
		      ? 0
		      : load_programs(bench, versions, seconds, failure);
	if (is_version_failure(err))
		buffer_printf(&failure->text, ", once it is linked into a program");
	if (err != -ENOEXEC)
		return err;
	stop_all(bench);
	bench->builds = 0;
	testbed->name = "images";
	buffer_printf(&testbed->caveat,
		      "the gain was measured in ordo's own images, since no ordinary program could "
		      "be made of the baseline: %s",
		      buffer_text(&failure->text));
	buffer_truncate(&failure->text, 0);
	return 0;
}

static int open_image(struct harness *like, u32 layout, struct workload *workload,
		      struct harness **image)
{
	struct harness_options options = harness_further_options(like);
	const struct scene *scene = scene_of(like);

	*workload = *harness_runner(like)->workload;
	if (scene && scene->timed > scene->searched)
		workload->rotation = (struct rotation){ scene->timed - scene->searched + 1, 1,
							.first_call = scene->searched };
	options.layout_seed = scramble(layout + 1) | 1;
	return harness_open(workload, &options, image);
}

static int arrange_image(struct bench *bench, u32 layout, struct instrument **instruments)
{
	int err;

	stop_all(bench);
	err = open_image(bench->harness, layout, &bench->workloads[0], &bench->image);
	if (!err && bench->first != bench->harness)
		err = open_image(bench->first, layout, &bench->workloads[1], &bench->guest_image);
	for (size_t i = 0; i < bench->count && !err; i++)
		instruments[i] = harness_instrument(!i && bench->guest_image ? bench->guest_image
									     : bench->image);
	return err;
}

static int arrange(struct testbed *testbed, u32 layout, struct instrument **instruments)
{
	struct bench *bench = (struct bench *)testbed;

	if (!bench->builds)
		return arrange_image(bench, layout, instruments);
	if (bench->restarts)
		start_all(bench, layout % bench->builds);
	for (size_t i = 0; i < bench->count; i++)
		instruments[i] =
			hosted_process_instrument(bench->processes[i], scramble(layout + 1));
	return 0;
}

static void free_bench(struct testbed *testbed)
{
	struct bench *bench = (struct bench *)testbed;

	stop_all(bench);
	hosted_builder_free(bench->builder);
	vec_free(&bench->guests);
	buffer_free(&testbed->caveat);
	free(bench);
}

struct testbed *testbed_create(struct harness *harness)
{
	static const struct testbed_ops ops = { verify, load, arrange, free_bench };
	struct bench *bench = xcalloc(1, sizeof(*bench));

	*bench = (struct bench){ { &ops, scene_of(harness) ? "captured calls" : "linked programs" },
				 harness,
				 .builder =
					 hosted_builder_create(harness_runner(harness)->workload) };
	return &bench->testbed;
}

void testbed_admit(struct testbed *testbed, struct harness *guest)
{
	vec_push(&((struct bench *)testbed)->guests, guest);
}
