// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/contest.h"

#include "cli/commands.h"
#include "cli/measuring.h"
#include "report/contest.h"
#include "search/markov.h"

#define PASSES_BUDGET "30s"

static int parse_floats(const char *list, struct tolerance *tolerance)
{
	struct words items = { 0 };
	int err = 0;

	words_split(&items, list, ',');
	for (size_t i = 0; i < items.count && !err; i++) {
		char *colon = strchr(items.at[i], ':');
		enum value_type type = colon ? value_type_parse(colon + 1) : TYPE_UNKNOWN;

		if (type != TYPE_F32 && type != TYPE_F64) {
			err = fail(EUSAGE,
				   "--floats takes items such as out:f32, arg2:f64 or "
				   "heap:f32, not '%s'",
				   items.at[i]);
		} else {
			*colon = 0;
			words_add(type == TYPE_F32 ? &tolerance->floats : &tolerance->doubles,
				  items.at[i]);
		}
	}
	words_free(&items);
	return err;
}

static int parse_tolerance(const struct invocation *invocation, struct tolerance *tolerance)
{
	const char *text = option_text(invocation, "tolerance") ?: "0";
	const char *floats = option_text(invocation, "floats");
	char *end;

	tolerance->relative = strtod(text, &end);
	if (end == text || *end || !(tolerance->relative >= 0 && tolerance->relative < 1))
		return fail(EUSAGE,
			    "--tolerance takes a relative error below 1, such as 1e-6, not '%s'",
			    text);
	return floats ? parse_floats(floats, tolerance) : 0;
}

static int check_usage(const struct invocation *invocation)
{
	bool tunes = option_given(invocation, "tune"), passes = option_given(invocation, "passes");
	const char *folder = option_text(invocation, "output");

	vec_for_each(operand, &invocation->operands)
		if (log_exists(*operand))
			return fail(EUSAGE,
				    "%s is a run, which holds no source to build again; give the "
				    "files, with --add-to %s",
				    *operand, *operand);
	if (folder && option_given(invocation, "add-to"))
		return fail(EUSAGE, "give either -o, for a new run, or --add-to, for an old one");
	if (!tunes && !passes &&
	    (option_given(invocation, "budget") || option_given(invocation, "strategy")))
		return fail(EUSAGE,
			    "--budget and --strategy are for a search; add --tune or --passes");
	if (!passes && option_is(invocation, "strategy", "markov"))
		return fail(EUSAGE, "--strategy markov searches only passes; add --passes");
	if (!tunes && option_is(invocation, "strategy", "mcts"))
		return fail(EUSAGE, "--strategy mcts searches only orders; add --tune");
	if (!folder && (option_given(invocation, "events") || option_given(invocation, "trace")))
		return fail(EUSAGE,
			    "--events and --trace are for the winner's run; name one with -o");
	if (option_given(invocation, "neighbour") || option_given(invocation, "neighbour-core"))
		return fail(EUSAGE,
			    "a contest runs without a neighbour; write its winner with -o RUN, "
			    "and give RUN and --neighbour to 'ordo explore'");
	if (option_given(invocation, "resume"))
		return fail(EUSAGE,
			    "a contest starts afresh, since another contender may win; to tune "
			    "its winner further, use 'ordo tune RUN -o NEW'");
	return tunes ? option_require(invocation, "output") : 0;
}

/* Makes the options with which a run was taken the invocation's defaults. */
static int inherit(struct invocation *invocation, const struct text_map *settings)
{
	static const char *const others[] = { "optimize", "march", "cflags", "cc",
					      "seed",	  "calls", "warmup" };
	int err = invocation_inherit(invocation, settings);

	for (size_t i = 0; i < ARRAY_SIZE(others) && !err; i++)
		if (text_map_get(settings, others[i]))
			err = invocation_default(invocation, others[i],
						 text_map_get(settings, others[i]));
	return err;
}

