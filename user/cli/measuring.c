// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/measuring.h"

#include <time.h>

#include "base/host.h"
#include "base/process.h"
#include "exec/neighbour.h"
#include "report/space.h"
#include "report/terminal.h"
#include "trace/blame.h"
#include "target/target.h"

#define DEFAULT_TIMEOUT 5.0
#define MOST_CALLS 1000000000

const struct option_group measure_group = {
	"Measuring",
	(const struct option_spec[]){
		{ "backend", OPTION_CHOICE, "auto|kmod|perf|tsc",
		  "auto takes the quietest that works" },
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
		{ "events", OPTION_TEXT, "LIST",
		  "count these too: cycles, instructions, ports, frontend-stalls, ..." },
		{ "trace", OPTION_FLAG, NULL, "find out with BPF what interrupted each sample" },
		{ "neighbour", OPTION_TEXT, "KERNEL",
		  "run this file's compute on the SMT sibling meanwhile" },
		{ "neighbour-core", OPTION_NUMBER, "N", "run it on this CPU instead", 0, 8191 },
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
		.events = option_text(invocation, "events"),
		.observer = option_given(invocation, "trace") ? &blame_observer : NULL,
	};
	if (option_given(invocation, "interrupts"))
		options->backend_options.interrupts = option_is(invocation, "interrupts", "masked")
							      ? INTERRUPTS_MASKED
							      : INTERRUPTS_ABORT;
	return host_choose_core((s64)option_number(invocation, "core", -1),
				&options->backend_options.core);
}

static int choose_neighbours_core(const struct invocation *invocation, int measured, int *core)
{
	int sibling = host_sibling(measured);

	*core = (int)option_number(invocation, "neighbour-core", sibling);
	if (option_number(invocation, "jobs", 1) != 1)
		return fail(EUSAGE,
			    "--neighbour competes with one core, so it cannot go with --jobs");
	if (*core < 0)
		return fail(
			ENODEV,
			"core %d has no SMT sibling online; turn SMT on, or name another CPU with --neighbour-core",
			measured);
	if (*core == measured)
		return fail(
			EUSAGE,
			"the neighbour cannot run on core %d, which is the measured one; give --core and --neighbour-core different CPUs",
			measured);
	if (*core != sibling)
		notice("Linux does not know CPU %d as a sibling of core %d, so the neighbour may share only outer caches and memory",
		       *core, measured);
	return 0;
}

static int load_competitor(const struct invocation *invocation, struct competitor *competitor)
{
	struct compile_options options = input_compile_options(invocation);
	struct workload_options workload = { "compute",
					     .seed = option_number(invocation, "seed", 1) };
	const struct object *owner;
	struct object *object;
	u32 symbol;
	int err = compile_file(option_text(invocation, "neighbour"), &options, &object);

	if (err)
		return err;
	vec_push(&competitor->program.objects, object);
	if (!program_has_function(&competitor->program, workload.entry))
		return fail(
			ENOENT,
			"the neighbour %s must define 'compute', without arguments, and may define 'prepare'",
			object->name);
	err = program_find_function(&competitor->program, workload.entry, &owner, &symbol);
	err = err ?: isa.lift(owner, symbol, TYPE_UNKNOWN, &competitor->function);
	return err
		       ?: workload_init(&competitor->workload, &competitor->program,
					competitor->function, &workload);
}

static int start_competitor(const struct invocation *invocation, struct measuring *measuring)
{
	struct backend_options options = measuring->study.options.backend_options;
	struct competitor *competitor = &measuring->competitor;
	int err;

	if (!option_given(invocation, "neighbour"))
		return option_given(invocation, "neighbour-core")
			       ? option_require(invocation, "neighbour")
			       : 0;
	err = choose_neighbours_core(invocation, options.core, &options.core);
	err = err ?: load_competitor(invocation, competitor);
	err = err ?: neighbour_start(&competitor->workload, &options, &competitor->neighbour);
	measuring->study.options.neighbour = competitor->neighbour;
	return err;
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
	err = err
		      ?: workload_init(&measuring->workload, &input->program, input->space->input,
				       &options);
	return err ?: start_competitor(invocation, measuring);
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
	neighbour_stop(measuring->competitor.neighbour);
	workload_free(&measuring->competitor.workload);
	function_free(measuring->competitor.function);
	program_free(&measuring->competitor.program);
	workload_free(&measuring->workload);
	input_free(&measuring->input);
}

int measuring_print_run(const struct invocation *invocation, const char *folder)
{
	return terminal_print_run(folder, option_given(invocation, "json"));
}
