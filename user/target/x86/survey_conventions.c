// SPDX-License-Identifier: GPL-2.0-or-later
/* What the code outside a function may read: the System V convention, and its exceptions. */
#include "base/words.h"
#include "target/x86/callers.h"
#include "target/x86/decode.h"
#include "target/x86/survey.h"

#define EVERYTHING (ALL_REGISTERS | ALL_FLAGS)
#define PRESERVED (CALLEE_SAVED | REG(RSP))
/* Beyond the arguments: an exception that unwinds through the call needs the preserved ones. */
#define READ_BY_CALLS (GENERAL_REGISTERS | VECTOR_ARGUMENTS)

static regset result_registers(const struct signature *signature)
{
	regset pairs = REG(RAX) | REG(RDX) | REG(XMM0) | REG(XMM0 + 1);

	switch (signature->returns) {
	case TYPE_VOID:
	case TYPE_F80:
		return 0;
	case TYPE_I8:
	case TYPE_I16:
	case TYPE_I32:
	case TYPE_I64:
		return REG(RAX);
	case TYPE_F32:
	case TYPE_F64:
		return REG(XMM0);
	case TYPE_VECTOR:
		return REG(XMM0) | REG(XMM0 + 1) | REG(XMM0 + 2) | REG(XMM0 + 3) | REG(RAX);
	case TYPE_I128:
		return pairs;
	default:
		/* LLVM returns larger aggregates in registers than C does. */
		return pairs | (signature->known ? REG(RCX) | REG(XMM0 + 2) | REG(XMM0 + 3) : 0);
	}
}

/* Compiled code that came without its source, which would have named its convention. */
static bool is_anonymous(const struct function *function)
{
	return !function->is_hand_written && !function->signature.known &&
	       !function->object->is_linked;
}

static regset live_at_return(const struct function *function)
{
	regset live = PRESERVED | result_registers(&function->signature);
	regset clobbered = 0, restored = 0;

	if (function->has_own_convention)
		return EVERYTHING;
	if (is_anonymous(function))
		live |= callers_may_expect(function);
	if (function->signature.known || !function->has_callers)
		return live;
	/* With -fipa-ra, gcc's callers keep values in whatever the function leaves alone. */
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			clobbered |= insn->writes & ~insn->merges;
			restored |= insn->barrier && x86_is_pop(insn) ? insn->writes : 0;
		}
	}
	return live | restored | (ALL_REGISTERS & ~clobbered);
}

static regset read_by_unwinding(const struct frame *frame)
{
	u64 numbers = frame ? frame->raw_registers : 0;
	regset registers = REG(RSP);

	for (size_t i = 0; frame && i < frame->rules.count; i++)
		if (frame->rules.at[i].kind == CFI_CFA ||
		    frame->rules.at[i].kind == CFI_CFA_REGISTER)
			numbers |= BIT(frame->rules.at[i].reg % 64);
	mask_for_each(number, numbers)
		if (x86_register_from_dwarf(number) != REG_NONE)
			registers |= REG(x86_register_from_dwarf(number));
	return registers;
}

/* The symbol that a call or jump goes to, directly or through the GOT. */
static const struct symbol *destination(const struct function *function, const struct insn *insn)
{
	return &function->object->symbols.at[insn->fixup_count ? insn->fixups[0].target : 0];
}

static struct signature signature_of(const struct function *function, const struct symbol *callee)
{
	if (symbol_in_section(callee) && *callee->name)
		return signature_find(function->object, callee->name);
	return (struct signature){ 0 };
}

/* A function passes nothing in a register that it never names, unless it was passed it too. */
static regset never_passed(const struct function *function)
{
	regset unnamed = function->has_own_convention ? 0 : function->unreserved;

	vec_for_each(block, &function->blocks)
		vec_for_each(insn, &block->insns)
			for (int i = 0; i < insn->use_count; i++)
				unnamed &= ~REG(insn->uses[i].reg);
	return unnamed;
}

