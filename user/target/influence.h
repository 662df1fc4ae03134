/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which bytes an instruction computes from which, and which of them decide how long it takes. */
#ifndef ORDO_TARGET_INFLUENCE_H
#define ORDO_TARGET_INFLUENCE_H

#include "target/context.h"
#include "target/machine.h"

/* Registers and flags have addresses too: this many bytes each, where no memory is ever mapped. */
#define REGISTER_SPAN 64
#define INFLUENCE_MAX_SPANS 32
/* Stands for memory whose address is not known, such as the elements of a gather. */
#define UNKNOWN_MEMORY ((u64)(REG_LIMIT + FLAG_LIMIT) * REGISTER_SPAN)

enum span_role {
	SPAN_SOURCE,
	SPAN_RESULT,
	SPAN_CLEARED,	/* becomes a constant */
	SPAN_POINTER,	/* decides which memory is accessed */
	SPAN_CONDITION, /* decides which instruction comes next */
};

/* The bytes from base + index * scale + offset on. */
struct span {
	s64 offset;
	u16 size;
	u8 role, base, index, scale;
	bool is_thread_local; /* the thread pointer is added */
};

struct influence {
	u8 length, span_count;
	struct span spans[INFLUENCE_MAX_SPANS];
	u64 target; /* of a branch that context_meets can decide, or 0 */
	u8 condition;
	u8 counter;	       /* it repeats while this register is not zero; or REG_NONE */
	s8 stack_shift;	       /* what it adds to the stack pointer */
	regset needs, changes; /* registers whose values place the spans; and that it writes */
	bool jumps;	       /* what comes next need not be the next instruction */
	bool is_copy;	       /* byte for byte, from its one source; zeros fill the result */
	bool has_variable_time;
};

/* Of the instruction that lies at `address`. Returns false if the bytes are none. */
bool influence_decode(const u8 *bytes, size_t size, u64 address, struct influence *influence);

static inline u64 span_address(const struct span *span, const struct register_file *registers)
{
	return span->offset + (span->base == REG_NONE ? 0 : registers->words[span->base][0]) +
	       (span->index == REG_NONE ? 0 : registers->words[span->index][0] * span->scale) +
	       (span->is_thread_local ? machine_thread_pointer() : 0);
}

#endif
