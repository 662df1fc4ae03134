// SPDX-License-Identifier: GPL-2.0-or-later
#include "emit/emit.h"

#include "analyze/summary.h"
#include "cli/commands.h"
#include "cli/compare.h"
#include "cli/input.h"
#include "object/elf.h"
#include "emit/splice.h"
#include "target/x86/layout.h"

#define PARETO "pareto"

struct emission {
	const struct invocation *invocation;
	char *which; /* as for --schedule */
	struct input input;
	struct object *object;
	struct buffer note;
};

/* Without a run, nothing was measured, so the code stays where the compiler put it. */
static void choose_baseline(struct emission *emission)
{
	const struct space *space = emission->input.space;
	const json_t *measured =
		emission->input.run ? run_record(emission->input.run, "baseline") : NULL;
	u32 natural = (space->input->start + space->input->blocks.at[space->hot_block].origin) %
		      CACHE_LINE;

	emission->object = emit_place(space->input, space->hot_block,
				      measured ? json_get_integer(measured, "placement") : natural);
	buffer_printf(&emission->note, "the input's own order");
}

/* A run's ranks mean what they meant when it was taken. */
static int check_against_run(const struct emission *emission, const char *rank, const u16 *schedule)
{
	const struct run *run = emission->input.run;
	u8 hash[HASH_BYTES];

	space_hash(emission->input.space, schedule, hash);
	for (u32 i = 0; run && i < run->schedules.count; i++)
		if (equals(run_rank(run, i), rank) &&
		    memcmp(run_hash(run, i), hash, sizeof(hash)) != 0)
			return fail(
				ESTALE,
				"rank %s here is not the code that %s measured; leave out the options that "
				"change the model, or explore again",
				rank, run->folder);
	return 0;
}

static int choose_rank(struct emission *emission, const mpz_t rank)
{
	struct space *space = emission->input.space;
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	struct function *function = NULL;
	struct buffer text = { 0 }, count = { 0 };
	int err = 0;

	count_print(rank, &text);
	count_describe(space->count, space->exact, &count);
	if (!space_unrank(space, rank, schedule))
		err = fail(ERANGE, "'%s' has no rank %s; its %s schedules count from 0",
			   space->input->name, buffer_text(&text), buffer_text(&count));
	err = err ?: check_against_run(emission, buffer_text(&text), schedule);
	err = err ?: space_realize(space, schedule, &function);
	if (!err)
		emission->object = emit_place(function, space->hot_block, 0);
	buffer_printf(&emission->note, "schedule %s", buffer_text(&text));
	function_free(function);
	buffer_free(&text);
	buffer_free(&count);
	free(schedule);
	return err;
}

static int choose_best(struct emission *emission)
{
	struct run *run = emission->input.run;
	bool improved;

	if (!run)
		return fail(
			EUSAGE,
			"only a run has a best schedule; give the folder of 'ordo tune' or 'ordo "
			"explore', or --schedule baseline, random or a rank");
	if (!run->winner.size)
		return fail(
			ENOENT,
			"%s ended before its best schedule was confirmed; finish it, or give a rank",
			run->folder);
	improved = json_is_true(json_object_get(run_record(run, "verdict"), "improved"));
	if (!improved)
		notice("no schedule was clearly faster than the baseline, so this is the baseline");
	buffer_printf(&emission->note,
		      improved ? "the fastest schedule found" : "the input's own order");
	return elf_read(run->folder, &run->winner, &emission->object);
}

/* A tuned winner that is none of the enumerated schedules has the number after theirs. */
static bool names_winner(const struct run *run, const char *which)
{
	const json_t *verdict = run ? run_record(run, "verdict") : NULL;

	return equals(which, "best") || (json_is_false(json_object_get(verdict, "enumerable")) &&
					 equals(which, json_get_text(verdict, "rank")));
}

