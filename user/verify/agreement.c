// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/agreement.h"

#include <math.h>

#include "target/semantics.h"
#include "target/stack.h"
#include "target/target.h"
#include "verify/cut_points.h"
#include "verify/solver.h"

/* Shares of the time that is left. */
#define SWEEP_SHARE 0.02
#define QUESTION_SHARE 0.3
#define UNLIMITED_SECONDS 600.0
#define FIRST_REGISTER_NAME 1000

void agreement_init(struct agreement *agreement, struct world *world)
{
	*agreement = (struct agreement){ world, 2, .signatures = { sizeof(u64) } };
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(block, &world->sides[side].function->blocks) {
			vec_for_each(insn, &block->insns) {
				if (!insn->operand_count || insn->is_opaque)
					continue;
				agreement->vector_words =
					MAX(agreement->vector_words, semantics_words(insn));
				agreement->named |= side == SOURCE ? insn->reads | insn->writes : 0;
			}
		}
	}
	agreement->solver = world->options->uses_solver ? solver_create(&world->terms) : NULL;
	if (world->options->finds_cut_points)
		agreement->cut_points = cut_points_create(world, agreement->vector_words);
	for (size_t i = 0; i < SIMULATIONS; i++)
		agreement->simulations[i] = (struct evaluation){ &world->terms, i + 1 };
}

void agreement_free(struct agreement *agreement)
{
	cut_points_free(agreement->cut_points);
	solver_free(agreement->solver);
	for (size_t i = 0; i < SIMULATIONS; i++)
		evaluation_free(&agreement->simulations[i]);
	table_free(&agreement->signatures);
	vec_free(&agreement->signed_terms);
}

static u64 signature_of(struct agreement *agreement, term value)
{
	u64 signature = 0;

	for (size_t i = 0; i < SIMULATIONS; i++)
		signature = hash_with(signature, evaluation_of(&agreement->simulations[i], value));
	return signature;
}

bool agreement_look_alike(struct agreement *agreement, term a, term b)
{
	return signature_of(agreement, a) == signature_of(agreement, b);
}

static bool solve(struct agreement *agreement, term a, term b, double share)
{
	double deadline = agreement->world->options->deadline;
	double seconds = deadline ? deadline - seconds_now() : UNLIMITED_SECONDS;

	return agreement->solver && seconds > 0 && agreement_look_alike(agreement, a, b) &&
	       solver_are_equal(agreement->solver, a, b, 0, share * seconds) == ANSWER_ALWAYS;
}

bool agreement_holds(struct agreement *agreement, term a, term b)
{
	return a == b || solve(agreement, a, b, QUESTION_SHARE);
}

static void sweep(struct agreement *agreement, struct machine *machine)
{
	regset_for_each(reg, agreement->solver ? machine->insn->writes & ANY_REGISTER : 0) {
		for (unsigned int word = 0;
		     word < MIN(register_words(reg), agreement->vector_words); word++) {
			term value = symbolic_word(&machine->cpu, reg, word);
			u64 signature = signature_of(agreement, value);
			s64 known = table_find(&agreement->signatures, &signature);

			if (known < 0 && machine->side == SOURCE) {
				table_add(&agreement->signatures, &signature);
				vec_push(&agreement->signed_terms, value);
			} else if (known >= 0 && agreement->signed_terms.at[known] != value &&
				   solve(agreement, agreement->signed_terms.at[known], value,
					 SWEEP_SHARE)) {
				machine->cpu.registers[reg][word] =
					agreement->signed_terms.at[known];
			}
		}
	}
}

void agreement_step(struct agreement *agreement, struct machine *machine)
{
	if (agreement->cut_points)
		cut_points_step(agreement->cut_points, machine);
	else
		machine_step(machine);
	sweep(agreement, machine);
}

void agreement_on_markers(struct agreement *agreement, struct machine *const machines[SIDES])
{
	if (semantics_marks_target(machine_block(machines[SOURCE])->insns.at) &&
	    !semantics_marks_target(machine_block(machines[OTHER])->insns.at))
		world_fail(agreement->world, "the second lacks a marker for indirect branches");
}

void agreement_on_entry(struct agreement *agreement, struct machine *const machines[SIDES])
{
	struct terms *terms = &agreement->world->terms;

	for (int side = 0; side < SIDES; side++) {
		struct symbolic *cpu = &machines[side]->cpu;
		const struct side *own = &agreement->world->sides[side];

		machine_init(machines[side], agreement->world, side, (struct position){ 0 }, 0);
		regset_for_each(reg, isa.registers)
			for (unsigned int word = 0; word < register_words(reg); word++)
				cpu->registers[reg][word] = term_stable(
					terms, FIRST_REGISTER_NAME + reg * REGISTER_WORDS + word,
					64);
		regset_for_each(flag, isa.flags)
			cpu->flags[flag - REG_LIMIT] =
				term_stable(terms, FIRST_REGISTER_NAME + flag * REGISTER_WORDS, 1);
		cpu->registers[isa.stack_pointer][0] = term_offset(terms, own->stack, own->shift);
	}
	agreement_on_markers(agreement, machines);
}

