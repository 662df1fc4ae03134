// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/emit.h"

#include "analyze/matching.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "driver/emit_dispatch.h"
#include "emit/emit.h"
#include "report/rebuilt.h"

#define PARETO "pareto"

/* Leaves the run that holds the choice as the only operand. */
static int parse_pareto(const char *suffix, struct words *runs, struct schedule_choice *choice)
{
	struct words chosen = { 0 };
	u64 place = 0;
	size_t run;
	int err;

	if (runs->count < 2 || runs->count > MOST_RUNS ||
	    (*suffix && (*suffix != ':' || !parse_unsigned(suffix + 1, &place))))
		return fail(
			EUSAGE,
			"give two or more runs, up to %d, and --schedule pareto or pareto:N as 'ordo "
			"compare' lists them",
			MOST_RUNS);
	err = emit_choose_from_front(runs, place, choice, &run);
	if (err)
		return err;
	words_add(&chosen, runs->at[run]);
	words_free(runs);
	*runs = chosen;
	return 0;
}

static int parse_choice(struct invocation *invocation, struct schedule_choice *choice)
{
	const char *which = option_text(invocation, "schedule") ?: "best";

	if (starts_with(which, PARETO))
		return parse_pareto(which + strlen(PARETO), &invocation->operands, choice);
	if (equals(which, "best"))
		*choice = (struct schedule_choice){ CHOICE_BEST };
	else if (equals(which, "baseline"))
		*choice = (struct schedule_choice){ CHOICE_BASELINE };
	else if (equals(which, "random"))
		*choice = (struct schedule_choice){ CHOICE_RANDOM,
						    .seed = option_number(invocation, "seed", 1) };
	else if (*which && !which[strspn(which, "0123456789")])
		*choice = (struct schedule_choice){ CHOICE_RANK, xstrdup(which) };
	else
		return fail(EUSAGE,
			    "--schedule takes best, baseline, random, pareto or a rank, not '%s'",
			    which);
	return 0;
}

static int emit_candidates(struct invocation *invocation, const struct schedule_choice *choice,
			   const char *path)
{
	struct input_options options = { 0 };
	struct rebuilt_unit unit = { 0 };
	int err = input_read_options(invocation, &options);

	if (!err && (choice->kind != CHOICE_RANDOM || options.run || options.files->count != 1 ||
		     options.model.blocks || options.model.no_rename))
		err = fail(EUSAGE,
			   "--moves all rebuilds whole functions of one file at random; give "
			   "--schedule random, and no run, --block or --no-rename");
	if (!option_given(invocation, "function") && !option_given(invocation, "entry"))
		options.function = NULL;
	err = err ?: emit_rebuilt(&options, choice->seed, path, &unit);
	if (!err && option_given(invocation, "json"))
		rebuilt_print_json(&unit);
	else if (!err)
		rebuilt_print_text(&unit);
	rebuilt_unit_free(&unit);
	run_free(options.run);
	return err;
}

static int emit_order(struct invocation *invocation, const struct schedule_choice *choice,
		      const char *path)
{
	struct input input;
	int err;

	if (option_given(invocation, "json"))
		return fail(EUSAGE, "only --moves all has a result to print; leave out --json");
	err = input_load(invocation, &input);
	if (!err && choice->kind == CHOICE_BEST && !input.run)
		err = fail(
			EUSAGE,
			"only a run has a best schedule; give the folder of 'ordo tune' or 'ordo "
			"explore', or --schedule baseline, random or a rank");
	err = err ?: emit_schedule(&input, choice, path);
	input_free(&input);
	return err;
}

static int emit_for_models(const struct invocation *invocation, const char *path)
{
	vec_for_each(setting, &invocation->settings) {
		const char *name = setting->spec->name;

		if (!equals(name, "dispatch") && !equals(name, "output") &&
		    !(equals(name, "schedule") && equals(setting->value, "best")))
			return fail(EUSAGE,
				    "--dispatch takes each run's winner as it is; leave out --%s",
				    name);
	}
	if (invocation->operands.count > MOST_RUNS)
		return fail(EUSAGE, "--dispatch takes up to %d runs", MOST_RUNS);
	return emit_dispatch(&invocation->operands, path);
}

static int emit(struct invocation *invocation)
{
	const char *path = option_text(invocation, "output");
	struct schedule_choice choice = { 0 };
	int err = option_require(invocation, "output");

	if (!err && !emit_knows_suffix(path))
		err = fail(EUSAGE, "-o must end in .s or .o, unlike '%s'", path);
	if (option_given(invocation, "dispatch"))
		return err ?: emit_for_models(invocation, path);
	err = err ?: parse_choice(invocation, &choice);
	if (option_is(invocation, "moves", "all"))
		err = err ?: emit_candidates(invocation, &choice, path);
	else
		err = err ?: emit_order(invocation, &choice, path);
	free(choice.rank);
	return err;
}

static const struct option_group emit_group = {
	"Output",
	(const struct option_spec[]){
		{ "output", OPTION_TEXT, "FILE", "the file to write, ending in .s or .o",
		  .letter = 'o' },
		{ "schedule", OPTION_TEXT, "WHICH",
		  "best (default), baseline, random, a rank, or pareto[:N] of several runs" },
		{ "moves", OPTION_CHOICE, "order|all",
		  "what is random: the order (default), or all code of each function" },
		{ "dispatch", OPTION_FLAG, NULL,
		  "give each run's CPU model its winner, and others the compiler's code" },
		SEED_OPTION,
		JSON_OPTION,
		{ 0 } }
};

static const struct command command_emit = {
	"emit",
	"RUN|FILE... --schedule WHICH -o OUT.s|OUT.o",
	"Write the function's translation unit with one schedule in it",
	"  ordo emit run --schedule best -o kernel.o\n"
	"  ordo emit zen3 skylake --schedule pareto -o kernel.o\n"
	"  ordo emit zen3 skylake --dispatch -o kernel.o\n"
	"  ordo emit kernel.c --block all --schedule random --seed 3 -o kernel.s\n"
	"  ordo emit unit.o --schedule random --moves all -o rebuilt.o\n",
	1,
	ANY_NUMBER,
	{ &emit_group, &function_group, &model_group, &compile_group },
	emit
};
REGISTER_COMMAND(command_emit);
