// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/save.h"

#include "object/exceptions.h"
#include "target/x86/decode.h"
#include "target/x86/encode.h"

#define WORD 8
#define PUSH 0x50
#define POP 0x58
#define REX_B 0x41

/* Positions on the stack count from the return address. */
#define NOT_KNOWN INT64_MIN
#define NOT_REACHED INT64_MAX

struct stack_use {
	bool is_understood; /* every exit and every access above the frame has been found */
	bool leaks_address; /* so that stack arguments could be reached in other ways */
	VEC(struct insn *) callers_side; /* accesses to the return address or to arguments */
};

bool x86_is_exit(const struct insn *insn)
{
	return insn->flow == FLOW_RETURN ||
	       (insn->flow == FLOW_JUMP && insn_target_block(insn) < 0);
}

/* Where an instruction's address or sum points, if that follows from the stack pointer alone. */
static s64 position_of(const struct insn *insn, s64 top)
{
	if (top == NOT_KNOWN || insn->address.base != RSP || insn->address.index != REG_NONE)
		return NOT_KNOWN;
	return top + insn->address.offset;
}

static s64 top_after(const struct insn *insn, s64 top)
{
	if (top == NOT_KNOWN || !(insn->writes & REG(RSP)) || insn->flow != FLOW_NEXT)
		return top;
	if (x86_is_push(insn) || x86_is_pop(insn))
		return top + (x86_is_pop(insn) ? WORD : -WORD);
	return insn->is_sum ? position_of(insn, top) : NOT_KNOWN;
}

/* The stack pointer at the start of each block. */
static s64 *trace_stack(const struct function *function)
{
	s64 *tops = xcalloc(function->blocks.count, sizeof(*tops));

	for (size_t i = 1; i < function->blocks.count; i++)
		tops[i] = NOT_REACHED;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < function->blocks.count; i++) {
			s64 top = tops[i];

			if (top == NOT_REACHED)
				continue;
			vec_for_each(insn, &function->blocks.at[i].insns)
				top = top_after(insn, top);
			vec_for_each(next, &function->blocks.at[i].successors) {
				changed |= tops[*next] != top && tops[*next] != NOT_KNOWN;
				tops[*next] = tops[*next] == NOT_REACHED || tops[*next] == top
						      ? top
						      : NOT_KNOWN;
			}
		}
	}
	return tops;
}

static void note_stack_use(struct insn *insn, s64 top, struct stack_use *use)
{
	/* These have a stack operand of their own, which hides any other. */
	bool uses_top = insn->flow != FLOW_NEXT || x86_is_push(insn) || x86_is_pop(insn);
	s64 position = position_of(insn, top);

	if (x86_is_exit(insn))
		use->is_understood &= top == 0 && (insn->flow == FLOW_JUMP || insn->length <= 2);
	/* Profilers expect the return address next to a saved frame pointer. */
	if (insn->is_sum && insn->uses[0].reg == RBP && position == -WORD)
		use->is_understood = false;
	for (const struct use *operand = insn->uses; operand < insn->uses + insn->use_count;
	     operand++) {
		if (operand->reg != RSP)
			continue;
		if (uses_top)
			use->is_understood &= (operand->role & USE_FIXED) != 0;
		else if (!(insn->writes & REG(RSP)))
			use->leaks_address |=
				!(operand->role & USE_ADDRESS) || position == NOT_KNOWN;
	}
	if (!uses_top && insn_accesses_memory(insn) && position >= 0)
		vec_push(&use->callers_side, insn);
}

static struct stack_use find_stack_use(const struct function *function)
{
	struct stack_use use = { .is_understood = true };
	s64 *tops = trace_stack(function);

	for (size_t i = 0; i < function->blocks.count && use.is_understood; i++) {
		const struct block *block = &function->blocks.at[i];
		enum flow flow = block_last(block)->flow;
		s64 top = tops[i] == NOT_REACHED ? NOT_KNOWN : tops[i];

		use.is_understood =
			flow != FLOW_INDIRECT && !(flow == FLOW_BRANCH && block->leaves);
		vec_for_each(insn, &block->insns) {
			/* A function that pops its return address would pop something else. */
			use.is_understood &= top != NOT_KNOWN && top <= 0;
			note_stack_use(insn, top, &use);
			top = top_after(insn, top);
		}
	}
	free(tops);
	return use;
}

static bool takes_registers_only(const struct signature *signature)
{
	size_t integers = 0, count = strlen(signature->parameters);

	for (size_t i = 0; i < count; i++)
		integers += strchr("ipr", signature->parameters[i]) != NULL;
	return signature->known && !strchr(signature->parameters, PARAMETER_OTHER) &&
	       integers <= 6 && count - integers <= 8;
}

