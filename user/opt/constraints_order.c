// SPDX-License-Identifier: GPL-2.0-or-later
/* From keys to the nearest order that the graph, the flags and the number of registers allow. */
#include "opt/constraints.h"
#include "target/target.h"

struct ordering {
	const struct constraints *constraints;
	const float *keys;
	u16 *waiting;	   /* for each instruction, its predecessors that are not placed */
	u16 *members_left; /* for each web */
	u16 *ready;	   /* by falling key */
	size_t ready_count;
	u16 flag_readers[FLAG_LIMIT];
	int free_registers[REGISTER_CLASSES];
};

static int class_of(const struct web *web)
{
	int kind = 0;

	while (kind < REGISTER_CLASSES - 1 && !(isa.classes[kind] & REG(web->reg)))
		kind++;
	return kind;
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
	const struct constraints *constraints = ordering->constraints;
	const struct insn_constraints *own = &constraints->of_insn[index];

	for (int i = 0; i < own->web_count; i++) {
		u32 number = own->webs[i];
		const struct web *web = &constraints->webs.all.at[number];

		balance[class_of(web)] += (ordering->members_left[number] == 1 &&
					   web->held_until != constraints->size) -
					  (web->first_gap == index + 1U);
	}
}

static bool is_possible(const struct ordering *ordering, u16 index)
{
	const struct insn_constraints *own = &ordering->constraints->of_insn[index];
	int balance[REGISTER_CLASSES];

	mask_for_each(flag, own->flags_written)
		if (ordering->flag_readers[flag] > (own->flags_read >> flag & 1))
			return false;
	memcpy(balance, ordering->free_registers, sizeof(balance));
	add_balance(ordering, index, balance);
	for (int i = 0; i < REGISTER_CLASSES; i++)
		if (balance[i] < 0)
			return false;
	return true;
}

static void place(struct ordering *ordering, u16 index)
{
	const struct insn_constraints *own = &ordering->constraints->of_insn[index];

	add_balance(ordering, index, ordering->free_registers);
	for (int i = 0; i < own->web_count; i++)
		ordering->members_left[own->webs[i]]--;
	mask_for_each(flag, own->flags_read)
		ordering->flag_readers[flag]--;
	mask_for_each(flag, own->flags_written)
		ordering->flag_readers[flag] = own->flag_readers[flag];
	dag_for_each_successor(after, &ordering->constraints->dag, index)
		if (!--ordering->waiting[after])
			make_ready(ordering, after);
}

static void start(struct ordering *ordering)
{
	const struct constraints *constraints = ordering->constraints;
	regset usable = 0;

	for (size_t i = 0; i < constraints->webs.all.count; i++) {
		const struct web *web = &constraints->webs.all.at[i];

		ordering->members_left[i] = web->members.count;
		usable |= web->allowed;
		if (!web->first_gap && (web->members.count || web->held_until == constraints->size))
			ordering->free_registers[class_of(web)]--;
	}
	for (int i = 0; i < REGISTER_CLASSES; i++)
		ordering->free_registers[i] += regset_count(usable & isa.classes[i]);
	memcpy(ordering->flag_readers, constraints->incoming_flag_readers,
	       sizeof(ordering->flag_readers));
	for (size_t i = 0; i < constraints->size; i++) {
		ordering->waiting[i] = constraints->dag.predecessor_starts[i + 1] -
				       constraints->dag.predecessor_starts[i];
		if (!ordering->waiting[i])
			make_ready(ordering, i);
	}
}

bool constraints_order(const struct constraints *constraints, const float *keys, u16 *order)
{
	u16 *scratch = xcalloc(2 * constraints->size + constraints->webs.all.count, sizeof(u16));
	struct ordering ordering = { constraints, keys, scratch, scratch + 2 * constraints->size,
				     scratch + constraints->size };
	size_t placed = 0;

	start(&ordering);
	for (; placed < constraints->size; placed++) {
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
	return placed == constraints->size;
}

void constraints_pull(const struct constraints *constraints, float *keys)
{
	for (size_t i = constraints->dag.edges.count; i--;) {
		const struct edge *edge = &constraints->dag.edges.at[i];

		keys[edge->from] = MIN(keys[edge->from], keys[edge->to]);
	}
}
