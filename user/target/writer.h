/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing a function's bytes, with the relocations, unwind rules and origins that go with them. */
#ifndef ORDO_TARGET_WRITER_H
#define ORDO_TARGET_WRITER_H

#include "target/operation.h"

/* The registers of one use of a form. */
struct assignment {
	u8 inputs[MOST_INPUTS], outputs[MOST_OUTPUTS];
	bool is_folded;
	struct memory_operand memory; /* of the folded input, or the form's address */
};

/* What a prologue makes. */
struct frame_shape {
	regset saves;
	u8 frame_pointer; /* or REG_NONE; it is not among the saves */
	u32 alignment;	  /* to realign to after the saves, or 0 */
	u32 size;	  /* that follows */
	bool has_rules;	  /* for unwinding */
};

/* The frame pointer's position. */
#define FRAME_POINTER_POSITION (-STACK_WORD)

void write_form(struct code *code, const struct form *form, const struct assignment *assignment);
/* None of these three touches the flags. A move may be between an integer and a vector register. */
void write_move(struct code *code, const struct dialect *dialect, u8 to, u8 from, u8 bytes);
void write_load(struct code *code, const struct dialect *dialect, u8 to,
		const struct memory_operand *from, u8 bytes);
void write_store(struct code *code, const struct dialect *dialect, const struct memory_operand *to,
		 u8 from, u8 bytes);
/* Makes both carriers' flags 0. */
void write_carries_clear(struct code *code);
void write_padding(struct code *code, size_t bytes);
void write_trap(struct code *code);

/* An instruction as it is, but that a direct jump gets its long form. */
void write_verbatim(struct code *code, const struct insn *insn);
/* The same with another base and offset in its memory operand. False if it cannot be encoded. */
bool write_verbatim_at(struct code *code, const struct insn *insn, const struct memory_operand *at);
/* A direct branch or jump to an offset of the code, which a short one may fail to reach. */
void write_branch(struct code *code, const struct insn *branch, bool is_inverted, bool is_long,
		  u32 target);
bool branch_reaches(s64 distance_from_end);
/* Whether write_branch can write it. */
bool branch_is_plain(const struct insn *branch);

void write_prologue(struct code *code, const struct frame_shape *shape);
/* Around the instruction that leaves. */
void write_epilogue(struct code *code, const struct frame_shape *shape);
void write_after_exit(struct code *code, const struct frame_shape *shape);
/* Moves the stack pointer from `before` bytes above its usual place to `after`, sparing the flags.
 */
void write_stack_step(struct code *code, const struct frame_shape *shape, s32 before, s32 after);

#endif
