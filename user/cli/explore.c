// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/explore.h"

#include "base/host.h"
#include "base/process.h"
#include "cli/commands.h"
#include "cli/resuming.h"
#include "cli/second_baseline.h"
#include "run/compatibility.h"

/* Shards of a stored run take samples of its size, and put the baseline where it did. */
static void follow_pattern(struct study *study, const struct run *pattern)
{
	struct host here = host_read(study->options.backend_options.core);
	const json_t *calibration = run_record(pattern, "calibration");
	struct buffer why = { 0 };

	if (!run_compatibility_check_cpu(&pattern->header.host, &here, &why)) {
		notice("this shard calibrates itself, since %s comes from elsewhere: %s",
		       pattern->folder, buffer_text(&why));
	} else if (!study->options.calls) {
		study->options.calls = json_get_integer(calibration, "calls");
		if (study->options.warmup < 0)
			study->options.warmup = json_get_integer(calibration, "warmup");
		study->pattern = pattern;
	}
	buffer_free(&why);
	schema_free(host_schema(), &here);
}

static int explore_selection(const struct invocation *invocation, struct measuring *measuring,
			     const struct selection *selection)
{
	struct explore_options options = { option_number(invocation, "samples", 0) };
	struct study *study = &measuring->study;
	bool has_second_baseline;
	struct cores cores;
	int err = explore_check_size(selection);

	err = err
		      ?: cores_choose(study->options.backend_options.core,
				      option_number(invocation, "jobs", 1), &cores);
	if (!err && measuring->input.run && option_given(invocation, "shard"))
		follow_pattern(study, measuring->input.run);
	err = err ?: resuming_open(invocation, measuring, &options.previous);
	if (err)
		return err;
	if (!selection->count)
		notice("shard %s is empty, as there are fewer schedules than shards; it still merges",
		       option_text(invocation, "shard"));
	options.cores = cores.count > 1 ? &cores : NULL;
	has_second_baseline =
		options.previous && run_record(options.previous, PHASE_SECOND_BASELINE);
	err = explore_with(study, selection, &options);
	if (err || has_second_baseline || !selection->count)
		return err;
	return second_baseline_measure(invocation, measuring, options.samples);
}

static int explore_input(const struct invocation *invocation, struct measuring *measuring)
{
	struct selection_options options = input_selection_options(invocation);
	struct selection selection;
	int err;

	selection_init(&selection, measuring->input.space, &options);
	err = explore_selection(invocation, measuring, &selection);
	selection_free(&selection);
	return study_close(&measuring->study, err, !stop_requested());
}

static int run(struct invocation *invocation)
{
	const char *folder = option_text(invocation, "output");
	struct measuring measuring;
	int err = option_require(invocation, "output");

	if (err)
		return err;
	err = measuring_load(invocation, &measuring);
	err = err ?: explore_input(invocation, &measuring);
	measuring_free(&measuring);
	err = err ?: measuring_print_run(invocation, folder);
	if (!err && stop_requested())
		return fail(EINTR,
			    "stopped early; %s holds every sample taken, and --resume goes on",
			    folder);
	return err;
}

static const struct option_group explore_group = {
	"The run",
	(const struct option_spec[]){
		RUN_OPTION,
		FORCE_OPTION,
		RESUME_OPTION,
		SAMPLE_OPTION,
		LIMIT_OPTION,
		SHARD_OPTION,
		{ "jobs", OPTION_NUMBER, "N", "measure on N physical cores at once (default 1)", 1,
		  CPU_SETSIZE, 'j' },
		{ "samples", OPTION_NUMBER, "N",
		  "of each schedule (default 8 to 200, by their number)", 1, EXPLORE_MAX_SAMPLES },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_explore = {
	"explore",
	"FILE... -o RUN [--sample N] [--shard K/N] [--resume]",
	"Verify and measure every schedule",
	"  ordo explore kernel.c -o run\n"
	"  ordo explore dot.c --function dot --args 'f32:256,f32:256,256' --sample 5000 -o run\n"
	"  ordo explore kernel.c --jobs 4 -o run --resume\n"
	"  ordo explore kernel.o --shard 2/8 -o shard-2\n",
	1,
	ANY_NUMBER,
	{ &explore_group, &measure_group, &function_group, &model_group, &compile_group },
	run
};
REGISTER_COMMAND(command_explore);
