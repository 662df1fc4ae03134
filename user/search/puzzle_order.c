// SPDX-License-Identifier: GPL-2.0-or-later
/* From keys to the nearest order that the graph, the flags and the number of registers allow. */
#include "search/puzzle.h"
#include "target/x86/registers.h"

struct ordering {
	const struct puzzle *puzzle;
	const float *keys;
	u16 *waiting;	   /* for each instruction, its predecessors that are not placed */
	u16 *members_left; /* for each web */
	u16 *ready;	   /* by falling key */
	size_t ready_count;
	u16 flag_readers[FLAG_COUNT];
	int free_registers[REGISTER_CLASSES];
};

static int class_of(const struct web *web)
{
	return web->reg < XMM0 ? 0 : web->reg < K0 ? 1 : 2;
}

static void make_ready(struct ordering *ordering, u16 index)
{
	size_t place = ordering->ready_count++;

	for (; place && ordering->keys[ordering->ready[place - 1]] <= ordering->keys[index];
	     place--)
		ordering->ready[place] = ordering->ready[place - 1];
	ordering->ready[place] = index;
}

/*
 * Adds up the registers that placing an instruction frees, less those that it takes. A held web is
 * counted as free after its last use unless it is live out; allocation has the last word.
 */
static void add_balance(const struct ordering *ordering, u16 index, int *balance)
{
	const struct puzzle *puzzle = ordering->puzzle;
	const struct piece *piece = &puzzle->pieces[index];

	for (int i = 0; i < piece->web_count; i++) {
		u32 number = piece->webs[i];
		const struct web *web = &puzzle->webs.all.at[number];

		balance[class_of(web)] += (ordering->members_left[number] == 1 &&
					   puzzle->held_until[number] != puzzle->size) -
					  (web->first_gap == index + 1U);
	}
}

static bool is_possible(const struct ordering *ordering, u16 index)
{
	const struct piece *piece = &ordering->puzzle->pieces[index];
	int balance[REGISTER_CLASSES];

	mask_for_each(flag, piece->flags_written)
		if (ordering->flag_readers[flag] > (piece->flags_read >> flag & 1))
			return false;
	memcpy(balance, ordering->free_registers, sizeof(balance));
	add_balance(ordering, index, balance);
	return balance[0] >= 0 && balance[1] >= 0 && balance[2] >= 0;
}

static void place(struct ordering *ordering, u16 index)
{
	const struct piece *piece = &ordering->puzzle->pieces[index];

	add_balance(ordering, index, ordering->free_registers);
	for (int i = 0; i < piece->web_count; i++)
		ordering->members_left[piece->webs[i]]--;
	mask_for_each(flag, piece->flags_read)
		ordering->flag_readers[flag]--;
	mask_for_each(flag, piece->flags_written)
		ordering->flag_readers[flag] = piece->flag_readers[flag];
	dag_for_each_successor(after, &ordering->puzzle->dag, index)
		if (!--ordering->waiting[after])
			make_ready(ordering, after);
}

static void start(struct ordering *ordering)
{
	static const regset classes[REGISTER_CLASSES] = { GENERAL_REGISTERS,
							  LOW_VECTORS | HIGH_VECTORS,
							  MASK_REGISTERS };
	const struct puzzle *puzzle = ordering->puzzle;
	regset usable = 0;

	for (size_t i = 0; i < puzzle->webs.all.count; i++) {
		const struct web *web = &puzzle->webs.all.at[i];

		ordering->members_left[i] = web->members.count;
		usable |= web->allowed;
		if (!web->first_gap &&
		    (web->members.count || puzzle->held_until[i] == puzzle->size))
			ordering->free_registers[class_of(web)]--;
	}
	for (int i = 0; i < REGISTER_CLASSES; i++)
		ordering->free_registers[i] += __builtin_popcountll(usable & classes[i]);
	memcpy(ordering->flag_readers, puzzle->incoming_flag_readers,
	       sizeof(ordering->flag_readers));
	for (size_t i = 0; i < puzzle->size; i++) {
		ordering->waiting[i] =
			puzzle->dag.predecessor_starts[i + 1] - puzzle->dag.predecessor_starts[i];
		if (!ordering->waiting[i])
			make_ready(ordering, i);
	}
}

bool puzzle_order(const struct puzzle *puzzle, const float *keys, u16 *order)
{
	u16 *scratch = xcalloc(2 * puzzle->size + puzzle->webs.all.count, sizeof(u16));
	struct ordering ordering = { puzzle, keys, scratch, scratch + 2 * puzzle->size,
				     scratch + puzzle->size };
	size_t placed = 0;

	start(&ordering);
	for (; placed < puzzle->size; placed++) {
		size_t choice = ordering.ready_count;

		while (choice && !is_possible(&ordering, ordering.ready[choice - 1]))
			choice--;
		if (!choice)
			break;
		order[placed] = ordering.ready[choice - 1];
		for (; choice < ordering.ready_count; choice++)
			ordering.ready[choice - 1] = ordering.ready[choice];
		ordering.ready_count--;
		place(&ordering, order[placed]);
	}
	free(scratch);
	return placed == puzzle->size;
}

void puzzle_pull(const struct puzzle *puzzle, float *keys)
{
	for (size_t i = puzzle->dag.edges.count; i--;) {
		const struct edge *edge = &puzzle->dag.edges.at[i];

		keys[edge->from] = MIN(keys[edge->from], keys[edge->to]);
	}
}
