// SPDX-License-Identifier: GPL-2.0-or-later
/* Schedules of random blocks run on the processor, and must leave the state that the input does. */
#include <stdio.h>

#include "sched/equivalence.h"
#include "tests/unit/sched/blocks.h"
#include "tests/unit/unit.h"
#include "target/x86/encode.h"

#define BLOCKS_PER_UNIT 100
#define STATES 4
#define SCHEDULES_PER_BLOCK 20
#define LONGEST_ENUMERATED 6

/* A random block's schedules, and what the input does to a few states. */
struct subject {
	struct space *space;
	struct native_state before[STATES], after[STATES];
};

struct tally {
	u64 blocks, schedules, renamed, saving, different;
};

typedef void examiner(struct subject *subject, struct random *random, struct tally *tally);

static const char *difference_of(const struct subject *subject, const struct function *variant)
{
	const char *difference = NULL;

	blocks_load(variant);
	for (int i = 0; i < STATES && !difference; i++) {
		struct native_state after;

		difference = native_run(&subject->before[i], &after)
				     ? blocks_difference(&subject->after[i], &after, variant)
				     : "a fault";
	}
	return difference;
}

static void require(bool condition, const struct subject *subject, const struct function *variant,
		    const char *complaint)
{
	if (!condition) {
		blocks_print("input", subject->space->input);
		blocks_print("variant", variant);
		printf("%s\n", complaint);
	}
	CHECK(condition);
}

static void check_schedule(struct subject *subject, const u16 *schedule, struct tally *tally)
{
	const struct space *space = subject->space;
	struct function *variant = space_arrange(space, schedule);
	const char *difference = difference_of(subject, variant);

	require(!difference, subject, variant, difference);
	require(!equivalence_check(space->reference, variant, space->rules.strict_memory), subject,
		variant, "the static check rejects it");
	function_free(variant);
	tally->schedules++;
}

static bool is_renamed(const struct space *space)
{
	const struct block *before = space->reference->blocks.at,
			   *after = space->function->blocks.at;

	for (size_t i = 0; i < before->insns.count; i++)
		if (memcmp(before->insns.at[i].bytes, after->insns.at[i].bytes, INSN_MAX_LENGTH) !=
		    0)
			return true;
	return false;
}

static regset draw_registers(struct random *random)
{
	u64 bits = random_next(random);

	return (bits | (regset)(bits >> REGISTER_END) << REG_LIMIT) & native_registers();
}

static struct object *draw_unit(struct random *random, size_t shortest, size_t longest)
{
	struct buffer unit = { 0 };

	for (size_t i = 0; i < BLOCKS_PER_UNIT; i++) {
		regset dead = draw_registers(random);
		struct buffer block = { 0 };

		/* Scarce registers make renaming save some, and only low vectors allow pure SSE. */
		if (i % 2)
			dead &= draw_registers(random) &
				(GENERAL_REGISTERS | LOW_VECTORS | ALL_FLAGS);
		if (i % 4 == 0)
			dead &= ~ALL_FLAGS;
		blocks_draw(random, shortest + random_below(random, longest - shortest + 1),
			    &block);
		blocks_wrap(&unit, i, buffer_text(&block), i % 8 ? dead : 0);
		buffer_free(&block);
	}
	return blocks_assemble(&unit);
}

/* Returns false if the input itself faults, as when a string instruction has spoilt a pointer. */
static bool observe_input(struct subject *subject, struct random *random)
{
	blocks_load(subject->space->input);
	for (int i = 0; i < STATES; i++) {
		blocks_draw_state(random, &subject->before[i]);
		if (!native_run(&subject->before[i], &subject->after[i]))
			return false;
	}
	return true;
}

static struct tally examine_blocks(u64 units, size_t shortest, size_t longest, examiner *examine)
{
	struct random random = { longest };
	struct tally tally = { 0 };