static int choose(struct emission *emission, const char *which)
{
	struct random random = { scramble(option_number(emission->invocation, "seed", 1)) };
	int err = 0;
	mpz_t rank;

	if (names_winner(emission->input.run, which))
		return choose_best(emission);
	if (equals(which, "baseline")) {
		choose_baseline(emission);
		return 0;
	}
	mpz_init(rank);
	if (equals(which, "random"))
		space_draw(emission->input.space, &random, rank);
	else if (which[strspn(which, "0123456789")] || mpz_set_str(rank, which, 10))
		err = fail(EUSAGE,
			   "--schedule takes best, baseline, random, pareto or a rank, not '%s'",
			   which);
	err = err ?: choose_rank(emission, rank);
	mpz_clear(rank);
	return err;
}

static int emit_input(struct emission *emission, const char *path)
{
	const struct function *function = emission->input.space->input;
	int err;

	if (function->object->is_linked)
		return fail(ENOEXEC, "%s is already linked; use 'ordo rewrite' on executables",
			    function->object->name);
	buffer_printf(&emission->note, "Written by ordo: %s of %s in ", function->name,
		      function->object->name);
	err = choose(emission, emission->which);
	err = err ?: emit_write(emission->object, buffer_text(&emission->note), path);
	if (!err)
		input_warn_of_threads(emission->input.space);
	return err;
}

/* Turns a place on the runs' Pareto front into a rank, and leaves the first run as the operand. */
static int resolve_pareto(struct words *runs, char **which)
{
	const char *rest = *which + strlen(PARETO);
	const json_t *front, *chosen;
	json_t *comparison;
	u64 place = 0;
	int err;

	if (runs->count < 2 || (*rest && (*rest != ':' || !parse_unsigned(rest + 1, &place))))
		return fail(EUSAGE,
			    "give two or more runs, and --schedule pareto or pareto:N as 'ordo "
			    "compare' lists them");
	err = compare_runs(runs, &comparison);
	front = json_object_get(comparison, "pareto");
	chosen = json_array_get(json_object_get(json_array_get(front, place), "runs"), 0);
	if (!err && !chosen)
		err = fail(ERANGE, "there is no %s; the front's %zu schedules count from 0", *which,
			   json_array_size(front));
	free(*which);
	*which = xstrdup(json_get_text(chosen, "rank"));
	json_decref(comparison);
	for (; runs->count > 1; runs->count--) {
		free(*vec_last(runs));
		*vec_last(runs) = NULL;
	}
	return err;
}

static int emit(struct invocation *invocation)
{
	const char *path = option_text(invocation, "output");
	struct emission emission = { invocation,
				     xstrdup(option_text(invocation, "schedule") ?: "best") };
	int err = option_require(invocation, "output");

	if (!err && !emit_knows_suffix(path))
		err = fail(EUSAGE, "-o must end in .s or .o, unlike '%s'", path);
	if (!err && starts_with(emission.which, PARETO))
		err = resolve_pareto(&invocation->operands, &emission.which);
	err = err ?: input_load(invocation, &emission.input);
	err = err ?: emit_input(&emission, path);
	free(emission.which);
	object_free(emission.object);
	buffer_free(&emission.note);
	input_free(&emission.input);
	return err;
}

static const struct option_group emit_group = {
	"Output",
	(const struct option_spec[]){
		{ "output", OPTION_TEXT, "FILE", "the file to write, ending in .s or .o",
		  .letter = 'o' },
		{ "schedule", OPTION_TEXT, "WHICH",
		  "best (default), baseline, random, a rank, or pareto[:N] of several runs" },
		SEED_OPTION,
		{ 0 } }
};

static const struct command command_emit = {
	"emit",
	"RUN|FILE... --schedule WHICH -o OUT.s|OUT.o",
	"Write the function's translation unit with one schedule in it",
	"  ordo emit run --schedule best -o kernel.o\n"
	"  ordo emit zen3 skylake --schedule pareto -o kernel.o\n"
	"  ordo emit kernel.c --block all --schedule random --seed 3 -o kernel.s\n",
	1,
	ANY_NUMBER,
	{ &emit_group, &function_group, &model_group, &compile_group },
	emit
};
REGISTER_COMMAND(command_emit);
