// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/routine_proof.h"

#include "target/context.h"
#include "target/semantics.h"
#include "target/step.h"
#include "target/target.h"
#include "verify/term_integer.h"

/*
 * What holds whenever a block is entered. It is what the edges from earlier blocks agree on, so it
 * names no atom of this block or a later one, the block's phis aside. Edges back must keep it.
 */
struct entry {
	const struct statement *first;
	u32 code_block;
	integer *slots; /* the carried ones, where they are known; NULL until an edge leads here */
	u64 stack;	/* the pointer, from that at the function's entry */
};

/* Memory that never changes. */
struct fixed_word {
	term address, content;
};

struct prover {
	struct symbolic cpu;
	const struct routine *routine;
	const struct function *function;
	struct slot_hints hints;
	struct buffer *why;
	bool has_failed;

	struct meaning meaning;
	struct terms terms;
	struct translation translation;
	struct entry *entries; /* by block */
	VEC(struct fixed_word) fixed_words;
	term stack, *slots;
	const struct statement *next; /* the first after the last store that the code has made */
};

static void require(struct prover *prover, bool holds, const char *otherwise)
{
	if (!holds && !prover->has_failed)
		buffer_printf(prover->why, "%s", otherwise);
	prover->has_failed |= !holds;
}

static term term_for(struct prover *prover, integer value)
{
	term variable = term_fresh(&prover->terms, 64);

	translation_set(&prover->translation, variable, value);
	return variable;
}

static integer meant(const struct prover *prover, const struct statement *statement, size_t operand)
{
	return prover->meaning.values[statement->operands[operand]][0];
}

static bool is(struct prover *prover, term value, integer wanted)
{
	return value && translation_of(&prover->translation, value) == wanted;
}

/* Whether it is the stack pointer at the entry plus a constant, which literal terms do not add up.
 */
static bool find_position(const struct prover *prover, term address, u64 *position)
{
	const struct terms *terms = &prover->terms;

	for (*position = 0; address != prover->stack;
	     address = term_operands(terms, address)->term) {
		const struct term_node *node = term_node(terms, address);

		if (node->op != TERM_SUM || node->width != 64 || node->count != 1 ||
		    term_operands(terms, address)->factor != 1)
			return false;
		*position += node->constant;
	}
	return true;
}

static u64 stack_position(struct prover *prover)
{
	u64 position;

	require(prover,
		find_position(prover, prover->cpu.registers[isa.stack_pointer][0], &position),
		"the stack pointer is lost");
	return position;
}

/* NULL if the address is not on the stack. */
static term *find_slot(struct prover *prover, term address, unsigned int bytes)
{
	u64 position, slot;

	if (!find_position(prover, address, &position))
		return NULL;
	slot = -position / STACK_WORD - 1;
	require(prover,
		slot < prover->hints.slot_count && steps_slot_position(slot) == (s64)position &&
			bytes == STACK_WORD &&
			(s64)(stack_position(prover) - position) <=
				(s64)prover->routine->has_red_zone * RED_ZONE_BYTES,
		"an access to the stack is to no slot");
	return prover->has_failed ? prover->slots : &prover->slots[slot];
}

static bool is_effect(const struct statement *statement)
{
	return statement->kind == STATEMENT_STORE || statement_ends_block(statement);
}

static term load(struct symbolic *cpu, term address, unsigned int bytes)
{
	struct prover *prover = (struct prover *)cpu;
	const struct statement *statements = prover->routine->statements.at;
	term *slot = find_slot(prover, address, bytes);

	if (slot)
		return *slot = *slot ?: term_fresh(cpu->terms, 64);
	vec_for_each(fixed, &prover->fixed_words)
		if (fixed->address == address && bytes == sizeof(u64))
			return fixed->content;
	for (const struct statement *own = prover->next; !is_effect(own); own++)
		if (own->kind == STATEMENT_LOAD && own->width == 8 * bytes &&
		    is(prover, address, meant(prover, own, 0)))
			return term_for(prover, prover->meaning.values[own - statements][0]);
	require(prover, false, "a load is none of the IR's");
	return address;
}

static const struct statement *next_effect(const struct prover *prover)
{
	const struct statement *effect = prover->next;

	while (!is_effect(effect))
		effect++;
	return effect;
}

static void store(struct symbolic *cpu, term address, unsigned int bytes, term value)
{
	struct prover *prover = (struct prover *)cpu;
	const struct statement *own;
	term *slot = find_slot(prover, address, bytes);

	if (slot) {
		*slot = value;
		return;
	}
	own = next_effect(prover);
	require(prover,
		own->kind == STATEMENT_STORE &&
			prover->routine->statements.at[own->operands[1]].width == 8 * bytes &&
			is(prover, address, meant(prover, own, 0)),
		"a store is not the IR's next");
	require(prover,
		is(prover, term_truncate(cpu->terms, value, 8 * bytes), meant(prover, own, 1)),
		"a stored value differs");
	prover->next = prover->has_failed ? own : own + 1;
}

static term access_vaguely(struct symbolic *cpu, term how, bool stores)
{
	require((struct prover *)cpu, false, "an access is not a plain one");
	return how;
}

