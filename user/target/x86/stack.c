// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/stack.h"

#include "target/x86/decode.h"
#include "target/x86/zydis.h"

#define NO_POSITION INT64_MAX
#define DEEPEST_FRAME ((s64)BIT(30))
#define WIDEST_REALIGNMENT 4096
#define CANARY_OFFSET 0x28 /* from the thread pointer */

struct pointers {
	s64 stack, frame;
	regset pushed; /* with nothing else between them and the return address */
};

struct tracer {
	const struct function *function;
	struct stack_use *use;
	s64 highest_address; /* that goes into a register */
	s64 data_end;	     /* of all that it stores in its frame, saved registers aside */
	bool has_plain_rbp;
};

static void complain(struct tracer *tracer, const char *problem)
{
	tracer->use->problem = tracer->use->problem ?: problem;
}

static s64 position_in(const struct pointers *at, u8 reg)
{
	return reg == RSP ? at->stack : reg == RBP ? at->frame : NO_POSITION;
}

static bool names_register(const struct insn *insn, int operand, u8 reg)
{
	return insn->operands[operand].kind == OPERAND_REGISTER &&
	       insn->operands[operand].reg == reg;
}

static int count_uses(const struct insn *insn, u8 reg)
{
	int count = 0;

	for (int i = 0; i < insn->use_count; i++)
		count += insn->uses[i].reg == reg;
	return count;
}

static void reach(struct tracer *tracer, s64 position)
{
	if (llabs(position - (is_realigned(position) ? REALIGNED : 0)) > DEEPEST_FRAME)
		complain(tracer, "its stack frame is too large");
	else if (!is_realigned(position))
		tracer->use->deepest =
			MIN(tracer->use->deepest, position_aligned_down(position, STACK_ALIGNMENT));
}

static bool sets_frame_pointer(const struct insn *insn, const struct pointers *at)
{
	return insn->opcode == MNEMONIC(MOV) && insn->is_sum && names_register(insn, 0, RBP) &&
	       names_register(insn, 1, RSP) && at->stack == -STACK_WORD && at->pushed == REG(RBP);
}

static void follow_push(struct tracer *tracer, const struct insn *insn, struct pointers *at,
			struct stack_note *note)
{
	u8 reg = insn->operands[0].reg;

	if (insn->operands[0].kind == OPERAND_MEMORY || insn->fixup_count ||
	    position_in(at, reg) != NO_POSITION)
		complain(tracer, "it pushes memory or an address");
	if (reg != REG_NONE && (REG(reg) & CALLEE_SAVED & ~at->pushed) &&
	    at->stack == -STACK_WORD * (s64)regset_count(at->pushed)) {
		at->pushed |= REG(reg);
		tracer->use->saves_end = MIN(tracer->use->saves_end, at->stack - STACK_WORD);
	}
	note->position = at->stack -= STACK_WORD;
	note->names_stack = true;
}

static void follow_pop(struct tracer *tracer, const struct insn *insn, struct pointers *at,
		       struct stack_note *note)
{
	if (insn->operands[0].kind == OPERAND_MEMORY || names_register(insn, 0, RSP))
		complain(tracer, "it pops into memory");
	note->position = at->stack;
	note->names_stack = true;
	at->stack += STACK_WORD;
	if (!names_register(insn, 0, RBP) || at->frame == NO_POSITION)
		return;
	if (at->stack)
		complain(tracer, "it changes its frame pointer");
	at->frame = NO_POSITION;
}

static void follow_adjustment(struct tracer *tracer, const struct insn *insn, struct pointers *at)
{
	s64 mask = insn->operands[1].immediate, base = position_in(at, insn->address.base);

	if (insn->opcode == MNEMONIC(LEAVE) && at->frame != NO_POSITION) {
		*at = (struct pointers){ 0, NO_POSITION };
	} else if (insn->is_sum && base != NO_POSITION && insn->address.index == REG_NONE &&
		   !insn->fixup_count) {
		at->stack = base + insn->address.offset;
	} else if (insn->opcode == MNEMONIC(AND) && insn->operands[0].bits == 64 &&
		   insn->operands[1].kind == OPERAND_IMMEDIATE && at->frame != NO_POSITION &&
		   !is_realigned(at->stack) && mask < 0 && mask >= -WIDEST_REALIGNMENT &&
		   !(-mask & (-mask - 1))) {
		tracer->use->alignment = MAX(MAX(tracer->use->alignment, -mask), STACK_ALIGNMENT);
		at->stack = REALIGNED;
	} else {
		complain(tracer, "its stack pointer moves by amounts that are not known");
	}
}

/* Besides the stack pointer's hidden use, as by a call. */
static void follow_operands(struct tracer *tracer, const struct insn *insn,
			    const struct pointers *at, struct stack_note *note)
{
	int uses = count_uses(insn, RSP) + (at->frame == NO_POSITION ? 0 : count_uses(insn, RBP));
	bool is_hidden = insn->flow == FLOW_CALL || insn->flow == FLOW_RETURN;
	s64 base = position_in(at, insn->address.base);
	bool is_address =
		insn->opcode == MNEMONIC(LEA) || (insn->opcode == MNEMONIC(MOV) && insn->is_sum);

	tracer->has_plain_rbp |= at->frame == NO_POSITION && count_uses(insn, RBP);
	if (uses <= (is_hidden ? 2 : 0))
		return;
	if (uses > 1 || base == NO_POSITION || insn->fixup_count || insn->address.segment ||
	    (insn->writes & REG(insn->address.base)) ||
	    !(is_address || insn_accesses_memory(insn))) {
		complain(tracer, "it computes with its stack pointer");
		return;
	}
	note->names_stack = true;
	note->position = base + insn->address.offset;
	if (!is_address && insn->address.index == REG_NONE && !insn->address.is_vague)
		return;
	tracer->use->is_shared = true;
	tracer->highest_address = MAX(tracer->highest_address, note->position);
}

