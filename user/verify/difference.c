// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/difference.h"

#include "target/stack.h"
#include "target/target.h"
#include "verify/paths.h"
#include "verify/solver.h"

#define STACK_BYTES BIT(23)
/* So that a hard question does not keep an easy one from showing a difference. */
#define FIRST_ROUND_SECONDS 0.2

/* Whether two values are equal where both functions return, or else wherever both were followed. */
struct question {
	term a, b, given;
	const char *subject, *remedy;
	bool needs_valid_pointers; /* a compiler may make such a difference, if all are */
	bool is_settled;
};

struct inquiry {
	const struct difference_search *search;
	struct path_world world;
	struct terms *terms;
	struct summary summaries[2];
	struct solver *solver;
	term is_followed, returns;
	VEC(struct question) questions;
};

static term both(struct terms *terms, term a, term b)
{
	return term_binary(terms, TERM_AND, a, b);
}

static term either(struct terms *terms, term a, term b)
{
	return term_binary(terms, TERM_OR, a, b);
}

static term lies_in(struct terms *terms, term address, term start, u64 bytes)
{
	return term_borrow(terms, 64, term_add(terms, 64, address, start, -1),
			   term_constant(terms, bytes), term_constant(terms, 0));
}

static void add_question(struct inquiry *inquiry, struct question question)
{
	vec_for_each(known, &inquiry->questions)
		if (known->a == question.a && known->b == question.b &&
		    known->given == question.given)
			return;
	if (question.a != question.b)
		vec_push(&inquiry->questions, question);
}

static void ask_about_slot(struct inquiry *inquiry, const struct slot *slot)
{
	for (unsigned int word = 0; 64 * word < slot->bits; word++) {
		term values[2];

		for (int side = 0; side < 2; side++)
			values[side] = term_truncate(
				inquiry->terms,
				symbolic_word(&inquiry->summaries[side].end.cpu, slot->reg, word),
				MIN(slot->bits, 64));
		add_question(inquiry,
			     (struct question){ values[0], values[1], inquiry->returns,
						isa.register_name(slot->reg),
						slot->is_doubtful ? "; give --returns" : "" });
	}
}

/* Whether a place is neither in the frame nor among the arguments, which the callee owns. */
static term is_visible(struct inquiry *inquiry, const struct location *at)
{
	struct terms *terms = inquiry->terms;
	u64 owned = STACK_WORD * (1 + inquiry->search->interface->own.stack_words);

	if (at->area == AREA_EITHER)
		return term_is_zero(
			terms, lies_in(terms, at->address,
				       term_offset(terms, inquiry->world.space.stack, -STACK_BYTES),
				       STACK_BYTES + 1 - at->bytes));
	return term_constant(terms, at->area == AREA_OUTSIDE ||
					    (at->base == at->root &&
					     (s64)(at->offset + at->bytes) > (s64)owned));
}

static void ask_about_memory(struct inquiry *inquiry, const struct location *at)
{
	struct address_space *space = &inquiry->world.space;
	term visible = is_visible(inquiry, at);

	if (visible != term_constant(inquiry->terms, 0))
		add_question(inquiry,
			     (struct question){
				     store_list_read(space, &inquiry->summaries[0].end.memory, at),
				     store_list_read(space, &inquiry->summaries[1].end.memory, at),
				     both(inquiry->terms, inquiry->returns, visible), "memory",
				     "" });
}

static bool is_plainly_covered(struct inquiry *inquiry, const struct path_access *access)
{
	u64 missing = low_mask(access->at.bytes);

	vec_for_each(own, &inquiry->summaries[0].accesses) {
		if (own->stores < access->stores || own->at.base != access->at.base ||
		    both(inquiry->terms, own->condition, access->condition) != access->condition)
			continue;
		mask_for_each(byte, missing)
			if (access->at.offset + byte - own->at.offset < own->at.bytes)
				missing &= ~BIT(byte);
	}
	return !missing;
}

/* An extra access may fault, and a store of the value that is there may undo another thread's. */
static void ask_about_access(struct inquiry *inquiry, const struct path_access *access)
{
	struct terms *terms = inquiry->terms;
	const struct location *at = &access->at;
	term probe = inquiry->world.probe, covered = term_constant(terms, 0);
	term given = both(terms, access->condition, is_visible(inquiry, at));
	bool always_exists = at->area == AREA_STACK ||
			     address_root(&inquiry->world.space, at->root) >= ROOT_SYMBOL;

	if ((!access->stores && always_exists) || is_plainly_covered(inquiry, access))
		return;
	vec_for_each(own, &inquiry->summaries[0].accesses)
		if (own->stores >= access->stores &&
		    (!own->at.root || !at->root || own->at.root == at->root))
			covered =
				either(terms, covered,
				       both(terms, own->condition,
					    lies_in(terms, probe, own->at.address, own->at.bytes)));
	given = both(terms, given, lies_in(terms, probe, at->address, at->bytes));
	add_question(
		inquiry,
		(struct question){
			covered, term_constant(terms, 1), both(terms, given, inquiry->is_followed),
			"what is accessed",
			access->stores
				? "; the second may write where the first does not"
				: "; the second may read where the first does not, so try them the other way round",
			at->base });
}

