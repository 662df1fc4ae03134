/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One machine instruction with its effects, in terms that name no instruction set. */
#ifndef ORDO_CODE_INSN_H
#define ORDO_CODE_INSN_H

#include "code/bit_field.h"
#include "code/regset.h"

#define INSN_MAX_LENGTH 15
#define INSN_MAX_OPERANDS 5
#define INSN_MAX_USES 16
#define INSN_MAX_FIXUPS 2

enum operand_kind {
	OPERAND_NONE,
	OPERAND_REGISTER,
	OPERAND_IMMEDIATE,
	OPERAND_MEMORY, /* the instruction's `address` says where */
};

/* One that the instruction's text shows. */
struct operand {
	u8 kind;
	u8 reg;	  /* the register that it is a part of; REG_NONE if it is no tracked one */
	u16 bits; /* its width */
	s64 immediate;
};

enum use_role {
	USE_READ = 1,
	USE_WRITE = 2,
	USE_MERGE = 4,	 /* a write that may leave some or all of the old value */
	USE_FIXED = 8,	 /* no other register can stand here */
	USE_ADDRESS = 16 /* read only to form a memory address */
};

/* A register operand, hidden or not. */
struct use {
	u8 reg, role;
};

/* A field that a relocation or a block's position fills. It is zero in the instruction's bytes. */
struct fixup {
	u8 offset, size;   /* of the word that holds it */
	bool is_immediate; /* as opposed to a displacement */
	bool to_block;	   /* `target` is a block of the function, not a symbol */
	u32 type;	   /* of the relocation, which is made up if the input needed none */
	u32 target;
	s64 addend;
	struct bit_field field;
};

/* base + index * scale + offset + the address or GOT entry of a symbol. */
struct address {
	u8 base, index, scale;
	u8 segment;	/* nonzero if a segment base is added */
	bool is_vague;	/* the bytes accessed are not simply those from here on */
	bool is_in_got; /* it is the place of the symbol's GOT entry */
	u32 symbol;
	s64 offset;
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, /* from here on, an instruction ends its block */
	FLOW_JUMP,
	FLOW_INDIRECT,
	FLOW_RETURN,
	FLOW_TRAP,
};

struct insn {
	u8 bytes[INSN_MAX_LENGTH], length;
	u16 opcode; /* in the target's own numbering */
	u8 operand_count, use_count, fixup_count;
	struct operand operands[INSN_MAX_OPERANDS]; /* the result first */
	struct use uses[INSN_MAX_USES];
	struct fixup fixups[INSN_MAX_FIXUPS];

	/* Registers and flags. `merges` is the part of `writes` whose old value may survive. */
	regset reads, writes, merges;
	regset preserves; /* of a call: registers that the callee neither uses nor changes */
	/* Equal for instructions that differ only in registers, fixups and encoding. */
	u64 operation;
	enum flow flow;
	const char *barrier; /* why nothing may cross it, or NULL */
	bool is_opaque;	     /* it may also change any register and any memory */
	bool is_hook;	     /* a tracer or a patcher counts on it, and on the stack around it */
	bool is_padding;
	bool is_undecoded;   /* the first bytes of something that may be no instruction */
	bool is_narrow;	     /* its result fits in 16 bits, whatever its inputs */
	bool is_commutative; /* its first two uses may trade places, the result going along */

	bool loads, stores;
	bool is_sum; /* it accesses no memory, and its first use becomes `address` */
	u16 access_size;
	struct address address;
	/* Masks of what the access points into, and of what that may overlap: sched/origins.h. */
	u64 origins, reach;

	u32 origin;		    /* its offset in the input function */
	u32 first_rule, rule_count; /* the unwind rules that take effect after it */
};

static inline bool insn_ends_block(const struct insn *insn)
{
	return insn->flow >= FLOW_BRANCH;
}

static inline bool insn_accesses_memory(const struct insn *insn)
{
	return insn->loads || insn->stores;
}

static inline regset insn_live_before(const struct insn *insn, regset live_after)
{
	return (live_after & ~(insn->writes & ~insn->merges)) | insn->reads;
}

/* Puts a value in a fixup's field, in a copy of its instruction's bytes. */
static inline void fixup_store(const struct fixup *fixup, u8 *bytes, u64 value)
{
	bit_field_store(fixup->field, bytes + fixup->offset, fixup->size, value);
}

/* The block that a direct branch leads to, or -1. */
static inline s64 insn_target_block(const struct insn *insn)
{
	return insn->fixup_count && insn->fixups[0].to_block ? (s64)insn->fixups[0].target : -1;
}

#endif