	for (u64 unit = 0; unit < units; unit++) {
		struct object *object = draw_unit(&random, shortest, longest);

		for (size_t i = 0; i < BLOCKS_PER_UNIT; i++) {
			struct model_options options = { .no_rename = !random_below(&random, 3),
							 .commute = random_below(&random, 2),
							 .strict_flags = !random_below(&random, 8),
							 .strict_memory =
								 !random_below(&random, 8) };
			struct subject subject = { blocks_space(object, i, options) };

			if (observe_input(&subject, &random)) {
				examine(&subject, &random, &tally);
				tally.blocks++;
				tally.renamed += is_renamed(subject.space);
				tally.saving += subject.space->function->saved != 0;
			}
			space_free(subject.space);
		}
		object_free(object);
	}
	printf("%" PRIu64 " schedules of %" PRIu64 " blocks, of which %" PRIu64
	       " are renamed and %" PRIu64 " save registers\n",
	       tally.schedules, tally.blocks, tally.renamed, tally.saving);
	CHECK(tally.blocks > units * BLOCKS_PER_UNIT * 9 / 10);
	return tally;
}

static void run_random_schedules(struct subject *subject, struct random *random,
				 struct tally *tally)
{
	u16 *schedule = xcalloc(subject->space->length, sizeof(u16));
	mpz_t rank;

	mpz_init(rank);
	for (int i = 0; i < SCHEDULES_PER_BLOCK; i++) {
		space_draw(subject->space, random, rank);
		CHECK(space_unrank(subject->space, rank, schedule));
		check_schedule(subject, schedule, tally);
	}
	mpz_clear(rank);
	free(schedule);
}

/* ORDO_TEST_SCALE=55 makes it a million. */
TEST(random_schedules_leave_the_same_state)
{
	struct tally tally = examine_blocks(unit_cases(10), 6, 24, run_random_schedules);

	CHECK(tally.renamed > tally.blocks / 4 && tally.saving > tally.blocks / 50);
}

static void run_every_order(struct subject *subject, struct random *random, struct tally *tally)
{
	u16 order[LONGEST_ENUMERATED + 4];
	u64 allowed = 0;

	for (size_t i = 0; i < subject->space->length; i++)
		order[i] = i;
	do {
		if (space_allows(subject->space, order)) {
			check_schedule(subject, order, tally);
			allowed++;
		}
	} while (blocks_next_order(order, subject->space->length));
	CHECK(subject->space->exact && mpz_cmp_ui(subject->space->count, allowed) == 0);
}

TEST(every_order_of_a_small_block_leaves_the_same_state)
{
	struct tally tally =
		examine_blocks(unit_cases(5), 3, LONGEST_ENUMERATED - 1, run_every_order);

	CHECK(tally.schedules > 5 * tally.blocks);
}

/* Moves an instruction anywhere, gives it another register, or replaces it with a neighbour. */
static void mutate(struct block *block, struct random *random)
{
	struct insn *insns = block->insns.at;
	size_t from = random_below(random, block->insns.count);
	size_t to = random_below(random, block->insns.count);
	u64 kind = random_below(random, 8);
	u8 regs[INSN_MAX_USES] = { 0 };

	if (kind == 0) {
		insns[to] = insns[from];
	} else if (kind < 3 && insns[from].use_count) {
		unsigned int use = random_below(random, insns[from].use_count);

		for (int i = 0; i < insns[from].use_count; i++)
			regs[i] = insns[from].uses[i].reg;
		regs[use] = regset_draw(random, x86_alternatives(&insns[from], use));
		x86_rename(&insns[from], regs);
	} else {
		for (; from != to; from += from < to ? 1 : -1)
			SWAP(insns[from], insns[from < to ? from + 1 : from - 1]);
	}
}

static void run_mutants(struct subject *subject, struct random *random, struct tally *tally)
{
	const struct space *space = subject->space;

	for (int i = 0; i < SCHEDULES_PER_BLOCK; i++) {
		struct function *mutant = function_clone(space->function);

		mutate(mutant->blocks.at, random);
		/* A mutant may store anywhere, so one is run only if the check takes it for the
		 * same. */
		if (equivalence_compare(space->reference->blocks.at, mutant->blocks.at, false)) {
			tally->different++;
		} else {
			const char *difference = difference_of(subject, mutant);

			require(!difference, subject, mutant, difference);
			tally->schedules++;
		}
		function_free(mutant);
	}
}

TEST(the_static_check_accepts_no_mutant_that_differs)
{
	struct tally tally = examine_blocks(unit_cases(10), 4, 12, run_mutants);

	CHECK(tally.different > tally.schedules / 2 && tally.schedules > tally.different / 4);
}