static bool has_plain_unwinding(const struct frame *frame)
{
	if (!frame)
		return true;
	vec_for_each(rule, &frame->rules)
		if (rule->kind == CFI_RAW || rule->offset == 0)
			return false;
	return !frame->from_scratch;
}

static bool can_make_room(const struct function *function)
{
	struct stack_use use = find_stack_use(function);
	bool possible = use.is_understood &&
			(!use.leaks_address || takes_registers_only(&function->signature));

	vec_for_each(access, &use.callers_side) {
		struct insn trial = **access;

		possible &= x86_displace(&trial, 6 * WORD);
	}
	vec_free(&use.callers_side);
	return possible;
}

regset x86_savable(const struct function *function)
{
	regset untouched = CALLEE_SAVED & ~function->reserved;

	if (function->pinned || function->saved || function->has_side_entries ||
	    function->has_unknown_entries || function->has_own_convention ||
	    !has_plain_unwinding(function->frame) || frame_has_exception_table(function->frame))
		return 0;
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			if (insn->is_opaque &&
			    (insn->flow != FLOW_CALL || (insn->reads & ALL_FLAGS)))
				return 0;
			/* Restoring a global register variable would undo what a callee did to it.
			 */
			if (insn->flow == FLOW_CALL)
				untouched &= function->unreserved;
			for (int i = 0; i < insn->use_count; i++)
				untouched &= ~REG(insn->uses[i].reg);
		}
	}
	return untouched && can_make_room(function) ? untouched : 0;
}

/* An even number of words, so that the stack keeps its alignment. */
static s64 room_for(regset saved)
{
	return (s64)align_up(regset_count(saved), 2) * WORD;
}

void x86_save(struct function *function, regset registers)
{
	struct stack_use use = find_stack_use(function);

	vec_for_each(access, &use.callers_side)
		x86_displace(*access, (s32)room_for(registers));
	vec_free(&use.callers_side);
	function->saved = registers;
	vec_for_each(block, &function->blocks) {
		block->leaves &= ~registers;
		vec_for_each(insn, &block->insns)
			insn->reads &= ~registers;
	}
}

/* The registers in the order of their pushes. An odd one out is pushed twice. */
static size_t list_pushes(regset saved, u8 *registers)
{
	size_t count = 0;

	regset_for_each(reg, saved)
		registers[count++] = reg;
	if (count % 2) {
		registers[count] = registers[count - 1];
		count++;
	}
	return count;
}

static void append_stack_operation(struct code *code, u8 opcode, u8 reg)
{
	if (reg >= R8)
		*buffer_extend(&code->bytes, 1) = REX_B;
	*buffer_extend(&code->bytes, 1) = opcode | (reg & 7);
}

static void append_rule(const struct function *function, struct code *code, enum cfi_kind kind,
			u8 reg, s64 value)
{
	if (function->frame)
		*vec_add(&code->rules) = (struct cfi){ code->bytes.size, kind,
						       x86_register_to_dwarf(reg), .value = value };
}

void x86_append_saves(const struct function *function, struct code *code)
{
	const struct insn *first = function->blocks.at[0].insns.at;
	u8 registers[XMM0];
	s64 count = (s64)list_pushes(function->saved, registers);

	if (x86_is_branch_target(first))
		buffer_append(&code->bytes, first->bytes, first->length);
	for (s64 i = 0; i < count; i++) {
		append_stack_operation(code, PUSH, registers[i]);
		append_rule(function, code, CFI_CFA_OFFSET, RSP, (i + 2) * WORD);
		if (i == 0 || registers[i] != registers[i - 1])
			append_rule(function, code, CFI_SAVED, registers[i], -(i + 2) * WORD);
	}
}

void x86_append_restores(const struct function *function, struct code *code)
{
	u8 registers[XMM0];

	append_rule(function, code, CFI_REMEMBER, RSP, 0);
	for (s64 i = (s64)list_pushes(function->saved, registers) - 1; i >= 0; i--) {
		append_stack_operation(code, POP, registers[i]);
		append_rule(function, code, CFI_CFA, RSP, (i + 1) * WORD);
		if (i == 0 || registers[i] != registers[i - 1])
			append_rule(function, code, CFI_RESTORED, registers[i], 0);
	}
}

struct cfi x86_rule_with_saves(const struct function *function, struct cfi rule)
{
	if (rule.kind == CFI_CFA || rule.kind == CFI_CFA_OFFSET)
		rule.value += room_for(function->saved);
	if (rule.kind == CFI_SAVED)
		rule.value -= room_for(function->saved);
	return rule;
}