static void require_alignment(struct symbolic *cpu, term address, unsigned int bytes)
{
	access_vaguely(cpu, address, false);
}

static void may_fault(struct symbolic *cpu, term cause)
{
	require((struct prover *)cpu, false, "an instruction may fault");
}

static term add_fixed_word(struct prover *prover, term content)
{
	*vec_add(&prover->fixed_words) =
		(struct fixed_word){ term_fresh(&prover->terms, 64), content };
	return vec_last(&prover->fixed_words)->address;
}

/* By the variable that a place lies in, or no term. */
static term name_place(struct prover *prover, const struct symbol *named, struct place place)
{
	const struct object *object = prover->function->object;
	const struct symbol *found = named->type == STT_SECTION ? NULL : named;

	vec_for_each(symbol, &object->symbols)
		if (named->type == STT_SECTION && symbol->type == STT_OBJECT &&
		    symbol->section == place.section &&
		    (u64)place.offset - symbol->value < symbol->size)
			found = symbol;
	return found ? term_offset(&prover->terms,
				   term_for(prover, meaning_symbol(&prover->meaning, found->name)),
				   place.offset - (symbol_in_section(found) ? found->value : 0))
		     : 0;
}

static term resolve(struct symbolic *cpu, const struct insn *insn, const struct fixup *fixup)
{
	struct prover *prover = (struct prover *)cpu;
	const struct object *object = prover->function->object;
	const struct relocation_type *type = isa.relocation_type(fixup->type);
	s64 addend = fixup->addend + insn->length - fixup->offset;
	struct place place = object_place(object, fixup->target, addend);
	const struct section *section = &object->sections.at[place.section];
	term address;

	place.offset = place.section ? place.offset : addend;
	address = name_place(prover, &object->symbols.at[fixup->target], place);
	if (type->is_relative && address && type->base == BASE_GOT_ENTRY && !addend)
		return add_fixed_word(prover, address);
	if (type->is_relative && address && type->base == BASE_SYMBOL)
		return address;
	require(prover,
		type->is_relative && type->base == BASE_SYMBOL && place.section &&
			!(section->flags & SHF_WRITE) && !section->relocations.count &&
			(u64)place.offset < section->bytes.size &&
			place.offset + sizeof(u64) <= section->bytes.size,
		"a symbol is none of the IR's");
	return add_fixed_word(
		prover, term_constant(cpu->terms,
				      prover->has_failed
					      ? 0
					      : load_unsigned(section->bytes.bytes + place.offset,
							      sizeof(u64))));
}

static const struct statement *find_pass(const struct entry *from, u32 phi)
{
	const struct statement *pass = from->first;

	while (!statement_ends_block(pass) && (pass->kind != STATEMENT_PASS || pass->number != phi))
		pass++;
	return pass;
}

static void pass_phis(struct prover *prover, const struct entry *from, const struct entry *to,
		      integer *slots)
{
	for (const struct statement *phi = to->first; phi->kind == STATEMENT_PHI; phi++) {
		const struct statement *pass = find_pass(from, phi->number);

		for (u32 i = 0; i < statement_words(phi); i++) {
			integer *slot = &slots[VALUE_WORDS * phi->number + i];

			require(prover,
				pass->kind == STATEMENT_PASS &&
					*slot == prover->meaning.values[pass->operands[0]][i],
				"a value for another block differs");
			*slot = prover->meaning.values[phi - prover->routine->statements.at][i];
		}
	}
}

static void follow_edge(struct prover *prover, const struct entry *from, u32 block, s64 code_block)
{
	struct entry *to = &prover->entries[block];
	u32 count = prover->hints.carried_count;
	integer *slots = xcalloc(count, sizeof(integer));

	require(prover, to->code_block == code_block, "a branch leads elsewhere");
	for (u32 i = 0; i < count; i++)
		slots[i] = prover->slots[i] ? translation_of(&prover->translation, prover->slots[i])
					    : 0;
	pass_phis(prover, from, to, slots);
	if (!to->slots) {
		require(prover, to > from, "a block is out of order");
		to->stack = stack_position(prover);
		to->slots = slots;
		return;
	}
	require(prover, to->stack == stack_position(prover), "the stack pointer is lost");
	for (u32 i = 0; i < count; i++) {
		bool is_kept = !to->slots[i] || to->slots[i] == slots[i];

		require(prover, is_kept || to > from, "a loop changes what it should keep");
		to->slots[i] = is_kept ? to->slots[i] : 0;
	}
	free(slots);
}

static bool has_extra_jump(const struct statement *end)
{
	return end->kind == STATEMENT_BRANCH && end->targets[0] != end->block + 1 &&
	       end->targets[1] != end->block + 1;
}

