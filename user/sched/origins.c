// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/origins.h"

#include "target/target.h"

enum {
	UNKNOWN,
	STACK,
	CONSTANT,
	NUMBER, /* made of no pointer, although a program may use it as one */
	/* No origins: a part of the value comes from outside, and may be a distance to elsewhere.
	 */
	NEAR,
	FAR,	 /* and has more than 16 bits */
	STRAYED, /* such a distance from a restrict argument, which reaches no other's object */
	FIRST_ARGUMENT,
	FIRST_SYMBOL = FIRST_ARGUMENT + MAX_ARGUMENT_REGISTERS,
	ORIGINS = 64
};

#define DISTANCE (BIT(NEAR) | BIT(FAR))
#define ANYTHING (BIT(UNKNOWN) | DISTANCE)
#define ARGUMENTS (BIT(FIRST_SYMBOL) - BIT(FIRST_ARGUMENT))
#define SYMBOLS (~(BIT(FIRST_SYMBOL) - 1))
/* No pointer fits in fewer bytes, not even as a distance. */
#define POINTER_BYTES 4

/* For each register, the origins that its value may have. */
struct state {
	u64 of[REG_LIMIT];
};

/* A variable of known extent, or else all of a section. Undefined ones have their index. */
struct variable {
	u32 section;
	u64 start, size;
};

struct analysis {
	struct function *function;
	struct variable variables[ORIGINS];
	size_t variable_end;
	u64 restricted; /* arguments whose objects nothing else reaches */
	u64 escaped;	/* origins whose pointers have gone to memory or to other code */
	bool no_alias;
};

static u64 origin_of_symbol(struct analysis *analysis, u32 index)
{
	const struct object *object = analysis->function->object;
	const struct symbol *symbol = &object->symbols.at[index];
	struct variable variable = { .start = index };
	size_t bit = FIRST_SYMBOL;

	if (symbol->section == SHN_ABS || !index)
		return BIT(UNKNOWN);
	if (symbol_in_section(symbol)) {
		if (!(object->sections.at[symbol->section].flags & SHF_WRITE) &&
		    symbol->binding != STB_WEAK)
			return BIT(CONSTANT);
		variable = symbol->size ? (struct variable){ symbol->section, symbol->value,
							     symbol->size }
					: (struct variable){ symbol->section, 0, INT64_MAX };
	}
	while (bit < analysis->variable_end &&
	       (analysis->variables[bit].section != variable.section ||
		analysis->variables[bit].start != variable.start ||
		analysis->variables[bit].size != variable.size))
		bit++;
	if (bit == ORIGINS)
		return BIT(UNKNOWN);
	analysis->variables[bit] = variable;
	analysis->variable_end = MAX(analysis->variable_end, bit + 1);
	return BIT(bit);
}

static u64 origin_of_fixups(struct analysis *analysis, const struct insn *insn, bool is_immediate)
{
	u64 origins = 0;

	for (int i = 0; i < insn->fixup_count; i++)
		if (insn->fixups[i].is_immediate == is_immediate && !insn->fixups[i].to_block)
			origins |= origin_of_symbol(analysis, insn->fixups[i].target);
	/* An executable has only the address, and that of x - 1 may lie in another section than x.
	 */
	if (origins && analysis->function->object->is_linked && !insn_accesses_memory(insn))
		return BIT(UNKNOWN);
	return origins;
}

static u64 origin_of_sum(u64 a, u64 b)
{
	return ((a | b) & ~BIT(NUMBER)) | (a & b & BIT(NUMBER));
}

/* The origins that are certainly pointers. Without a signature, an argument may be a count. */
static u64 pointers_among(const struct analysis *analysis, u64 origins)
{
	return origins & (SYMBOLS | BIT(STACK) | BIT(CONSTANT) |
			  (analysis->function->signature.known ? ARGUMENTS : 0));
}

static u64 origin_of_address(struct analysis *analysis, const struct insn *insn,
			     const struct state *state)
{
	const struct address *address = &insn->address;
	u64 origins = origin_of_fixups(analysis, insn, false) ?: BIT(NUMBER);

	if (address->base != REG_NONE)
		origins = origin_of_sum(origins, state->of[address->base]);
	if (address->index != REG_NONE)
		origins |= state->of[address->index] & DISTANCE;
	/* What is scaled is a count, unless it is made of pointers or nothing else is. */
	if (address->index != REG_NONE &&
	    (address->scale == 1 || !pointers_among(analysis, origins) ||
	     pointers_among(analysis, state->of[address->index])))
		origins = origin_of_sum(origins, state->of[address->index]);
	return origins;
}

