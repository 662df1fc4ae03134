/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a function's stack pointer is at each instruction, and what it keeps on the stack. */
#ifndef ORDO_TARGET_STACK_H
#define ORDO_TARGET_STACK_H

#include "code/function.h"

/*
 * A position counts in bytes from the return address. Where the function realigns its stack, those
 * below that point count from it, and have this added.
 */
#define REALIGNED (-(s64)BIT(32))
#define STACK_WORD 8
#define STACK_ALIGNMENT 16
/* Below the stack pointer, signal handlers leave this much alone. */
#define RED_ZONE_BYTES 128

struct stack_note {
	s64 top;      /* the stack pointer, before the instruction */
	s64 position; /* of its memory operand or address, if it names the stack */
	bool names_stack;
	bool only_adjusts; /* it just moves the stack or frame pointer, or saves or restores the
			      latter */
};

struct stack_use {
	struct stack_note **notes; /* by block and instruction */
	size_t block_count;
	const char *problem; /* why the notes are not the whole truth, or NULL */

	bool is_shared; /* a callee or a pointer may reach what lies below the saved registers */
	bool has_calls; /* or other opaque instructions */
	bool uses_red_zone;
	u8 frame_pointer; /* or REG_NONE */
	u32 alignment;	  /* that it realigns to, or 0 */
	s64 saves_end;	  /* the lowest of the callee-saved registers that it pushes first */
	s64 deepest;	  /* before any realignment; as aligned as a call needs */
};

void stack_use_find(const struct function *function, struct stack_use *use);
void stack_use_free(struct stack_use *use);
/* Whether it reads the stack protector's secret from where the thread keeps it. */
bool insn_reads_canary(const struct insn *insn);

static inline bool is_realigned(s64 position)
{
	return position < REALIGNED / 2;
}

/* The highest position, not above this one, whose address is a multiple of `alignment`. */
static inline s64 position_aligned_down(s64 position, u32 alignment)
{
	s64 bias = is_realigned(position) ? 0 : STACK_WORD;

	return ((position + bias) & -(s64)alignment) - bias;
}

/* Whether control leaves the function for good, with the stack as it was on entry. */
static inline bool block_exits(const struct block *block)
{
	const struct insn *last = block_last(block);

	return last->flow == FLOW_RETURN ||
	       (last->flow == FLOW_JUMP && insn_target_block(last) < 0) ||
	       (last->flow == FLOW_INDIRECT && !block->successors.count);
}

#endif
