// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/measuring.h"
#include "cli/recorded.h"
#include "report/tuning.h"

#define DEFAULT_BUDGET 10.0

static int read_moves(const struct invocation *invocation, struct tune_options *options)
{
	const struct {
		const char *name;
		bool *is_chosen;
	} kinds[] = { { "order", &options->orders },	   { "pipeline", &options->pipelines },
		      { "peephole", &options->peepholes }, { "synthesis", &options->synthesises },
		      { "loop", &options->loops },	   { "branch", &options->branches } };
	struct words moves = { 0 };
	int err = 0;

	words_split(&moves, option_text(invocation, "moves") ?: "order", ',');
	vec_for_each(move, &moves) {
		bool is_known = false;

		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			if (equals(*move, "all") || equals(*move, kinds[i].name))
				is_known = *kinds[i].is_chosen = true;
		if (!err && !is_known)
			err = fail(
				EUSAGE,
				"--moves takes all, or a list of order, pipeline, peephole, synthesis, "
				"loop and branch, not '%s'",
				*move);
	}
	options->pads = option_given(invocation, "pad");
	words_free(&moves);
	return err;
}

void tuning_set_defaults(struct invocation *invocation)
{
	if (!option_given(invocation, "no-commute"))
		invocation_default(invocation, "commute", "");
}

int tuning_read_options(const struct invocation *invocation, struct tune_options *options)
{
	const char *strategy = option_text(invocation, "strategy");

	*options = (struct tune_options){
		invocation->started + option_seconds(invocation, "budget", DEFAULT_BUDGET),
		strategy ? strategy_find(strategy) : NULL, !option_given(invocation, "no-rename")
	};
	return read_moves(invocation, options);
}

static int run(struct invocation *invocation)
{
	struct session_options session;
	struct recorded_operand recorded;
	struct tune_options options;
	int err = option_require(invocation, "output");

	tuning_set_defaults(invocation);
	err = err ?: measuring_read_options(invocation, &session);
	if (err)
		return err;
	err = tuning_read_options(invocation, &options);
	if (err) {
		run_free(session.input.run);
		return err;
	}
	err = recorded_operand_open(invocation, &session, &recorded)
		      ?: tune_job(&session, NULL, options);
	recorded_operand_close(&recorded);
	return err
		       ?: tuning_print(option_text(invocation, "output"),
				       option_given(invocation, "json"));
}

const struct option_group tune_group = {
	"The search",
	(const struct option_spec[]){
		RUN_OPTION,
		FORCE_OPTION,
		RESUME_OPTION,
		{ "budget", OPTION_DURATION, "TIME", "for the whole command (default 10s)" },
		{ "strategy", OPTION_CHOICE, STRATEGY_NAMES,
		  "default: race a small space, and anneal a large one" },
		{ "moves", OPTION_TEXT, "LIST",
		  "order (default), pipeline, peephole, synthesis, loop, branch, or all" },
		{ "pad", OPTION_FLAG, NULL,
		  "hold the layout still with no-ops when a peephole rule applies" },
		{ "no-commute", OPTION_FLAG, NULL, "keep the order of commutative operands" },
		COMPILE_COMMANDS_OPTION,
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_tune = {
	"tune",
	"FILE... -o RUN [--budget 10s] [--strategy NAME]",
	"Find the fastest schedule, and write RUN/best.s and RUN/best.o",
	"  ordo tune kernel.c -o run\n"
	"  ordo tune mul.c --function fe_mul --args 'zero:40,buf:40,buf:40' --mode latency --budget 1m -o run\n"
	"  ordo tune app.rec --function checksum --moves all -o run\n",
	1,
	ANY_NUMBER,
	{ &tune_group, &measure_group, &function_group, &model_group, &compile_group },
	run
};
REGISTER_COMMAND(command_tune);
