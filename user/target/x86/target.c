// SPDX-License-Identifier: GPL-2.0-or-later
/* x86-64 with the System V calling convention. */
#include "target/target.h"

#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/latency.h"
#include "target/x86/layout.h"
#include "target/x86/lift.h"
#include "target/x86/peephole.h"
#include "target/x86/relocation.h"
#include "target/x86/save.h"
#include "target/x86/text.h"

const struct target isa = {
	.registers = ALL_REGISTERS,
	.flags = ALL_FLAGS,
	.classes = { GENERAL_REGISTERS, LOW_VECTORS | HIGH_VECTORS, MASK_REGISTERS },
	.stack_pointer = RSP,
	.argument_registers = { RDI, RSI, RDX, RCX, R8, R9 },
	.argument_register_count = 6,
	.register_name = x86_register_name,

	.decode = x86_decode,
	.extension = x86_extension,
	.latency = x86_latency,
	.alternatives = x86_alternatives,
	.rename = x86_rename,
	.displace = x86_displace,
	.invert_branch = x86_invert_branch,

	.lift = x86_lift,
	.layout = x86_layout,
	.reorder = x86_reorder,
	.placements = x86_placements,
	.lead = x86_lead,
	.savable = x86_savable,
	.save = x86_save,

	.peephole_count = peephole_count,
	.peephole_name = peephole_name,
	.peephole_apply = peephole_apply,
	.pad = peephole_pad,

	.disassemble = x86_disassemble,
	.describe = x86_describe,
	.describe_block = x86_describe_block,

	.relocation_type = x86_relocation_type,
	.relocate = x86_relocate,
	.relax = x86_relax,
	.is_branch_relocation = x86_relocation_is_branch,
	.fill_traps = x86_fill_traps,
	.write_thunk = x86_write_thunk,
};
