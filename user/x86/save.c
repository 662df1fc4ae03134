// SPDX-License-Identifier: GPL-2.0-or-later
#include "x86/save.h"

#include "x86/decode.h"
#include "x86/encode.h"

#define WORD 8
#define PUSH 0x50
#define POP 0x58
#define REX_B 0x41
#define NOT_KNOWN INT64_MIN

/* Where rsp and rbp point, counted from the return address. */
struct frame_state {
	bool is_reached;
	s64 rsp, rbp;
};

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

static s64 plus(s64 position, s64 distance)
{
	return position == NOT_KNOWN ? NOT_KNOWN : position + distance;
}

/* Where an instruction's address or sum points, leaving out any index. */
static s64 position_of(const struct insn *insn, struct frame_state state)
{
	if (insn->address.base != RSP && insn->address.base != RBP)
		return NOT_KNOWN;
	return plus(insn->address.base == RSP ? state.rsp : state.rbp, insn->address.offset);
}

static struct frame_state step(const struct insn *insn, struct frame_state state)
{
	s64 sum = insn->is_sum && insn->address.index == REG_NONE ? position_of(insn, state)
								  : NOT_KNOWN;
	struct frame_state next = state;

	if (insn->writes & BIT(RBP))
		next.rbp = sum;
	if (!(insn->writes & BIT(RSP)) || insn->flow != FLOW_NEXT)
		return next;
	if (x86_is_push(insn) || x86_is_pop(insn))
		next.rsp = plus(state.rsp, x86_is_pop(insn) ? WORD : -WORD);
	else
		next.rsp = x86_is_leave(insn) ? plus(state.rbp, WORD) : sum;
	return next;
}

static bool merge_state(struct frame_state *into, struct frame_state from)
{
	struct frame_state before = *into;

	into->is_reached = true;
	into->rsp = !before.is_reached || before.rsp == from.rsp ? from.rsp : NOT_KNOWN;
	into->rbp = !before.is_reached || before.rbp == from.rbp ? from.rbp : NOT_KNOWN;
	return !before.is_reached || before.rsp != into->rsp || before.rbp != into->rbp;
}

static struct frame_state *trace_frame(const struct function *function)
{
	struct frame_state *states = xcalloc(function->blocks.count, sizeof(*states));

	states[0] = (struct frame_state){ true, 0, NOT_KNOWN };
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < function->blocks.count; i++) {
			struct frame_state state = states[i];

			if (!state.is_reached)
				continue;
			vec_for_each(insn, &function->blocks.at[i].insns)
				state = step(insn, state);
			vec_for_each(successor, &function->blocks.at[i].successors)
				changed |= merge_state(&states[*successor], state);
		}
	}
	return states;
}

static void note_stack_use(struct insn *insn, struct frame_state state, struct stack_use *use)
{
	regset pointers = BIT(RSP) | (state.rbp == NOT_KNOWN ? 0 : BIT(RBP));
	s64 position = position_of(insn, state);
	bool stays_in_frame = insn->is_sum && (insn->writes & (BIT(RSP) | BIT(RBP)));

	if (x86_is_exit(insn))
		use->is_understood &=
			state.rsp == 0 && (insn->flow == FLOW_JUMP || insn->length <= 2);
	if (insn->flow != FLOW_NEXT || x86_is_push(insn) || x86_is_pop(insn) ||
	    x86_is_leave(insn)) {
		/* These have a stack operand of their own, which hides any other. */
		for (int i = 0; i < insn->use_count; i++)
			if ((pointers & BIT(insn->uses[i].reg)) &&
			    !(insn->uses[i].role & USE_FIXED) && (insn->uses[i].role & USE_READ))
				use->is_understood = false;
		return;
	}
	for (int i = 0; i < insn->use_count; i++)
		if ((pointers & BIT(insn->uses[i].reg)) && (insn->uses[i].role & USE_READ) &&
		    !stays_in_frame)
			use->leaks_address |= !(insn->uses[i].role & USE_ADDRESS) ||
					      insn->address.index != REG_NONE ||
					      position == NOT_KNOWN;
	use->leaks_address |= stays_in_frame && (insn->writes & BIT(RBP)) && position >= 0;
	if (insn_accesses_memory(insn) && insn->address.index == REG_NONE && position >= 0)
		vec_push(&use->callers_side, insn);
}

static struct stack_use find_stack_use(const struct function *function)
{
	struct frame_state *states = trace_frame(function);
	struct stack_use use = { .is_understood = true };

	for (size_t i = 0; i < function->blocks.count; i++) {
		const struct block *block = &function->blocks.at[i];
		enum flow flow = block_last(block)->flow;

		use.is_understood &= states[i].is_reached && flow != FLOW_INDIRECT &&
				     !(flow == FLOW_BRANCH && block->leaves);
		vec_for_each(insn, &block->insns) {
			note_stack_use(insn, states[i], &use);
			states[i] = step(insn, states[i]);
		}
	}
	free(states);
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
	    function->has_own_convention || !has_plain_unwinding(function->frame))
		return 0;
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			if (insn->is_opaque &&
			    (insn->flow != FLOW_CALL || (insn->reads & ALL_FLAGS)))
				return 0;
			for (int i = 0; i < insn->use_count; i++)
				untouched &= ~BIT(insn->uses[i].reg);
		}
	}
	return untouched && can_make_room(function) ? untouched : 0;
}

/* An even number of words, so that the stack keeps its alignment. */
static s64 room_for(regset saved)
{
	return (s64)align_up(__builtin_popcountll(saved), 2) * WORD;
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

	mask_for_each(reg, saved)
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
