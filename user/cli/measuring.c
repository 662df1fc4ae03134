// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/measuring.h"

#include "base/host.h"

#define DEFAULT_TIMEOUT 5.0
#define MOST_CALLS 1000000000

const struct option_group measure_group = {
	"Measuring",
	(const struct option_spec[]){
		BACKEND_OPTION,
		CORE_OPTION,
		INTERRUPTS_OPTION,
		{ "calls", OPTION_NUMBER, "N", "calls in each sample (default: about 20 us)", 1,
		  MOST_CALLS },
		{ "warmup", OPTION_NUMBER, "N", "calls before each sample (default: a fifth)", 0,
		  MOST_CALLS },
		{ "timeout", OPTION_DURATION, "TIME",
		  "for one sample (default 5s); prepare gets four times that" },
		EVENTS_OPTION,
		{ "trace", OPTION_FLAG, NULL, "find out with BPF what interrupted each sample" },
		{ "neighbour", OPTION_TEXT, "KERNEL",
		  "run this file's compute on the SMT sibling meanwhile" },
		{ "neighbour-core", OPTION_NUMBER, "N", "run it on this CPU instead", 0, 8191 },
		SEED_OPTION,
		{ 0 } }
};

struct harness_options measuring_harness_options(const struct invocation *invocation,
						 double timeout)
{
	struct harness_options options = {
		.backend = option_is(invocation, "backend", "auto")
				   ? NULL
				   : option_text(invocation, "backend"),
		.backend_options.timeout = option_seconds(invocation, "timeout", timeout),
		.size = { option_number(invocation, "calls", 0),
			  (s64)option_number(invocation, "warmup", -1) },
		.events = option_text(invocation, "events"),
	};

	if (option_given(invocation, "interrupts"))
		options.backend_options.interrupts = option_is(invocation, "interrupts", "masked")
							     ? INTERRUPTS_MASKED
							     : INTERRUPTS_ABORT;
	return options;
}

int measuring_choose_core(const struct invocation *invocation, struct harness_options *options)
{
	return host_choose_core((s64)option_number(invocation, "core", -1),
				&options->backend_options.core);
}

static int check_usage(const struct invocation *invocation)
{
	if (option_given(invocation, "resume") && option_given(invocation, "force"))
		return fail(EUSAGE, "give either --resume, to go on, or --force, to start again");
	if (option_given(invocation, "inputs") && option_is(invocation, "data", "fixed"))
		return fail(EUSAGE,
			    "--data fixed repeats one input, so it cannot go with --inputs; "
			    "give that one as --args file:PATH");
	if (option_given(invocation, "neighbour") && option_number(invocation, "jobs", 1) != 1)
		return fail(EUSAGE,
			    "--neighbour competes with one core, so it cannot go with --jobs");
	return option_given(invocation, "neighbour-core") ? option_require(invocation, "neighbour")
							  : 0;
}

int measuring_read_options(struct invocation *invocation, struct session_options *options)
{
	struct input_options input;
	int err = input_read_options(invocation, &input);

	if (err)
		return err;
	*options = (struct session_options){
		.input = input,
		.workload = { input.entry, option_text(invocation, "prepare"),
			      option_text(invocation, "args"), input.returns,
			      option_is(invocation, "mode", "latency"),
			      option_number(invocation, "seed", 1),
			      option_text(invocation, "inputs") },
		.harness = measuring_harness_options(invocation, DEFAULT_TIMEOUT),
		.data = option_is(invocation, "data", "fixed")	 ? DATA_FIXED
			: option_is(invocation, "data", "fresh") ? DATA_FRESH
								 : DATA_AUTO,
		.neighbour = { option_text(invocation, "neighbour"),
			       (s64)option_number(invocation, "neighbour-core", -1) },
		.traces = option_given(invocation, "trace"),
		.folder = option_text(invocation, "output"),
		.replaces = option_given(invocation, "force"),
		.resumes = option_given(invocation, "resume"),
		.started = invocation->started,
		.version = ORDO_VERSION,
		.command = invocation->command->name,
		.settings = invocation_settings(invocation),
	};
	err = check_usage(invocation) ?: measuring_choose_core(invocation, &options->harness);
	if (err)
		run_free(input.run);
	return err;
}