static u64 origin_of_inputs(struct analysis *analysis, const struct insn *insn,
			    const struct state *state)
{
	u64 origins = origin_of_fixups(analysis, insn, true);

	if (insn->is_sum)
		return origin_of_sum(origins ?: BIT(NUMBER),
				     origin_of_address(analysis, insn, state));
	for (int i = 0; i < insn->use_count; i++)
		if ((insn->uses[i].role & (USE_READ | USE_ADDRESS)) == USE_READ &&
		    !(insn->uses[i].reg == isa.stack_pointer && (insn->uses[i].role & USE_WRITE)))
			origins |= state->of[insn->uses[i].reg];
	if (insn->address.is_in_got || !insn_accesses_memory(insn))
		return origins | origin_of_fixups(analysis, insn, false);
	if (!insn->loads)
		return origins;
	return origins | (insn->access_size >= POINTER_BYTES ? ANYTHING : BIT(NEAR));
}

static void step_over_opaque(struct analysis *analysis, const struct insn *insn,
			     struct state *state)
{
	regset_for_each(reg, isa.registers & ~REG(isa.stack_pointer) & ~insn->preserves) {
		analysis->escaped |= state->of[reg];
		state->of[reg] |= ANYTHING;
	}
}

/* Only a sum keeps a pointer in its object. Other arithmetic may turn it into a distance to any. */
static u64 origin_of_result(const struct analysis *analysis, const struct insn *insn, u64 inputs)
{
	if (insn->is_sum || (insn->address.is_in_got && !(insn->writes & ANY_FLAG)))
		return inputs;
	inputs |= (inputs & ~DISTANCE ? 0 : BIT(NUMBER)) |
		  (pointers_among(analysis, inputs) ? ANYTHING : 0);
	return insn->is_narrow ? inputs & ~BIT(FAR) : inputs;
}

/* Only the IR can tell a pointer that was indexed from an integer that was added to. */
static u64 origin_of_access(struct analysis *analysis, const struct insn *insn,
			    const struct state *state)
{
	const struct signature *signature = &analysis->function->signature;
	u64 origins = origin_of_address(analysis, insn, state);

	if (insn->address.is_in_got)
		return BIT(CONSTANT);
	/* Where the IR shows that something may leave its object, not even a counter is trusted. */
	if (signature->known &&
	    (insn->address.index != REG_NONE ||
	     (insn->address.base != REG_NONE && insn->address.base != isa.stack_pointer)))
		origins |= DISTANCE;
	if ((origins & BIT(NEAR)) && !signature->in_bounds) {
		/* A small index into constants is taken for a table lookup. */
		u64 bases = SYMBOLS | BIT(STACK) | (origins & BIT(FAR) ? BIT(CONSTANT) : 0);

		origins |= origins & bases ? BIT(UNKNOWN) : 0;
		origins |= origins & analysis->restricted ? BIT(STRAYED) : 0;
	}
	origins &= ~DISTANCE;
	if (!origins || (origins & BIT(NUMBER)) || (insn->address.segment && !(origins & SYMBOLS)))
		origins |= BIT(UNKNOWN);
	return origins & ~BIT(NUMBER);
}

static void step(struct analysis *analysis, struct insn *insn, struct state *state)
{
	u64 inputs = origin_of_inputs(analysis, insn, state);

	if (insn_accesses_memory(insn))
		insn->origins = origin_of_access(analysis, insn, state);
	if (insn->stores)
		analysis->escaped |= inputs;
	if (insn->is_opaque)
		step_over_opaque(analysis, insn, state);
	regset_for_each(reg, insn->writes & ANY_REGISTER & ~REG(isa.stack_pointer))
		state->of[reg] = origin_of_result(
			analysis, insn, inputs | (insn->merges & REG(reg) ? state->of[reg] : 0));
	if (!(insn->writes & REG(isa.stack_pointer)) || insn_accesses_memory(insn))
		return;
	/* After a switch of stacks, the stack may be anywhere. */
	if (inputs & ~(BIT(STACK) | BIT(NUMBER) | DISTANCE))
		analysis->escaped |= BIT(STACK);
	if (!(inputs & BIT(STACK)) && insn->is_sum)
		state->of[isa.stack_pointer] |= inputs;
}

