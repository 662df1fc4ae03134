// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/abi.h"

#include <dwarf.h>
#include <elf.h>

#define DWARF_RSP 7
#define DWARF_RETURN_ADDRESS 16

const struct abi abi = {
	.name = "x86-64",
	.machine = EM_X86_64,
	.address32 = R_X86_64_32,
	.address64 = R_X86_64_64,
	.distance32 = R_X86_64_PC32,
	.distance64 = R_X86_64_PC64,
	.load_relative = R_X86_64_RELATIVE,
	.return_address = DWARF_RETURN_ADDRESS,
	/* The frame address is rsp + 8, just above the return address. */
	.entry_rules = { DW_CFA_def_cfa, DWARF_RSP, 8, DW_CFA_offset | DWARF_RETURN_ADDRESS, 1 },
	.entry_rules_size = 5,
	.stack_column = DWARF_RSP,
	.entry_depth = 8,
	.stack_alignment = 16,
	.protection_property = GNU_PROPERTY_X86_FEATURE_1_AND,
};