static const struct strategy *strategy_for_passes(const struct invocation *invocation)
{
	const char *name = option_text(invocation, "strategy") ?: "genetic";

	return equals(name, "markov") ? &strategy_markov
	       : equals(name, "mcts") ? &strategy_genetic
				      : strategy_find(name);
}

static int read_options(struct invocation *invocation, struct contest_options *options)
{
	options->only = option_text(invocation, "only");
	options->tunes = option_given(invocation, "tune");
	if (options->tunes)
		tuning_set_defaults(invocation);
	if (option_given(invocation, "passes")) {
		options->passes = strategy_for_passes(invocation);
		invocation_default(invocation, "budget", PASSES_BUDGET);
	}
	vec_for_each(setting, &invocation->settings)
		if (equals(setting->spec->name, "with"))
			words_add(&options->own, setting->value);
	return parse_tolerance(invocation, &options->tolerance)
		       ?: tuning_read_options(invocation, &options->tune);
}

/* The ranking is printed even if storing it failed. */
static int print_result(const struct invocation *invocation, const struct contest_record *record,
			int err)
{
	const char *tuned =
		!err && option_given(invocation, "tune") ? option_text(invocation, "output") : NULL;
	int printing =
		option_given(invocation, "json")
			? contest_print_json(record, tuned, seconds_now() - invocation->started)
			: contest_print(record, tuned);

	return err ?: printing;
}

static int run(struct invocation *invocation)
{
	struct contest_options options = { 0 };
	struct contest_record record = { 0 };
	struct session_options session;
	struct run *old = NULL;
	int err = check_usage(invocation);

	if (!err && option_given(invocation, "add-to"))
		err = run_open(option_text(invocation, "add-to"), &old)
			      ?: inherit(invocation, &old->header.settings);
	options.old = old;
	err = err ?: read_options(invocation, &options);
	err = err ?: measuring_read_options(invocation, &session);
	err = err ?: contest_job(&session, &options, &record);
	if (record.contenders.count)
		err = print_result(invocation, &record, err);
	schema_free(contest_record_schema(), &record);
	tolerance_free(&options.tolerance);
	words_free(&options.own);
	run_free(old);
	return err;
}

/* This --strategy comes before tune's, and so is the one that is parsed. */
static const struct option_group contest_group = {
	"The contest",
	(const struct option_spec[]){
		{ "with", OPTION_TEXT, "BUILD",
		  "a contender of your own: '[COMPILER] [FLAGS] [FILE]'; may be repeated" },
		{ "only", OPTION_TEXT, "LIST",
		  "of the built-in contenders, those with these words in their names, or none" },
		{ "tolerance", OPTION_TEXT, "ERROR",
		  "relative, for floating-point results (default: identical bits)" },
		{ "floats", OPTION_TEXT, "LIST",
		  "further memory that the tolerance is for: 'out:f32,arg2:f64,heap:f32'" },
		{ "add-to", OPTION_TEXT, "RUN", "place the contenders among that run's schedules" },
		{ "tune", OPTION_FLAG, NULL, "go on to tune the winner; needs -o" },
		{ "passes", OPTION_FLAG, NULL,
		  "search for an LLVM pipeline, and enter it (default budget " PASSES_BUDGET ")" },
		{ "strategy", OPTION_CHOICE, STRATEGY_NAMES "|markov",
		  "for passes: genetic (default), markov, random or anneal" },
		{ 0 } }
};

static const struct command command_contest = {
	"contest",
	"FILE... [--with BUILD] [--passes] [--tune -o RUN]",
	"Build a kernel with every installed toolchain, verify each build, and rank them",
	"  ordo contest gemm.c --with gemm-fma.c\n"
	"  ordo contest kernel.c --with 'gcc -O3 -ffast-math' --tolerance 1e-6 --tune -o run\n"
	"  ordo contest kernel.c --passes --strategy markov --budget 2m\n",
	1,
	ANY_NUMBER,
	{ &contest_group, &tune_group, &measure_group, &function_group, &model_group,
	  &compile_group },
	run
};
REGISTER_COMMAND(command_contest);