static void end_in_branch(struct prover *prover, const struct entry *entry,
			  const struct statement *end)
{
	const struct block *block = &prover->function->blocks.at[entry->code_block];
	term taken = block_last(block)->flow == FLOW_BRANCH
			     ? semantics_condition(&prover->cpu, block_last(block))
			     : 0;
	bool is_inverted = !is(prover, taken, meant(prover, end, 0));
	s64 otherwise = entry->code_block + 1;

	require(prover,
		taken && (!is_inverted ||
			  is(prover, term_is_zero(&prover->terms, taken), meant(prover, end, 0))),
		"a branch has another condition");
	if (has_extra_jump(end))
		otherwise = block[1].insns.count == 1 && block[1].insns.at->flow == FLOW_JUMP
				    ? insn_target_block(block[1].insns.at)
				    : -1;
	follow_edge(prover, entry, end->targets[is_inverted], insn_target_block(block_last(block)));
	follow_edge(prover, entry, end->targets[!is_inverted], otherwise);
}

static void end_block(struct prover *prover, const struct entry *entry, const struct insn *last)
{
	const struct statement *end = next_effect(prover);

	require(prover, statement_ends_block(end), "a store is missing");
	if (end->kind == STATEMENT_BRANCH) {
		end_in_branch(prover, entry, end);
	} else if (end->kind == STATEMENT_JUMP) {
		require(prover, last->flow == FLOW_NEXT || last->flow == FLOW_JUMP,
			"a jump is missing");
		follow_edge(prover, entry, end->targets[0],
			    last->flow == FLOW_JUMP ? insn_target_block(last)
						    : entry->code_block + 1);
	} else {
		require(prover,
			last->flow == FLOW_RETURN && !last->operand_count &&
				!stack_position(prover),
			"it does not return where the IR does");
		for (u32 i = 0; i < VALUE_WORDS && end->operands[i]; i++)
			require(prover,
				is(prover,
				   prover->cpu.registers[context_result_register(false, i)][0],
				   meant(prover, end, i)),
				"the result differs");
	}
}

static void prove_block(struct prover *prover, const struct entry *entry)
{
	const struct block *block = &prover->function->blocks.at[entry->code_block];
	struct symbolic *cpu = &prover->cpu;

	*cpu = (struct symbolic){ cpu->ops, cpu->terms };
	cpu->registers[isa.stack_pointer][0] = term_offset(cpu->terms, prover->stack, entry->stack);
	for (u32 i = 0; i < isa.argument_register_count && entry == prover->entries; i++)
		cpu->registers[isa.argument_registers[i]][0] =
			term_for(prover, meaning_argument(&prover->meaning, i));
	for (u32 i = 0; i < prover->hints.slot_count; i++)
		prover->slots[i] =
			entry->slots && i < prover->hints.carried_count && entry->slots[i]
				? term_for(prover, entry->slots[i])
				: 0;
	prover->next = entry->first;
	for (size_t i = 0; i < block_body_length(block) && !prover->has_failed; i++) {
		const struct insn *insn = &block->insns.at[i];

		require(prover,
			insn->flow == FLOW_NEXT &&
				!(insn->writes & isa.callee_saved & ~REG(isa.stack_pointer)) &&
				semantics_are_known(insn) &&
				semantics_execute(cpu, insn, isa.flags),
			"an instruction is not understood");
		/* A signal may overwrite what the stack pointer has left behind. */
		if ((insn->writes & REG(isa.stack_pointer)))
			memset(prover->slots, 0, prover->hints.slot_count * sizeof(term));
	}
	if (!prover->has_failed)
		end_block(prover, entry, block_last(block));
}

static void pair_blocks(struct prover *prover)
{
	const struct routine *routine = prover->routine;
	u32 code_block = 0;

	for (size_t i = 1; i < routine->statements.count; i++) {
		const struct statement *statement = &routine->statements.at[i];
		struct entry *entry = &prover->entries[statement->block];

		if (!entry->first)
			*entry = (struct entry){ statement, code_block++ };
		code_block += has_extra_jump(statement);
	}
	require(prover,
		code_block == prover->function->blocks.count &&
			VALUE_WORDS * routine->phi_count <= prover->hints.carried_count &&
			prover->hints.carried_count <= prover->hints.slot_count,
		"its blocks do not pair with the IR's");
}

bool routine_proof_find(const struct routine *routine, const struct function *function,
			struct slot_hints hints, struct buffer *why)
{
	static const struct symbolic_ops ops = { load,		 store,
						 access_vaguely, require_alignment,
						 may_fault,	 resolve };
	struct prover prover = { { &ops, &prover.terms },
				 routine,
				 function,
				 hints,
				 why,
				 .meaning = meaning_of(routine),
				 { .is_literal = true },
				 { &prover.meaning, &prover.terms },
				 xcalloc(routine->block_count, sizeof(struct entry)),
				 .slots = xcalloc(hints.slot_count + 1, sizeof(term)) };

	prover.stack = term_fresh(&prover.terms, 64);
	pair_blocks(&prover);
	for (u32 i = 0; i < routine->block_count && !prover.has_failed; i++)
		prove_block(&prover, &prover.entries[i]);
	for (u32 i = 0; i < routine->block_count; i++)
		free(prover.entries[i].slots);
	free(prover.entries);
	free(prover.slots);
	vec_free(&prover.fixed_words);
	translation_free(&prover.translation);
	terms_free(&prover.terms);
	meaning_free(&prover.meaning);
	return !prover.has_failed;
}