static u32 origin_of(const struct machine *machine)
{
	const struct block *block = machine_block(machine);

	return block->insns.at[MIN(machine->at.index, block->insns.count - 1)].origin;
}

static void differ(const struct agreement *agreement, struct machine *const machines[SIDES],
		   const char *what)
{
	world_fail(agreement->world,
		   "%s is not shown to be the same at +%#x of the first and +%#x of the second",
		   what, origin_of(machines[SOURCE]), origin_of(machines[OTHER]));
}

static int by_id(const void *a, const void *b)
{
	return COMPARE(((const struct store *)a)->id, ((const struct store *)b)->id);
}

/* The order of ids is one in which they could have been made. */
static bool have_same_stores(struct machine *const machines[SIDES])
{
	if (machines[SOURCE]->stores.count != machines[OTHER]->stores.count)
		return false;
	for (int side = 0; side < SIDES; side++)
		vec_sort(&machines[side]->stores, by_id);
	for (size_t i = 0; i < machines[SOURCE]->stores.count; i++)
		if (machines[SOURCE]->stores.at[i].id != machines[OTHER]->stores.at[i].id)
			return false;
	return true;
}

static void compare_memory(struct agreement *agreement, struct machine *const machines[SIDES],
			   term dead)
{
	/* In ordo's pipelined loops, a division may still be to come. */
	if (agreement->world->faults_owed && !agreement->world->options->is_same_unit)
		differ(agreement, machines, "a fault in a division");
	if (have_same_stores(machines))
		return;
	for (int side = 0; side < SIDES; side++) {
		vec_for_each(store, &machines[side]->stores) {
			if (world_has_failed(agreement->world) ||
			    (dead && store->base == dead && store->bytes))
				continue;
			if (!store->bytes || agreement->world->options->ordered_memory ||
			    !agreement_holds(agreement, machine_read_back(machines[SOURCE], store),
					     machine_read_back(machines[OTHER], store)))
				differ(agreement, machines, "memory");
		}
	}
}

void agreement_on_memory(struct agreement *agreement, struct machine *const machines[SIDES])
{
	compare_memory(agreement, machines, 0);
}

static void compare_register(struct agreement *agreement, struct machine *const machines[SIDES],
			     unsigned int reg, unsigned int bits)
{
	struct symbolic *a = &machines[SOURCE]->cpu, *b = &machines[OTHER]->cpu;
	unsigned int words = reg >= REG_LIMIT ? 0 : register_words(reg);
	bool is_same = reg < REG_LIMIT ||
		       agreement_holds(agreement, symbolic_flag(a, reg), symbolic_flag(b, reg));

	/* ordo rebuilds no function that may hand on more of a vector than its code shows. */
	if (agreement->world->options->is_same_unit && (agreement->named & REG(reg)))
		words = MIN(words, agreement->vector_words);
	for (unsigned int word = 0; word < words && 64 * word < bits && is_same; word++)
		is_same = agreement_holds(
			agreement,
			term_truncate(a->terms, symbolic_word(a, reg, word), MIN(bits, 64)),
			term_truncate(a->terms, symbolic_word(b, reg, word), MIN(bits, 64)));
	if (!is_same)
		differ(agreement, machines, isa.register_name(reg));
}

void agreement_on_registers(struct agreement *agreement, struct machine *const machines[SIDES],
			    regset registers)
{
	regset_for_each(reg, registers)
		if (!world_has_failed(agreement->world))
			compare_register(agreement, machines, reg, 64 * REGISTER_WORDS);
}

static const struct insn *insn_of(const struct machine *machine)
{
	return &machine_block(machine)->insns.at[machine->at.index];
}

static bool are_same_instruction(struct world *world, const struct insn *a, const struct insn *b)
{
	bool is_direct = a->fixup_count && a->fixups->is_immediate && a->flow != FLOW_NEXT;

	if ((is_direct ? a->opcode != b->opcode : a->operation != b->operation) ||
	    a->use_count != b->use_count || a->fixup_count != b->fixup_count || a->is_undecoded ||
	    b->is_undecoded)
		return false;
	for (int i = 0; i < a->use_count; i++)
		if (a->uses[i].reg != b->uses[i].reg)
			return false;
	for (int i = 0; i < a->fixup_count; i++)
		if (a->fixups[i].to_block || b->fixups[i].to_block
			    ? a->fixups[i].to_block != b->fixups[i].to_block
			    : names_resolve(&world->names, world->sides[SOURCE].function, a,
					    &a->fixups[i]) !=
				      names_resolve(&world->names, world->sides[OTHER].function, b,
						    &b->fixups[i]))
			return false;
	return true;
}

