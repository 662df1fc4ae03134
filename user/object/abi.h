/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that an instruction set adds to ELF and DWARF. Its folder in target/ defines them. */
#ifndef ORDO_OBJECT_ABI_H
#define ORDO_OBJECT_ABI_H

#include "base/base.h"

struct abi {
	const char *name;
	u16 machine;
	/* Types of relocation. */
	u32 address32, address64, distance32, distance64;
	u32 load_relative;
	/* For unwinding: the return address's column, and the rules at any function's entry. */
	u8 return_address;
	u8 entry_rules[8], entry_rules_size;
	/* The stack pointer's column, and how far below an aligned address it is at an entry. */
	u8 stack_column, entry_depth, stack_alignment;
	u32 protection_property; /* the GNU property of what all of a program's code must support */
};

extern const struct abi abi;

#endif
