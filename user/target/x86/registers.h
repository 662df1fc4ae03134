/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers of x86-64, and their roles in the System V calling convention. */
#ifndef ORDO_TARGET_X86_REGISTERS_H
#define ORDO_TARGET_X86_REGISTERS_H

#include "code/insn.h"

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	XMM0,
	XMM16 = XMM0 + 16,
	K0 = XMM0 + 32,
	REGISTER_END = K0 + 8,
	FLAG_CARRY = REG_LIMIT,
	FLAG_PARITY,
	FLAG_ADJUST,
	FLAG_ZERO,
	FLAG_SIGN,
	FLAG_OVERFLOW,
};

#define GENERAL_REGISTERS REG_RANGE(RAX, XMM0)
#define LOW_VECTORS REG_RANGE(XMM0, XMM16)
#define HIGH_VECTORS REG_RANGE(XMM16, K0)
#define MASK_REGISTERS REG_RANGE(K0, REGISTER_END)
#define ALL_REGISTERS REG_RANGE(RAX, REGISTER_END)
#define ALL_FLAGS REG_RANGE(FLAG_CARRY, FLAG_OVERFLOW + 1)

#define CALLEE_SAVED (REG(RBX) | REG(RBP) | REG(R12) | REG(R13) | REG(R14) | REG(R15))
#define VECTOR_ARGUMENTS REG_RANGE(XMM0, XMM0 + 8)

/* Of the whole register or of the flag, such as "rax", "xmm3" or "CF". */
const char *x86_register_name(unsigned int reg);
/* The register that a name such as "%ebx" or "ymm3" is a part of, or REG_NONE. */
u8 x86_register_parse(const char *name);
/* The register with a DWARF number, or REG_NONE. */
u8 x86_register_from_dwarf(u32 number);
u32 x86_register_to_dwarf(u8 reg);

#endif
