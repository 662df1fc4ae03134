/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives instructions operands that none of them waits for. Sources come from registers that nothing
 * writes, and results go round the others. rdi points into scratch memory, and r15 is left alone.
 */
#ifndef ORDO_TARGET_X86_INDEPENDENT_H
#define ORDO_TARGET_X86_INDEPENDENT_H

#include "base/buffer.h"
#include "code/insn.h"

/* Loads go to so many bytes above rdi, and stores below. */
#define SCRATCH_REACH 128

/* All zeros at the start of a loop. */
struct independence {
	u32 words, vectors, loads, stores; /* that have been handed out */
	u32 owed;			   /* copies to leave out, for those that were put in */
	bool has_wide_vectors;
};

/* Returns false, and appends nothing, for an instruction that cannot be parted from its place. */
bool x86_append_independent(struct independence *state, const struct insn *insn,
			    struct buffer *bytes);

#endif
