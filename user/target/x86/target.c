// SPDX-License-Identifier: GPL-2.0-or-later
/* x86-64 with the System V calling convention. target.h has the contracts of these functions. */
#include "target/target.h"

#include "target/x86/cpu_names.h"
#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/extensions.h"
#include "target/x86/latency.h"
#include "target/x86/layout.h"
#include "target/x86/lift.h"
#include "target/x86/line.h"
#include "target/x86/neighbours.h"
#include "target/x86/relocation.h"
#include "target/x86/save.h"
#include "target/x86/text.h"

static size_t landing_mark_length(const u8 *bytes, size_t size)
{
	struct insn insn;

	return x86_decode(bytes, size, &insn) && x86_is_branch_target(&insn) ? insn.length : 0;
}

const struct target isa = {
	.triple = X86_TRIPLE,
	.generic_cpu = "x86-64",
	.syntaxes = (const char *const[]){ ".att_syntax", ".intel_syntax noprefix", NULL },
	.dependent_addition = "add %rax, %rax",
	.older_cpu_flags = (const char *const[]){ "-march=x86-64-v3", "-march=x86-64",
						  "-march=x86-64-v4", NULL },
	.tuning_flags =
		(const char *const[]){ "-mtune=generic", "-mtune=skylake", "-mtune=znver3", NULL },
	.vector_width_flags =
		(const char *const[]){ "-mprefer-vector-width=512", "-mprefer-vector-width=256",
				       "-mprefer-vector-width=128", NULL },
	.init_llvm = x86_init_llvm,
	.host_cpu = x86_host_cpu_name,
	.is_cpu_mistaken = x86_cpu_is_mistaken,

	.registers = ALL_REGISTERS,
	.flags = ALL_FLAGS,
	.classes = { GENERAL_REGISTERS, LOW_VECTORS | HIGH_VECTORS, MASK_REGISTERS },
	.callee_saved = CALLEE_SAVED,
	.stack_pointer = RSP,
	.result_registers = { RAX, XMM0 },
	.argument_registers = { RDI, RSI, RDX, RCX, R8, R9 },
	.argument_register_count = 6,
	.register_name = x86_register_name,

	.decode = x86_decode,
	.extension = x86_extension,
	.extension_macros = x86_extension_macros,
	.excluded_extension = x86_excluded_extension,
	.latency = x86_latency,
	.alternatives = x86_alternatives,
	.rename = x86_rename,

	.lift = x86_lift,
	.layout = x86_layout,
	.reorder = x86_reorder,
	.lead = x86_lead,
	.savable = x86_savable,
	.save = x86_save,

	.disassemble = x86_disassemble,
	.describe = x86_describe,
	.traits_of = x86_traits_of,
	.read_line = x86_read_line,
	.is_portable = x86_is_portable,

	.relocation_type = x86_relocation_type,
	.relocate = x86_relocate,
	.relax = x86_relax,
	.is_branch_relocation = x86_relocation_is_branch,
	.relocation_place = x86_relocation_place,
	.retarget_neighbours = x86_retarget_neighbours,
	.forward_entry = x86_forward_entry,
	.branch_relocation = { .type = R_X86_64_PC32, .addend = -4 },
	.write_jump = x86_write_jump,
	.landing_mark_length = landing_mark_length,
	.fill_traps = x86_fill_traps,
	.write_thunk = x86_write_thunk,
};