static void compare_instructions(struct agreement *agreement, struct machine *const machines[SIDES])
{
	if (!are_same_instruction(agreement->world, insn_of(machines[SOURCE]),
				  insn_of(machines[OTHER])))
		differ(agreement, machines, "the instruction");
}

/* A callee may leave a register as it was, so the new value depends on the old. */
static void change_register(struct machine *machine, unsigned int reg, term event,
			    unsigned int words, bool merges)
{
	struct symbolic *cpu = &machine->cpu;

	for (unsigned int word = 0; word < words; word++) {
		term inputs[] = { event, !merges	   ? event
					 : reg < REG_LIMIT ? symbolic_word(cpu, reg, word)
							   : symbolic_flag(cpu, reg) };
		term *place =
			reg < REG_LIMIT ? &cpu->registers[reg][word] : &cpu->flags[reg - REG_LIMIT];

		*place = term_make(cpu->terms, TERM_APPLY, reg < REG_LIMIT ? 64 : 1,
				   hash_with(reg, word), inputs, ARRAY_SIZE(inputs));
	}
}

void agreement_on_event(struct agreement *agreement, struct machine *const machines[SIDES])
{
	const struct insn *insn = insn_of(machines[SOURCE]);
	regset spared = insn->flow == FLOW_CALL ? insn->preserves | REG(isa.stack_pointer) : 0,
	       named = 0;
	regset changed = ((insn->is_opaque && !insn_ends_block(insn)
				   ? isa.registers & ~REG(isa.stack_pointer)
				   : 0) |
			  insn->writes) &
			 ~spared;
	term event = term_fresh(&agreement->world->terms, 64);

	for (int i = 0; i < insn->use_count; i++)
		named |= insn->uses[i].role & (USE_READ | USE_MERGE) ? REG(insn->uses[i].reg) : 0;
	/* Only a call can look at registers that its text does not imply. */
	if (insn->flow != FLOW_CALL && agreement->world->sides[SOURCE].frame_pointer != REG_NONE)
		spared |=
			REG(agreement->world->sides[SOURCE].frame_pointer) & ~named & ~insn->writes;
	compare_instructions(agreement, machines);
	agreement_on_registers(agreement, machines,
			       insn_ends_block(insn) ? named | (insn->reads & ANY_FLAG)
						     : named | (insn->reads & ~spared));
	agreement_on_memory(agreement, machines);
	for (int side = 0; side < SIDES; side++) {
		regset_for_each(reg, changed & ~spared)
			change_register(machines[side], reg, event,
					reg < REG_LIMIT ? register_words(reg) : 1,
					!(insn->writes & ~insn->merges & REG(reg)));
		if (insn->flow == FLOW_CALL)
			machine_clear_below_stack(machines[side], 0);
		machines[side]->memory = event;
		machines[side]->stores.count = 0;
	}
}

static unsigned int result_bits(const struct function *function, unsigned int reg)
{
	static const u8 bits[TYPE_COUNT] = {
		[TYPE_I8] = 8, [TYPE_I16] = 16, [TYPE_I32] = 32, [TYPE_F32] = 32, [TYPE_F64] = 64
	};
	bool is_float = function->signature.returns >= TYPE_F32;

	return reg == isa.result_registers[is_float] && bits[function->signature.returns]
		       ? bits[function->signature.returns]
		       : 64 * REGISTER_WORDS;
}

void agreement_on_exit(struct agreement *agreement, struct machine *const machines[SIDES])
{
	struct world *world = agreement->world;
	const struct function *function = world->sides[SOURCE].function;
	const struct insn *insn = insn_of(machines[SOURCE]);
	regset leaves = machine_block(machines[SOURCE])->leaves | function->reserved;
	bool is_flat = world->frames == FRAMES_FLAT;

	compare_instructions(agreement, machines);
	if (insn->flow == FLOW_TRAP && !is_flat)
		leaves = 0;
	for (int i = 0; i < insn->use_count; i++)
		leaves |= insn->uses[i].role & USE_READ ? REG(insn->uses[i].reg) : 0;
	regset_for_each(reg, leaves & ~(is_flat ? 0 : REG(isa.stack_pointer)))
		if (!world_has_failed(world))
			compare_register(agreement, machines, reg,
					 insn->flow == FLOW_RETURN &&
							 !agreement->world->options->is_same_unit
						 ? result_bits(function, reg)
						 : 64 * REGISTER_WORDS);
	for (int side = 0; side < SIDES && !is_flat && insn->flow != FLOW_TRAP; side++)
		if (symbolic_word(&machines[side]->cpu, isa.stack_pointer, 0) !=
		    term_offset(&world->terms, world->sides[side].stack, world->sides[side].shift))
			differ(agreement, machines, isa.register_name(isa.stack_pointer));
	compare_memory(agreement, machines,
		       world->frames == FRAMES_SHARED ? world->sides[SOURCE].stack : 0);
}
