/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction taken apart, so that copies of it can be written with other registers. */
#ifndef ORDO_TARGET_X86_SPECIMEN_H
#define ORDO_TARGET_X86_SPECIMEN_H

#include "base/buffer.h"
#include "target/x86/registers.h"
#include "target/x86/zydis.h"

/* Every copy's memory operand is at this register, and no operand is in it, nor in the spare one.
 */
#define ADDRESS_REGISTER RBP
#define SPARE_REGISTER R15

/* A register that the instruction reads or writes, other than that of its address. */
struct port {
	u8 reg;
	u8 operand; /* among Zydis's */
	bool reads, writes, is_fixed;
	bool is_index; /* of a sum that is written as an address */
};

struct specimen {
	struct decoded decoded;
	struct port ports[ZYDIS_MAX_OPERAND_COUNT + 1]; /* each in a register of its own */
	size_t port_count;
	regset free; /* for further copies */
	bool loads, stores;
	bool writes_carry, chains_flags;
};

/* Returns NULL, or why it cannot be done. */
const char *specimen_read(const struct insn *insn, struct specimen *specimen);
/* Appends it, with its memory operand `offset` bytes further on. */
bool specimen_write(const struct specimen *specimen, s32 offset, struct buffer *code);
/* Appends what gives its inputs harmless values. */
void specimen_write_setup(const struct specimen *specimen, struct buffer *code);
/* Appends what gives one general register its value again, without waiting for the old one. */
void specimen_write_reset(const struct port *port, struct buffer *code);
/* Appends a move between a general register and one of another class. */
void specimen_write_transfer(const struct specimen *specimen, u8 to, u8 from, struct buffer *code);
/* Appends `to ^= from`, and a move of the carry flag to a register. Each takes one cycle. */
void specimen_write_xor(u8 to, u8 from, struct buffer *code);
void specimen_write_carry(u8 to, struct buffer *code);

static inline regset register_class(u8 reg)
{
	return reg < XMM0 ? GENERAL_REGISTERS
	       : reg < K0 ? LOW_VECTORS | HIGH_VECTORS
			  : MASK_REGISTERS;
}

#endif
