// SPDX-License-Identifier: GPL-2.0
/* QEMU answers rdpmc with #UD. This leads that exception to emulate_rdpmc.S during a window. */
#include <linux/moduleparam.h>
#include <asm/desc.h>
#include <asm/trapnr.h>

#include "entry.h"

/* The registers of fake_msrs.h, first as another process left them, and as the last window had. */
unsigned long long fake_spec_ctrl = SPEC_CTRL_IBRS | SPEC_CTRL_STIBP;
unsigned long long fake_xfd = XFEATURE_MASK_XTILE_DATA;
static unsigned long long window_spec_ctrl, window_xfd;
module_param(fake_spec_ctrl, ullong, 0444);
module_param(fake_xfd, ullong, 0444);
module_param(window_spec_ctrl, ullong, 0444);
module_param(window_xfd, ullong, 0444);

asmlinkage void emulate_rdpmc(void);
asmlinkage typeof(ordo_enter) emulator_enter;

asmlinkage void emulator_enter(const struct desc_ptr *idt, u64 cr3, u64 ip, u64 sp, u64 flags)
{
	pack_gate((gate_desc *)idt->address + X86_TRAP_UD, GATE_INTERRUPT,
		  (unsigned long)emulate_rdpmc, 0, 0, __KERNEL_CS);
	window_spec_ctrl = fake_spec_ctrl;
	window_xfd = fake_xfd;
	ordo_enter(idt, cr3, ip, sp, flags);
}
