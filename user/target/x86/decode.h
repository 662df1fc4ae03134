/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From bytes to an instruction and its effects. */
#ifndef ORDO_TARGET_X86_DECODE_H
#define ORDO_TARGET_X86_DECODE_H

#include "target/x86/registers.h"

/* Where an instruction keeps its constants. A size of 0 means that it has none. */
struct field {
	u8 offset, size;
	bool is_relative; /* to the end of the instruction */
};

struct shape {
	u8 length;
	struct field displacement, immediate;
	bool is_avx; /* VEX or EVEX */
	bool is_evex;
};

/* Both return false if the bytes are no instruction. The first is several times as fast. */
bool x86_measure(const u8 *bytes, size_t size, struct shape *shape);
bool x86_decode(const u8 *bytes, size_t size, struct insn *insn);

/* Derives `reads`, `writes` and `merges` from the uses again, keeping the flags. */
void x86_sum_up_uses(struct insn *insn);

/* The extension that an instruction needs, such as "AVX512F_512". */
const char *x86_extension(const u8 *bytes, size_t size);
/* Whether gcc's assembler and LLVM's may encode its text differently. */
bool x86_assemblers_disagree(const u8 *bytes, size_t size);
/* Whether it is the endbr64 that an indirect call must land on. */
bool x86_is_branch_target(const struct insn *insn);
/* Of 64 bits. */
bool x86_is_push(const struct insn *insn);
bool x86_is_pop(const struct insn *insn);

#endif
