// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/emit.h"

#include <math.h>

#include "driver/compare.h"
#include "emit/emit.h"
#include "exec/workload.h"
#include "object/elf.h"
#include "sched/selection.h"
#include "target/target.h"
#include "verify/check.h"

struct emission {
	const struct input *input;
	struct object *object;
	struct buffer note; /* for the file's first line */
	bool predates_proofs;
	bool is_from_start; /* so it is proved against that, and not against the input */
};

/* Without a run, nothing was measured, so the code stays where the compiler put it. */
static void choose_baseline(struct emission *emission)
{
	const struct space *space = emission->input->space;
	const struct run *run = emission->input->run;
	u32 natural = (space->input->start + space->input->blocks.at[space->hot_block].origin) %
		      CACHE_LINE;

	emission->object = emit_place(space->input, space->hot_block,
				      run && run_has(run, RECORD_BASELINE) ? run->baseline.placement
									   : natural);
	buffer_printf(&emission->note, "the input's own order");
}

/* A run's ranks mean what they meant when it was taken. */
static int check_against_run(const struct emission *emission, const char *rank, const u16 *schedule)
{
	const struct run *run = emission->input->run;
	s64 number = run ? run_find_rank(run, rank) : -1;
	u8 hash[HASH_BYTES];

	space_hash(emission->input->space, schedule, hash);
	if (number < 0 || memcmp(run_hash(run, number), hash, sizeof(hash)) == 0)
		return 0;
	return fail(ESTALE,
		    "rank %s here is not the code that %s measured; leave out the options that "
		    "change the model, or explore again",
		    rank, run->folder);
}

static int choose_rank(struct emission *emission, const mpz_t rank)
{
	struct space *space = emission->input->space;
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
	const struct run *run = emission->input->run;
	struct buffer file;

	if (!run_has(run, RECORD_VERDICT) && run_has(run, RECORD_CONTEST) &&
	    !run->schedules.count) {
		choose_baseline(emission);
		return 0;
	}
	if (!run_has(run, RECORD_VERDICT))
		return fail(
			ENOENT,
			"%s ended before its best schedule was confirmed; finish it, or give a rank",
			run->folder);
	if (!run->winner.size)
		return fail(ENOENT,
			    "damage to %s took its best schedule; resume it, or give a rank",
			    run->folder);
	if (!run->verdict.improved)
		notice("no schedule was clearly faster than the baseline, so this is the baseline");
	buffer_printf(&emission->note, run->verdict.improved ? "the fastest schedule found"
							     : "the input's own order");
	emission->predates_proofs = !run->verdict.proof.verdict;
	emission->is_from_start = run->verdict.improved && run_has_other_start(run);
	file = buffer_clone(&run->winner);
	return elf_read(run->folder, &file, &emission->object);
}

/* A tuned winner that is none of the enumerated schedules has the number after theirs. */
static bool names_winner(const struct run *run, const struct schedule_choice *choice)
{
	return run && choice->kind == CHOICE_RANK && !run_verdict_has_rank(run) &&
	       equals(choice->rank, run->verdict.rank);
}

static int choose(struct emission *emission, const struct schedule_choice *choice)
{
	struct random random = { scramble(choice->seed) };
	mpz_t rank;
	int err;

	if (choice->kind == CHOICE_BEST || names_winner(emission->input->run, choice))
		return choose_best(emission);
	if (choice->kind == CHOICE_BASELINE) {
		choose_baseline(emission);
		return 0;
	}
	mpz_init(rank);
	if (choice->kind == CHOICE_RANDOM)
		space_draw(emission->input->space, &random, rank);
	else
		mpz_set_str(rank, choice->rank, 10);
	err = choose_rank(emission, rank);
	mpz_clear(rank);
	return err;
}

static int prove_against_start(const struct emission *emission)
{
	const struct input *input = emission->input;
	struct model_options model = {
		.strict_memory = input->space->rules.strict_memory,
		.no_alias = text_map_get(&input->run->header.settings, "no-alias"),
	};
	struct space *space = NULL;
	struct function *function;
	struct object *start = NULL;
	int err = run_read_start(input->run, input->space->input->object->name, &start);

	err = err
		      ?: workload_lift(&(struct program){ .objects = { &start, 1 } },
				       input->function, input->space->input->signature.returns,
				       &function);
	err = err ?: space_create(function, &model, &space);
	err = err ?: check_object(space->input, emission->object, space->rules.strict_memory);
	space_free(space);
	object_free(start);
	return err;
}

/* The first release pipelined in ways that the checker does not follow, and its winners must open.
 */
static int prove(const struct emission *emission)
{
	const struct space *space = emission->input->space;
	struct buffer why = { 0 };

	if (emission->is_from_start)
		return prove_against_start(emission);
	if (!emission->predates_proofs)
		return check_object(space->input, emission->object, space->rules.strict_memory);
	if (!check_passes(space->input, emission->object, space->rules.strict_memory, &why))
		notice("this winner is from before ordo proved its results, and rests on tests alone: %s",
		       buffer_text(&why));
	buffer_free(&why);
	return 0;
}

int emit_schedule(const struct input *input, const struct schedule_choice *choice, const char *path)
{
	const struct function *function = input->space->input;
	struct emission emission = { input };
	int err;

	if (function->object->is_linked)
		return fail(ENOEXEC, "%s is already linked; use 'ordo rewrite' on executables",
			    function->object->name);
	buffer_printf(&emission.note, "Written by ordo: %s of %s in ", function->name,
		      function->object->name);
	err = choose(&emission, choice);
	err = err ?: prove(&emission);
	err = err ?: emit_write(emission.object, buffer_text(&emission.note), path);
	if (!err) {
		emit_mention_ir(function->object);
		input_warn_of_threads(input->space);
	}
	object_free(emission.object);
	buffer_free(&emission.note);
	return err;
}

static void warn_of_unmeasured(const struct comparison *comparison,
			       const struct compared_version *winner)
{
	for (size_t i = 0; i < comparison->runs.count; i++)
		if (isnan(winner->runs.at[i].cost))
			notice("this is the winner of %s; %s never measured it, so it may be slower there",
			       comparison->runs.at[winner->winner_of].folder,
			       comparison->runs.at[i].folder);
}

static int take_from_front(const struct comparison *comparison, u64 place,
			   struct schedule_choice *choice, size_t *run)
{
	const struct compared_version *version;

	if (place >= comparison->pareto.count)
		return fail(ERANGE,
			    "there is no pareto:%" PRIu64
			    "; the front's %zu schedules count from 0",
			    place, comparison->pareto.count);
	version = &comparison->pareto.at[place];
	*run = version->is_winner ? version->winner_of : 0;
	if (version->is_winner) {
		*choice = (struct schedule_choice){ CHOICE_BEST };
		warn_of_unmeasured(comparison, version);
	} else {
		*choice =
			(struct schedule_choice){ CHOICE_RANK, xstrdup(version->runs.at[0].rank) };
	}
	return 0;
}

int emit_choose_from_front(const struct words *folders, u64 place, struct schedule_choice *choice,
			   size_t *run)
{
	struct compared_runs runs;
	int err = compare_open(folders, &runs);

	err = err ?: take_from_front(&runs.comparison, place, choice, run);
	compare_close(&runs);
	return err;
}