static void follow(struct tracer *tracer, const struct insn *insn, struct pointers *at,
		   struct stack_note *note)
{
	struct stack_use *use = tracer->use;
	regset pushed = at->pushed;

	*note = (struct stack_note){ at->stack };
	if (insn->is_padding)
		return;
	if (x86_is_push(insn)) {
		follow_push(tracer, insn, at, note);
	} else if (x86_is_pop(insn)) {
		follow_pop(tracer, insn, at, note);
	} else if (sets_frame_pointer(insn, at)) {
		at->frame = at->stack;
		use->frame_pointer = RBP;
		note->only_adjusts = true;
	} else if ((insn->writes & REG(RSP)) && insn->flow == FLOW_NEXT) {
		follow_adjustment(tracer, insn, at);
		note->only_adjusts = true;
	} else {
		follow_operands(tracer, insn, at, note);
	}
	if (note->names_stack && note->position < 0 && insn->stores && at->pushed == pushed)
		tracer->data_end = MAX(tracer->data_end, note->position + insn->access_size);
	use->has_calls |= insn->is_opaque;
	use->uses_red_zone |= note->names_stack && note->position < MIN(note->top, at->stack);
	if (at->stack > 0)
		complain(tracer, "it pops its return address");
	if (at->stack)
		reach(tracer, at->stack);
	if (note->names_stack && note->position < 0)
		reach(tracer, note->position);
}

static void follow_blocks(struct tracer *tracer)
{
	const struct function *function = tracer->function;
	struct pointers *starts = xcalloc(function->blocks.count, sizeof(*starts));
	VEC(u32) pending = { 0 };

	starts[0].frame = NO_POSITION;
	vec_push(&pending, 0);
	while (pending.count) {
		u32 index = pending.at[--pending.count];
		const struct block *block = &function->blocks.at[index];
		struct pointers at = starts[index];

		for (size_t i = 0; i < block->insns.count; i++)
			follow(tracer, &block->insns.at[i], &at, &tracer->use->notes[index][i]);
		if (block_exits(block) && at.stack)
			complain(tracer, "it jumps to other code from inside its frame");
		vec_for_each(next, &block->successors) {
			if (!starts[*next].frame) {
				starts[*next] = at;
				vec_push(&pending, *next);
			} else if ((starts[*next].stack != at.stack ||
				    starts[*next].frame != at.frame)) {
				complain(tracer, "its stack pointer depends on the path");
			}
		}
	}
	vec_free(&pending);
	free(starts);
}

static void drop_frame_pointers_saves(const struct tracer *tracer)
{
	vec_for_each(block, &tracer->function->blocks) {
		struct stack_note *note = tracer->use->notes[block - tracer->function->blocks.at];

		for (const struct insn *insn = block->insns.at; insn <= block_last(block);
		     insn++, note++)
			if ((x86_is_push(insn) || x86_is_pop(insn)) && names_register(insn, 0, RBP))
				*note = (struct stack_note){ note->top, .only_adjusts = true };
	}
}

void stack_use_find(const struct function *function, struct stack_use *use)
{
	struct tracer tracer = { function, use, INT64_MIN, INT64_MIN };

	*use = (struct stack_use){ xcalloc(function->blocks.count, sizeof(*use->notes)),
				   function->blocks.count, .frame_pointer = REG_NONE };
	for (size_t i = 0; i < function->blocks.count; i++)
		use->notes[i] = xcalloc(function->blocks.at[i].insns.count, sizeof(**use->notes));
	follow_blocks(&tracer);
	use->is_shared |= use->has_calls;
	/* Where one path saves a register, another may keep a variable or pass an argument. */
	use->saves_end =
		MIN(MAX(use->saves_end, (tracer.data_end + STACK_WORD - 1) & -STACK_WORD), 0);
	if (use->frame_pointer != REG_NONE && tracer.has_plain_rbp)
		complain(&tracer, "its frame pointer holds other values too");
	if (use->frame_pointer != REG_NONE)
		drop_frame_pointers_saves(&tracer);
	/* Just past a local array is the last saved register, if unwind rules say that it is one.
	 */
	if (tracer.highest_address > use->saves_end - !function->frame)
		complain(&tracer, "it takes the address of its arguments or saved registers");
	/* That is where a walk along the frame pointers starts. */
	if (use->frame_pointer != REG_NONE && tracer.highest_address >= -STACK_WORD)
		complain(&tracer, "it takes the address of its frame");
}

bool insn_reads_canary(const struct insn *insn)
{
	return insn->loads && insn->address.segment && insn->address.base == REG_NONE &&
	       !insn->address.symbol && insn->address.offset == CANARY_OFFSET;
}

void stack_use_free(struct stack_use *use)
{
	for (size_t i = 0; i < use->block_count; i++)
		free(use->notes[i]);
	free(use->notes);
	*use = (struct stack_use){ 0 };
}
