// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/contest.h"

#include <math.h>
#include <stdio.h>

#include "base/process.h"
#include "cli/commands.h"
#include "cli/contest_run.h"
#include "cli/tuning.h"
#include "search/contest_roster.h"
#include "search/markov.h"

#define PASSES_BUDGET "30s"
/* However long building and ranking take, each search gets this share of the budget. */
#define LEAST_SHARE 0.3
#define RANKING_SECONDS_EACH 0.2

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
	const char *returns = option_text(invocation, "returns");

	vec_for_each(operand, &invocation->operands)
		if (log_exists(*operand))
			return fail(EUSAGE,
				    "%s is a run, which holds no source to build again; give the "
				    "files, with --add-to %s",
				    *operand, *operand);
	if (folder && option_given(invocation, "add-to"))
		return fail(EUSAGE, "give either -o, for a new run, or --add-to, for an old one");
	if (returns && !value_type_parse(returns))
		return fail(EUSAGE, "--returns takes a type such as void, i64 or f32, not '%s'",
			    returns);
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
	if ((tunes || folder) && option_require(invocation, "output"))
		return -EUSAGE;
	return folder ? log_check_new(folder, option_given(invocation, "force")) : 0;
}

static int open_contest(const struct invocation *invocation, struct contest *contest)
{
	const char *entry = option_text(invocation, "entry");
	int err = parse_tolerance(invocation, &contest->tolerance);

	contest->files = &invocation->operands;
	contest->function = option_text(invocation, "function") ?: entry ?: "compute";
	contest->compile = input_compile_options(invocation);
	contest->workload = measuring_workload_options(invocation, entry ?: contest->function);
	contest->random.state = option_number(invocation, "seed", 1);
	err = err ?: measuring_harness_options(invocation, &contest->options);
	contest->options.events = NULL;
	contest->options.observer = NULL;
	return err ?: contest_open(contest);
}

/* The end of a search that leaves `reserve` seconds, and then takes a share of the rest. */
static double search_deadline(const struct invocation *invocation, double reserve, double share)
{
	double end = tuning_deadline(invocation), now = seconds_now();

	return now + fmax(share * (end - reserve - now), LEAST_SHARE * (end - invocation->started));
}

static int enter_best_pipeline(const struct invocation *invocation, struct contest *contest,
			       struct passes_result *passes)
{
	const char *name = option_text(invocation, "strategy") ?: "genetic";
	const struct strategy *strategy = equals(name, "markov") ? &strategy_markov
					  : equals(name, "mcts") ? &strategy_genetic
								 : strategy_find(name);
	double ranking = RANKING_SECONDS_EACH * (double)(contest->contenders.count + 1);
	int err;

	stop_catch_signals();
	err = passes_search(
		contest, strategy,
		search_deadline(invocation, ranking, option_given(invocation, "tune") ? 0.5 : 1),
		passes);
	if (!err)
		contest_enter(contest,
			      &(struct recipe){ "searched passes", .passes = passes->pipeline });
	return err;
}

static int hold_contest(const struct invocation *invocation, const struct run *old,
			struct contest *contest, struct passes_result *passes)
{
	struct roster roster = { 0 };
	int err = 0;

	vec_for_each(setting, &invocation->settings)
		if (!err && equals(setting->spec->name, "with"))
			err = roster_add_own(&roster, setting->value);
	err = err ?: open_contest(invocation, contest);
	if (!err && old)
		err = contest_run_check(invocation, contest, old);
	err = err ?: roster_add_installed(&roster, contest, option_text(invocation, "only"));
	if (!err && passes && contest_has_source(contest))
		err = roster_add_own(&roster, "clang -O3");
	if (!err)
		roster_enter(&roster, contest);
	roster_free(&roster);
	if (!err && passes)
		err = enter_best_pipeline(invocation, contest, passes);
	return err ?: contest_rank(contest);
}

static int store(struct invocation *invocation, const struct contest *contest, json_t *record)
{
	const char *folder = option_text(invocation, "output");
	const char *old = option_text(invocation, "add-to");
	struct contender *winner = contest_winner(contest);
	int err;

	if (!folder)
		return old ? contest_run_add(old, record, contest->contenders.at[0]->cost.mean) : 0;
	err = contest_run_create(invocation, winner, contest, search_deadline(invocation, 0, 1));
	return err ?: contest_run_add(folder, record, winner->cost.mean);
}

static int add_tuning_summary(const char *folder, json_t *record)
{
	struct ranking ranking = { 0 };
	struct run *run;
	int err = run_open(folder, &run);

	err = err ?: ranking_of(run, &ranking);
	if (!err) {
		struct summary summary = summary_of(run, &ranking);

		json_object_update_new(record, schema_encode(summary_schema(), &summary));
	}
	ranking_free(&ranking);
	run_free(run);
	return err;
}

/* The ranking is printed even if storing it failed. */
static int print_result(const struct invocation *invocation, json_t *record, int err)
{
	const char *tuned =
		!err && option_given(invocation, "tune") ? option_text(invocation, "output") : NULL;

	if (option_given(invocation, "json")) {
		json_object_set_new(record, "seconds",
				    json_real(seconds_now() - invocation->started));
		err = tuned ? add_tuning_summary(tuned, record) : err;
		json_print(record);
		return err;
	}
	contest_print(record);
	if (!tuned)
		return err;
	printf("\nTuning goes on from %s, which is the baseline below.\n\n",
	       json_get_text(record, "winner"));
	return measuring_print_run(invocation, tuned);
}

static int run(struct invocation *invocation)
{
	struct passes_result found = { 0 };
	struct passes_result *passes = option_given(invocation, "passes") ? &found : NULL;
	struct contest contest = { 0 };
	struct run *old = NULL;
	int err = check_usage(invocation);

	if (!err && option_given(invocation, "add-to"))
		err = run_open(option_text(invocation, "add-to"), &old)
			      ?: contest_run_inherit(invocation, old);
	if (option_given(invocation, "tune"))
		tuning_set_defaults(invocation);
	if (passes)
		invocation_default(invocation, "budget", PASSES_BUDGET);
	err = err ?: hold_contest(invocation, old, &contest, passes);
	if (!err) {
		json_t *record = contest_to_json(&contest, passes);

		err = print_result(invocation, record, store(invocation, &contest, record));
		json_decref(record);
	}
	free(found.pipeline);
	contest_free(&contest);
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
