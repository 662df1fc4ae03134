// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/lockstep.h"

#include "target/semantics.h"
#include "target/target.h"

static bool are_identical(struct world *world, const struct block *const blocks[SIDES])
{
	if (blocks[SOURCE]->insns.count != blocks[OTHER]->insns.count)
		return false;
	for (size_t i = 0; i < blocks[SOURCE]->insns.count; i++) {
		const struct insn *a = &blocks[SOURCE]->insns.at[i],
				  *b = &blocks[OTHER]->insns.at[i];

		if (a->length != b->length || memcmp(a->bytes, b->bytes, a->length) != 0 ||
		    a->fixup_count != b->fixup_count)
			return false;
		for (int j = 0; j < a->fixup_count; j++)
			if (!a->fixups[j].to_block &&
			    (b->fixups[j].to_block ||
			     names_resolve(&world->names, world->sides[SOURCE].function, a,
					   &a->fixups[j]) !=
				     names_resolve(&world->names, world->sides[OTHER].function, b,
						   &b->fixups[j])))
				return false;
	}
	return true;
}

static bool have_same_edges(const struct block *a, const struct block *b)
{
	return a->successors.count == b->successors.count && a->is_entry == b->is_entry &&
	       insn_ends_block(block_last(a)) == insn_ends_block(block_last(b)) &&
	       (!a->successors.count ||
		!memcmp(a->successors.at, b->successors.at, a->successors.count * sizeof(u32)));
}

static void run_to_event(struct agreement *agreement, struct machine *machine)
{
	const struct block *block = machine_block(machine);

	while (machine->at.index < block_body_length(block) &&
	       semantics_can_execute(&block->insns.at[machine->at.index]))
		agreement_step(agreement, machine);
}

/* Returns whether they are at an event, and not at the end. */
static bool run_both(struct agreement *agreement, struct machine *const machines[SIDES])
{
	struct world *world = agreement->world;
	struct machine start;
	bool is_event[SIDES];

	world_forget_accesses(world);
	machine_copy(&start, machines[SOURCE]);
	do {
		world->has_new_fact = false;
		machine_free(machines[SOURCE]);
		machine_copy(machines[SOURCE], &start);
		run_to_event(agreement, machines[SOURCE]);
	} while (world->has_new_fact);
	machine_free(&start);
	run_to_event(agreement, machines[OTHER]);
	for (int side = 0; side < SIDES; side++)
		is_event[side] =
			machines[side]->at.index < block_body_length(machine_block(machines[side]));
	if (is_event[SOURCE] != is_event[OTHER])
		world_fail(world, "block %u has other calls or barriers",
			   machines[SOURCE]->at.block);
	return is_event[SOURCE] && !world_has_failed(world);
}

static void prove_block(struct agreement *agreement, u32 index)
{
	struct terms *terms = &agreement->world->terms;
	struct machine source, other, *const machines[SIDES] = { &source, &other };
	const struct block *block;

	machine_init(&source, agreement->world, SOURCE, (struct position){ index },
		     term_fresh(terms, 64));
	regset_for_each(reg, isa.registers)
		for (unsigned int word = 0; word < register_words(reg); word++)
			symbolic_word(&source.cpu, reg, word);
	regset_for_each(flag, isa.flags)
		symbolic_flag(&source.cpu, flag);
	machine_copy(&other, &source);
	other.side = OTHER;
	block = machine_block(&source);
	for (; run_both(agreement, machines); source.at.index++, other.at.index++)
		agreement_on_event(agreement, machines);
	agreement_on_registers(agreement, machines, machine_live(&source));
	if (insn_ends_block(block_last(block)))
		agreement_on_event(agreement, machines);
	else
		agreement_on_memory(agreement, machines);
	machine_free(&source);
	machine_free(&other);
}

void lockstep_prove(struct agreement *agreement)
{
	struct world *world = agreement->world;
	const struct function *source = world->sides[SOURCE].function,
			      *other = world->sides[OTHER].function;

	if (source->blocks.count != other->blocks.count)
		world_fail(world, "they have different blocks");
	for (u32 i = 0; i < source->blocks.count && !world_has_failed(world); i++) {
		const struct block *const blocks[SIDES] = { &source->blocks.at[i],
							    &other->blocks.at[i] };

		if (!have_same_edges(blocks[SOURCE], blocks[OTHER]))
			world_fail(world, "block %u leads elsewhere", i);
		else if (!are_identical(world, blocks))
			prove_block(agreement, i);
	}
	vec_for_each(inbound, &source->inbound)
		if (!world_has_failed(world) && !inbound->is_entry &&
		    world_find_paired_block(world, inbound) != inbound->block)
			world_fail(world, "a table leads elsewhere");
}
