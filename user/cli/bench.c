// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/bench.h"

#include "cli/commands.h"
#include "cli/measuring.h"
#include "report/bench.h"

#define DEFAULT_TIMEOUT 1.0

static int check_usage(const struct bench_options *options)
{
	if (!options->snippet == !options->instruction)
		return fail(EUSAGE, "give either a snippet, in quotes, or --instruction");
	if (options->instruction && options->init)
		return fail(EUSAGE,
			    "--instruction chooses its own registers, so it cannot go with --init; "
			    "for other values, write a snippet");
	return 0;
}

static int run(struct invocation *invocation)
{
	struct bench_options options = {
		invocation->operands.count ? invocation->operands.at[0] : NULL,
		option_text(invocation, "init"),
		option_text(invocation, "instruction"),
		measuring_harness_options(invocation, DEFAULT_TIMEOUT),
		invocation->started,
	};
	struct bench_report report = { 0 };
	int err = check_usage(&options);

	err = err ?: measuring_choose_core(invocation, &options.harness);
	err = err ?: bench_job(&options, &report);
	if (!err && option_given(invocation, "json"))
		schema_print(bench_report_schema(), &report);
	else if (!err)
		bench_print(&report);
	schema_free(bench_report_schema(), &report);
	return err;
}

static const struct option_group bench_group = {
	"Options",
	(const struct option_spec[]){
		{ "init", OPTION_TEXT, "ASM",
		  "instructions to run before the copies, not counted" },
		{ "instruction", OPTION_TEXT, "FORM",
		  "in place of a snippet: its latency, throughput and ports" },
		EVENTS_OPTION,
		BACKEND_OPTION,
		CORE_OPTION,
		INTERRUPTS_OPTION,
		{ "timeout", OPTION_DURATION, "TIME", "for one sample (default 1s)" },
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_bench = {
	"bench",
	"SNIPPET | --instruction FORM",
	"Time a few instructions, or find one's latency and throughput",
	"  ordo bench 'imul %rax,%rax'\n"
	"  ordo bench 'mov rax, [rax+8]' --init 'mov [rax+8], rax' --events instructions\n"
	"  ordo bench --instruction 'vpmulld ymm, ymm, ymm'\n",
	0,
	1,
	{ &bench_group },
	run
};
REGISTER_COMMAND(command_bench);
