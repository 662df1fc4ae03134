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
};

extern const struct abi abi;

#endif
