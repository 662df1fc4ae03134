/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a peephole rule works with. A rule changes nothing unless it returns true. */
#ifndef ORDO_TARGET_X86_PEEPHOLE_SITE_H
#define ORDO_TARGET_X86_PEEPHOLE_SITE_H

#include "code/function.h"
#include "target/x86/registers.h"
#include "target/x86/zydis.h"

#define MOST_REPLACEMENTS 3

struct site {
	struct block *block;
	u32 index;
	const struct insn *insn;
	bool ordered_memory;
	struct decoded decoded;
	regset live_after;
	/* What will take the instruction's place. */
	struct insn made[MOST_REPLACEMENTS];
	size_t made_count;
	bool has_failed; /* something could not be encoded */
};

/* An earlier instruction that a pattern starts with. */
struct producer {
	u32 index;
	const struct insn *insn;
	struct decoded decoded;
	regset read_between, written_between; /* by the instructions after it and before the site */
	bool has_conflict_between;	      /* an access that a load must not pass */
};

/* Finds the last writer of a register before the site, with no barrier or fixup in the way. */
bool site_find_producer(const struct site *site, u8 reg, struct producer *producer);
regset site_live_after(const struct site *site, u32 index);

/* Operands. A general register gets the width of the site's instruction. */
ZydisEncoderOperand site_register(const struct site *site, u8 reg);
ZydisEncoderOperand site_constant(s64 value);
/* For lea. Either register may be REG_NONE. */
ZydisEncoderOperand site_sum(u8 base, u8 index, u8 scale, s64 offset);

void site_make_request(struct site *site, const ZydisEncoderRequest *request);
void site_make_operands(struct site *site, ZydisMnemonic mnemonic,
			const ZydisEncoderOperand *operands, size_t count);
/* Adds a replacement. Operands come in Intel's order, the result first. */
#define site_make(site, name, ...)                                                       \
	site_make_operands(site, MNEMONIC(name), (ZydisEncoderOperand[]){ __VA_ARGS__ }, \
			   sizeof((ZydisEncoderOperand[]){ __VA_ARGS__ }) /              \
				   sizeof(ZydisEncoderOperand))

/* Puts what was made in the instruction's place, and removes `consumed` unless that is NULL. */
bool site_commit(struct site *site, const struct producer *consumed);

#endif