static void list_questions(struct inquiry *inquiry)
{
	struct terms *terms = inquiry->terms;
	const struct summary *a = &inquiry->summaries[0], *b = &inquiry->summaries[1];
	const struct prototype *own = &inquiry->search->interface->own;
	term followed = term_is_zero(
		terms, either(terms, a->is_misaligned, either(terms, a->is_cut, b->is_cut)));
	const char *of_calls =
		"; where no fixed prototype is known, any argument register may matter";

	inquiry->is_followed = followed;
	inquiry->returns = both(terms, followed, term_is_zero(terms, a->stops));
	add_question(inquiry, (struct question){ a->end.calls, b->end.calls, inquiry->returns,
						 "what a call is given", of_calls });
	for (unsigned int i = 0; i < own->result_count; i++)
		ask_about_slot(inquiry, &own->results[i]);
	regset_for_each(reg, isa.callee_saved)
		ask_about_slot(inquiry, &(struct slot){ reg, .bits = 64 });
	for (int side = 0; side < 2; side++)
		vec_for_each(store, &inquiry->summaries[side].end.memory.stores)
			ask_about_memory(inquiry, &store->at);
	add_question(inquiry, (struct question){ a->stops, b->stops, followed, "a trap", "" });
	add_question(inquiry, (struct question){ a->calls_at_stop, b->calls_at_stop, followed,
						 "what a last call is given", of_calls });
	add_question(inquiry, (struct question){ a->division_faults, b->division_faults, followed,
						 "a fault in a division", "" });
	add_question(inquiry, (struct question){ a->is_misaligned, b->is_misaligned, followed,
						 "the alignment that is needed", "" });
	vec_for_each(access, &b->accesses)
		ask_about_access(inquiry, access);
}

static term keeps_promises(struct inquiry *inquiry)
{
	struct terms *terms = inquiry->terms;
	const struct prototype *own = &inquiry->search->interface->own;
	const struct slot *end = own->parameters + own->parameter_count;
	term broken = term_add(terms, 64, inquiry->world.space.stack,
			       term_constant(terms, EXAMPLE_STACK_POINTER), -1);

	for (const struct slot *a = own->parameters; a < end; a++)
		for (const struct slot *b = own->parameters; b < end; b++)
			if (a != b && a->is_restrict && b->is_pointer && a->reg != REG_NONE &&
			    b->reg != REG_NONE)
				broken = either(
					terms, broken,
					lies_in(terms, inquiry->world.entry.registers[a->reg][0],
						term_offset(
							terms,
							inquiry->world.entry.registers[b->reg][0],
							-EXAMPLE_DISTANCE),
						2 * EXAMPLE_DISTANCE));
	return term_is_zero(terms, broken);
}

static bool is_through_pointer(const struct inquiry *inquiry, const struct location *at)
{
	enum root root = address_root(&inquiry->world.space, at->root);

	return at->area == AREA_OUTSIDE && root != ROOT_SYMBOL && root != ROOT_CONSTANTS;
}

static term has_valid_pointers(struct inquiry *inquiry, bool are_aligned)
{
	struct terms *terms = inquiry->terms;
	term all = term_constant(terms, 1), start = term_constant(terms, EXAMPLE_MEMORY);

	for (int side = 0; side < 2; side++) {
		vec_for_each(access, &inquiry->summaries[side].accesses) {
			const struct location *at = &access->at;
			term valid;

			if (!is_through_pointer(inquiry, at))
				continue;
			valid = lies_in(terms, at->address, start, EXAMPLE_MEMORY_BYTES / 2);
			if (are_aligned)
				valid = both(
					terms, valid,
					term_is_zero(terms,
						     both(terms, at->address,
							  term_constant(terms, at->bytes - 1))));
			all = both(terms, all,
				   either(terms, term_is_zero(terms, access->condition), valid));
		}
	}
	return all;
}

static void read_bytes(struct inquiry *inquiry, const struct location *at, struct example *example)
{
	struct terms *terms = inquiry->terms;
	u64 address = solver_example(inquiry->solver, at->address);
	u64 value = solver_example(
		inquiry->solver,
		term_make(terms, TERM_LOAD, 8 * at->bytes, 0,
			  (term[]){ at->address, inquiry->world.space.first_memory }, 2));

	for (unsigned int i = 0; i < at->bytes; i++)
		*vec_add(&example->bytes) = (struct example_byte){ address + i, value >> 8 * i };
}