static void describe_call(const struct function *function, regset not_passed, struct insn *call)
{
	const struct symbol *callee = destination(function, call);
	struct signature signature = signature_of(function, callee);
	bool is_plain = !function->is_hand_written &&
			(function->signature.plain_callees || signature.known);

	if (call->is_hook || signature.custom_convention ||
	    (symbol_in_section(callee) && !signature.known &&
	     (function->is_hand_written || function->object->is_linked))) {
		call->reads = EVERYTHING;
		call->writes |= ALL_FLAGS;
		call->merges |= ALL_FLAGS;
		return;
	}
	/* A callee may preserve more than it must, so no register counts as overwritten. */
	call->reads = is_plain ? READ_BY_CALLS | function->reserved : ALL_REGISTERS;
	call->writes |= ALL_FLAGS;
	call->merges &= ~ALL_FLAGS;
	if (equals(callee->name, "__stack_chk_fail")) {
		call->reads = PRESERVED;
		is_plain = true;
	}
	/* No convention passes anything in the register that the frame is found by. */
	call->preserves = CALLEE_SAVED & (read_by_unwinding(function->frame) |
					  (is_plain ? function->unreserved : not_passed));
}

static regset live_on_leaving(const struct survey *survey, const struct block *block,
			      regset at_return)
{
	const struct function *function = survey->function;
	const struct insn *last = block_last(block);
	bool is_last = block == vec_last(&function->blocks);
	regset arguments = function->signature.plain_callees ? READ_BY_CALLS : ALL_REGISTERS;
	regset by_tail_call = function->is_hand_written ? EVERYTHING : at_return | arguments;

	switch (last->flow) {
	case FLOW_RETURN:
		return at_return;
	case FLOW_TRAP:
		return function->is_hand_written ? EVERYTHING : PRESERVED;
	case FLOW_INDIRECT:
		/* A table may also lead to a cold part. */
		return function->has_side_entries || function->has_outward_table ? EVERYTHING
										 : by_tail_call;
	case FLOW_JUMP:
	case FLOW_BRANCH:
		if (is_last && last->flow == FLOW_BRANCH)
			return EVERYTHING;
		if (insn_target_block(last) >= 0)
			return 0;
		if (symbol_in_section(destination(function, last)) ||
		    survey_jumps_indirectly(survey, last))
			return EVERYTHING;
		return by_tail_call;
	case FLOW_CALL:
		return is_last ? PRESERVED : 0;
	default:
		return is_last ? EVERYTHING : 0;
	}
}

/* Assembly writers make up conventions for their own helpers, and share those as hidden symbols. */
static bool may_be_private_assembly(const struct function *function)
{
	const struct symbol *symbol = &function->object->symbols.at[function->symbol];
	bool is_used =
		function->has_callers || function->has_side_entries || function->inbound.count;

	if (!function->is_hand_written && !function->object->is_linked)
		return false;
	return symbol->visibility == STV_HIDDEN || symbol->visibility == STV_INTERNAL ||
	       (symbol->binding == STB_LOCAL && is_used);
}

/* A name that means nothing here, such as one of gcc's numbers, could be any register's. */
static regset named_registers(const char *list)
{
	struct words names = { 0 };
	regset registers = 0;

	words_split(&names, list, ',');
	vec_for_each(name, &names) {
		u8 reg = x86_register_parse(*name);

		if (**name)
			registers |= reg == REG_NONE ? ALL_REGISTERS : REG(reg);
	}
	words_free(&names);
	return registers;
}

/* Failing the source: a compiler saves each register that it writes, unless it is reserved. */
static void find_reserved(struct function *function)
{
	regset saved = 0, written = 0;

	function->reserved =
		read_by_unwinding(function->frame) | named_registers(function->signature.reserved);
	function->unreserved = CALLEE_SAVED & ~function->reserved;
	if (function->signature.knows_reserved)
		return;
	vec_for_each(frame, &function->object->frames)
		saved |= callers_saved_in_frame(frame);
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			written |= insn->writes;
			saved |= insn->barrier && x86_is_pop(insn) ? insn->writes : 0;
		}
	}
	function->unreserved &= saved;
	if (!function->is_hand_written)
		function->reserved |=
			(CALLEE_SAVED & written & ~saved) | callers_share_scratch(function);
}

void survey_conventions(struct survey *survey)
{
	struct function *function = survey->function;
	regset at_return, not_passed;

	function->has_own_convention =
		function->signature.custom_convention || survey_is_part(function->name) ||
		may_be_private_assembly(function) ||
		(is_anonymous(function) && callers_follow_other_convention(function));
	find_reserved(function);
	/* These are all that reaches a landing pad. Calls read them in any case. */
	if (survey->may_catch_faults)
		function->reserved |= CALLEE_SAVED;
	at_return = live_at_return(function);
	not_passed = never_passed(function);
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns)
			if (insn->flow == FLOW_CALL)
				describe_call(function, not_passed, insn);
		block->leaves = live_on_leaving(survey, block, at_return);
	}
}
