// SPDX-License-Identifier: GPL-2.0
/* QEMU answers rdpmc with #UD. This leads that exception to emulate_rdpmc.S during a window. */
#include <asm/desc.h>
#include <asm/trapnr.h>

#include "entry.h"

asmlinkage void emulate_rdpmc(void);
asmlinkage typeof(ordo_enter) emulator_enter;

asmlinkage void emulator_enter(const struct desc_ptr *idt, u64 cr3, u64 ip, u64 sp, u64 flags)
{
	pack_gate((gate_desc *)idt->address + X86_TRAP_UD, GATE_INTERRUPT,
		  (unsigned long)emulate_rdpmc, 0, 0, __KERNEL_CS);
	ordo_enter(idt, cr3, ip, sp, flags);
}