static bool confirm_model(struct inquiry *inquiry)
{
	struct example example = { 0 };
	bool differs;

	regset_for_each(reg, isa.registers)
		for (unsigned int word = 0; word < CONTEXT_WORDS; word++)
			example.registers.words[reg][word] = solver_example(
				inquiry->solver, inquiry->world.entry.registers[reg][word]);
	for (int side = 0; side < 2; side++)
		vec_for_each(access, &inquiry->summaries[side].accesses)
			if (solver_example(inquiry->solver, access->condition))
				read_bytes(inquiry, &access->at, &example);
	vec_for_each(call, &inquiry->summaries[0].calls)
		if (solver_example(inquiry->solver, call->condition))
			vec_push(&example.results, solver_example(inquiry->solver, call->result));
	differs = inquiry->search->confirm(inquiry->search->context, &example);
	example_free(&example);
	return differs;
}

static double seconds_left(const struct inquiry *inquiry)
{
	return inquiry->search->deadline - seconds_now();
}

/* The most ordinary inputs come first. */
static bool find_example(struct inquiry *inquiry, const struct question *question)
{
	struct terms *terms = inquiry->terms;
	term given = both(terms, question->given, keeps_promises(inquiry));
	term premises[] = { both(terms, given, has_valid_pointers(inquiry, true)),
			    both(terms, given, has_valid_pointers(inquiry, false)),
			    question->needs_valid_pointers ? 0 : given };

	for (size_t i = 0; i < ARRAY_SIZE(premises) && seconds_left(inquiry) > 0; i++)
		if (premises[i] && (!i || premises[i] != premises[i - 1]) &&
		    solver_are_equal(inquiry->solver, question->a, question->b, premises[i],
				     seconds_left(inquiry) / 2) == ANSWER_NOT_ALWAYS &&
		    confirm_model(inquiry))
			return true;
	return false;
}

/* Returns whether a difference is confirmed. The first question that fails is told of. */
static bool ask_all(struct inquiry *inquiry, double most_seconds, struct buffer *why)
{
	vec_for_each(question, &inquiry->questions) {
		enum answer answer = ANSWER_UNKNOWN;

		if (!question->is_settled && seconds_left(inquiry) > 0)
			answer = solver_are_equal(inquiry->solver, question->a, question->b,
						  question->given,
						  MIN(most_seconds, seconds_left(inquiry)));
		question->is_settled |= answer != ANSWER_UNKNOWN;
		if (answer != ANSWER_NOT_ALWAYS)
			continue;
		if (find_example(inquiry, question))
			return true;
		if (!why->size)
			buffer_printf(
				why,
				"%s is not proved the same, but no run confirmed a difference%s",
				question->subject, question->remedy);
	}
	return false;
}

static enum difference decide(struct inquiry *inquiry, struct buffer *why)
{
	struct terms *terms = inquiry->terms;
	const struct summary *a = &inquiry->summaries[0], *b = &inquiry->summaries[1];

	list_questions(inquiry);
	if (ask_all(inquiry, FIRST_ROUND_SECONDS, why) ||
	    (!why->size && ask_all(inquiry, seconds_left(inquiry), why)))
		return DIFFERENCE_CONFIRMED;
	vec_for_each(question, &inquiry->questions)
		if (!question->is_settled && !why->size)
			buffer_printf(why, "the time ran out while the solver compared %s",
				      question->subject);
	if (why->size)
		return DIFFERENCE_OPEN;
	if (solver_are_equal(inquiry->solver, either(terms, a->is_cut, b->is_cut),
			     term_constant(terms, 0), 0, seconds_left(inquiry)) == ANSWER_ALWAYS)
		return DIFFERENCE_NONE;
	if (!a->has_cut_loop && !b->has_cut_loop) {
		buffer_printf(why, "a store may overwrite a return address");
		return DIFFERENCE_OPEN;
	}
	buffer_printf(
		why,
		"they agree while no loop runs more than %u times, but their loops do not correspond",
		inquiry->search->rounds - 1);
	return DIFFERENCE_NONE_IN_ROUNDS;
}

enum difference difference_find(const struct difference_search *search, struct buffer *why)
{
	struct inquiry inquiry = { search, .terms = &inquiry.world.terms };
	enum difference found = DIFFERENCE_OPEN;
	struct buffer open = { 0 };

	paths_prepare(&inquiry.world, search->interface, search->rounds, search->deadline);
	inquiry.solver = solver_create(inquiry.terms);
	for (int side = 0; side < 2 && !open.size; side++) {
		struct summary *summary = &inquiry.summaries[side];

		paths_follow(&inquiry.world, search->functions[side], search->references[side],
			     summary);
		if (summary->failure.size)
			buffer_printf(&open, "the %s %s", side ? "second" : "first",
				      buffer_text(&summary->failure));
	}
	if (!open.size)
		found = decide(&inquiry, &open);
	buffer_printf(why, "%s", buffer_text(&open));
	buffer_free(&open);
	vec_free(&inquiry.questions);
	solver_free(inquiry.solver);
	paths_free(&inquiry.summaries[0]);
	paths_free(&inquiry.summaries[1]);
	paths_free_world(&inquiry.world);
	return found;
}