static void describe_arguments(struct analysis *analysis, struct state *state)
{
	const u8 *registers = isa.argument_registers;
	const struct signature *signature = &analysis->function->signature;
	const char *kind = signature->parameters;

	for (size_t i = 0; i < isa.argument_register_count; i++) {
		kind += strspn(kind, "fdv");
		state->of[registers[i]] =
			BIT(*kind == PARAMETER_INTEGER ? NUMBER : FIRST_ARGUMENT + i);
		if (*kind != PARAMETER_POINTER && *kind != PARAMETER_RESTRICT)
			state->of[registers[i]] |= DISTANCE;
		if (*kind == PARAMETER_RESTRICT)
			analysis->restricted |= BIT(FIRST_ARGUMENT + i);
		kind += *kind && *kind != PARAMETER_OTHER;
	}
}

static struct state *initial_states(struct analysis *analysis)
{
	const struct function *function = analysis->function;
	struct state *states = xcalloc(function->blocks.count, sizeof(*states));

	for (size_t i = 0; i < function->blocks.count; i++) {
		bool is_entry = function->blocks.at[i].is_entry || function->has_unknown_entries;

		for (int reg = 0; is_entry && reg < REG_LIMIT; reg++)
			states[i].of[reg] = ANYTHING;
		states[i].of[isa.stack_pointer] = BIT(STACK);
	}
	/* Code for a fixed address has bare numbers that are pointers. */
	if (!function->has_own_convention && !function->object->is_fixed)
		describe_arguments(analysis, &states[0]);
	if (function->has_side_entries || function->has_unknown_entries ||
	    function->has_own_convention)
		analysis->escaped = UINT64_MAX;
	return states;
}

static bool merge_into(struct state *into, const struct state *from)
{
	u64 added = 0;

	for (int reg = 0; reg < REG_LIMIT; reg++) {
		added |= from->of[reg] & ~into->of[reg];
		into->of[reg] |= from->of[reg];
	}
	return added;
}

/* For a <= b. */
static bool may_overlap(const struct analysis *analysis, u64 a, u64 b)
{
	const struct variable *first = &analysis->variables[a], *second = &analysis->variables[b];
	u64 private = BIT(STACK) | analysis->restricted, both = BIT(a) | BIT(b);

	if (both & BIT(CONSTANT))
		return false;
	if (both & BIT(STRAYED))
		return a != b &&
		       !(both & (analysis->restricted | (BIT(STACK) & ~analysis->escaped)));
	if (a == b)
		return true;
	if (a == UNKNOWN)
		return !(BIT(b) & private & ~analysis->escaped);
	if (both & private)
		return false;
	if (BIT(a) & ARGUMENTS)
		return !(analysis->no_alias && (BIT(b) & ARGUMENTS));
	return first->section && first->section == second->section &&
	       (first->start - second->start < second->size ||
		second->start - first->start < first->size);
}

static void fill_reach(const struct analysis *analysis)
{
	u64 overlaps[ORIGINS] = { 0 };

	for (size_t a = 0; a < analysis->variable_end; a++)
		for (size_t b = 0; b < analysis->variable_end; b++)
			if (may_overlap(analysis, MIN(a, b), MAX(a, b)))
				overlaps[a] |= BIT(b);
	vec_for_each(block, &analysis->function->blocks) {
		vec_for_each(insn, &block->insns) {
			/* A store that seems to go to a constant has been misunderstood. */
			if (insn->stores && (insn->origins & BIT(CONSTANT)))
				insn->origins |= BIT(UNKNOWN);
			insn->reach = 0;
			mask_for_each(origin, insn->origins)
				insn->reach |= overlaps[origin];
		}
	}
}

void origins_annotate(struct function *function, bool no_alias)
{
	struct analysis analysis = { function, .variable_end = FIRST_SYMBOL, .no_alias = no_alias };
	struct state *states = initial_states(&analysis);

	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < function->blocks.count; i++) {
			struct state state = states[i];

			vec_for_each(insn, &function->blocks.at[i].insns)
				step(&analysis, insn, &state);
			vec_for_each(successor, &function->blocks.at[i].successors)
				changed |= merge_into(&states[*successor], &state);
		}
	}
	fill_reach(&analysis);
	free(states);
}
