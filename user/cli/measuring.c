// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/measuring.h"

#include <time.h>

#include "base/process.h"
#include "measure/host.h"
#include "report/space.h"
#include "report/terminal.h"

#define DEFAULT_TIMEOUT 5.0
#define MOST_CALLS 1000000000

const struct option_group measure_group = {
	"Measuring",
	(const struct option_spec[]){
		{ "backend", OPTION_CHOICE, "auto|kmod|tsc", "auto takes the quietest that works" },
		{ "core", OPTION_NUMBER, "N", "the CPU to measure on (default: a free one)", 0,
		  8191 },
		{ "interrupts", OPTION_CHOICE, "masked|abort",
		  "how the module keeps them out of samples" },
		{ "calls", OPTION_NUMBER, "N", "calls in each sample (default: about 20 us)", 1,
		  MOST_CALLS },
		{ "warmup", OPTION_NUMBER, "N", "calls before each sample (default: a fifth)", 0,
		  MOST_CALLS },
		{ "timeout", OPTION_DURATION, "TIME",
		  "for one sample (default 5s); prepare gets four times that" },
		SEED_OPTION,
		{ 0 } }
};

struct workload_options measuring_workload_options(const struct invocation *invocation,
						   const char *entry)
{
	return (struct workload_options){ entry,
					  option_text(invocation, "prepare"),
					  option_text(invocation, "args"),
					  value_type_parse(option_text(invocation, "returns")
								   ?: ""),
					  option_is(invocation, "mode", "latency"),
					  option_number(invocation, "seed", 1) };
}

int measuring_harness_options(const struct invocation *invocation, struct harness_options *options)
{
	*options = (struct harness_options){
		.backend = option_is(invocation, "backend", "auto")
				   ? NULL
				   : option_text(invocation, "backend"),
		.backend_options.timeout = option_seconds(invocation, "timeout", DEFAULT_TIMEOUT),
		.calls = option_number(invocation, "calls", 0),
		.warmup = (s64)option_number(invocation, "warmup", -1),
	};
	if (option_given(invocation, "interrupts"))
		options->backend_options.interrupts = option_is(invocation, "interrupts", "masked")
							      ? INTERRUPTS_MASKED
							      : INTERRUPTS_ABORT;
	return host_choose_core((s64)option_number(invocation, "core", -1),
				&options->backend_options.core);
}

int measuring_load(struct invocation *invocation, struct measuring *measuring)
{
	struct input *input = &measuring->input;
	struct workload_options options;
	int err;

	*measuring = (struct measuring){ 0 };
	err = input_load(invocation, input);
	if (err)
		return err;
	measuring->study = (struct study){ input->space, &measuring->workload,
					   .folder = option_text(invocation, "output"),
					   .started = invocation->started,
					   .random = { option_number(invocation, "seed", 1) } };
	options = measuring_workload_options(invocation, input->entry);
	err = measuring_harness_options(invocation, &measuring->study.options);
	return err
		       ?: workload_init(&measuring->workload, &input->program, input->space->input,
					&options);
}

int measuring_open(const struct invocation *invocation, struct measuring *measuring)
{
	json_t *header = json_pack("{sssssIsosososo}", "version", ORDO_VERSION, "command",
				   invocation->command->name, "started", (json_int_t)time(NULL),
				   "function", json_text(measuring->input.function), "entry",
				   json_text(measuring->input.entry), "settings",
				   invocation_settings(invocation), "host",
				   host_describe(measuring->study.options.backend_options.core));
	int err = study_open(&measuring->study, header, space_to_json(measuring->input.space, NULL),
			     option_given(invocation, "force"));

	stop_catch_signals();
	return err;
}

void measuring_free(struct measuring *measuring)
{
	workload_free(&measuring->workload);
	input_free(&measuring->input);
}

int measuring_print_run(const struct invocation *invocation, const char *folder)
{
	struct ranking ranking = { 0 };
	struct run *run;
	int err = run_open(folder, &run);

	err = err ?: ranking_of(run, &ranking);
	if (!err) {
		json_t *summary = summary_of(run, &ranking);

		if (option_given(invocation, "json"))
			json_print(summary);
		else
			terminal_print_summary(run, &ranking, summary);
		json_decref(summary);
	}
	ranking_free(&ranking);
	run_free(run);
	return err;
}
