// SPDX-License-Identifier: GPL-2.0
#include <linux/cc_platform.h>
#include <linux/io.h>
#include <linux/kvm_para.h>
#include <linux/mm.h>
#include <asm/debugreg.h>
#include <asm/desc.h>
#include <asm/fpu/api.h>
#include <asm/hypervisor.h>
#include <asm/nospec-branch.h>
#include <asm/trap_pf.h>
#include <asm/trapnr.h>

#include "compat.h"
#include "entry.h"
#include "window.h"

/* Never mapped, so the payload's last "ret" comes back as a page fault at this address. */
#define RETURN_ADDRESS 0x7ffffffff000ULL

#define XSAVE_SIZE_LEAF 0xd
#define GP_NAMES_GATE BIT(1)

/* What a window changes, apart from the little that entry.S must save itself. */
struct linux_state {
	u64 efer, sysenter_cs, fs_base, user_cet, xfd;
	unsigned long cr4, dr7;
	u32 pkru;
	u16 ldt;
	bool changed_cr4;
};

struct ordo_trap ordo_trap;

static gate_desc idt[IDT_ENTRIES] __aligned(PAGE_SIZE);
static const struct desc_ptr idt_pointer = { sizeof(idt) - 1, (unsigned long)idt };

/* Its header marks every component as initial. */
static struct xregs_state *clean_xstate;
static size_t clean_xstate_size;

static const char *const exception_names[FIRST_EXTERNAL_VECTOR] = {
	[X86_TRAP_DE] = "divide error",
	[X86_TRAP_DB] = "debug trap",
	[X86_TRAP_BR] = "bound range exceeded",
	[X86_TRAP_UD] = "invalid opcode",
	[X86_TRAP_NM] = "device not available",
	[X86_TRAP_NP] = "segment not present",
	[X86_TRAP_SS] = "stack segment fault",
	[X86_TRAP_GP] = "general protection fault",
	[X86_TRAP_MF] = "x87 floating-point exception",
	[X86_TRAP_AC] = "alignment check",
	[X86_TRAP_MC] = "machine check",
	[X86_TRAP_XF] = "SIMD floating-point exception",
};

/* Clears the x87, vector, mask and tile registers, and opens all protection keys. */
static void reset_xstate(void)
{
	asm volatile("xrstor64 %0" : : "m"(*clean_xstate), "a"(-1), "d"(-1) : "memory");
}

/* Linux's helpers are for KVM alone from 6.19. Its shadow is right again before it can look. */
static void load_cr4(unsigned long value)
{
	asm volatile("mov %0, %%cr4" : : "r"(value) : "memory");
}

static void load_ldt_selector(u16 selector)
{
	asm volatile("lldt %0" : : "rm"(selector) : "memory");
}

/*
 * Legacy IBRS restricts the prediction of indirect branches in every ring, so Linux has it on only
 * in the kernel. The register can lag behind a context switch, so the value is Linux's own.
 */
static void restrict_indirect_branches(bool as_in_kernel)
{
	if (boot_cpu_has(X86_FEATURE_KERNEL_IBRS))
		wrmsrq(MSR_IA32_SPEC_CTRL,
		       spec_ctrl_current() & ~(as_in_kernel ? 0 : SPEC_CTRL_IBRS));
}

/*
 * A kernel thread inherits the LDT, the permissions for rdpmc and AMX, the shadow stack and the
 * vector registers of whichever process ran last. None of what changes here matters to an NMI
 * handler.
 */
static void take_cpu(struct linux_state *saved, u64 thread_pointer, bool allows_rdpmc)
{
	saved->dr7 = local_db_save();
	saved->pkru = boot_cpu_has(X86_FEATURE_OSPKE) ? rdpkru() : 0;
	saved->xfd = 0;
	if (ordo_has_xfd())
		rdmsrq(MSR_IA32_XFD, saved->xfd);
	if (saved->xfd)
		wrmsrq(MSR_IA32_XFD, 0);
	reset_xstate();

	saved->cr4 = native_read_cr4();
	saved->changed_cr4 = allows_rdpmc != !!(saved->cr4 & X86_CR4_PCE);
	if (saved->changed_cr4)
		load_cr4(saved->cr4 ^ X86_CR4_PCE);
	store_ldt(saved->ldt);
	if (saved->ldt)
		load_ldt_selector(0);
	saved->user_cet = 0;
	if (saved->cr4 & X86_CR4_CET)
		rdmsrq(MSR_IA32_U_CET, saved->user_cet);
	if (saved->user_cet)
		wrmsrq(MSR_IA32_U_CET, 0);

	/* "syscall" and "sysenter" are the only ways into ring 0 that bypass the IDT. */
	rdmsrq(MSR_EFER, saved->efer);
	wrmsrq(MSR_EFER, saved->efer & ~EFER_SCE);
	rdmsrq(MSR_IA32_SYSENTER_CS, saved->sysenter_cs);
	wrmsrq(MSR_IA32_SYSENTER_CS, 0);

	rdmsrq(MSR_FS_BASE, saved->fs_base);
	wrmsrq(MSR_FS_BASE, thread_pointer);
	restrict_indirect_branches(false);
}

static void give_cpu_back(const struct linux_state *saved)
{
	restrict_indirect_branches(true);
	wrmsrq(MSR_FS_BASE, saved->fs_base);
	wrmsrq(MSR_IA32_SYSENTER_CS, saved->sysenter_cs);
	wrmsrq(MSR_EFER, saved->efer);
	if (saved->user_cet)
		wrmsrq(MSR_IA32_U_CET, saved->user_cet);
	if (saved->ldt)
		load_ldt_selector(saved->ldt);
	if (saved->changed_cr4)
		load_cr4(saved->cr4);

	reset_xstate();
	if (saved->xfd)
		wrmsrq(MSR_IA32_XFD, saved->xfd);
	if (boot_cpu_has(X86_FEATURE_OSPKE))
		wrpkru(saved->pkru);
	/* Not only for vector 1: a debug trap on the way out leaves no other trace. */
	if (ordo_trap.ip != RETURN_ADDRESS && ordo_trap.vector < FIRST_EXTERNAL_VECTOR)
		set_debugreg(DR6_RESERVED, 6);
	local_db_restore(saved->dr7);
}

/* The processor needs the GDT, the TSS and perf's buffers. Ring 3 gets not even vsyscall's page. */
static void share_kernel_half(u64 *root)
{
	const u64 *linux_root = __va(read_cr3_pa());

	for (unsigned int i = KERNEL_PGD_BOUNDARY; i < PTRS_PER_PGD; i++)
		root[i] = linux_root[i] & ~_PAGE_USER;
}

/*
 * KVM tells a guest that the host has paged something out by a page fault and a flag. Left set,
 * the flag would make Linux misread its own next page fault.
 */
static bool claim_async_page_fault(void)
{
	u64 control;
	u32 *flags;

	if (!hypervisor_is_type(X86_HYPER_KVM) || rdmsrq_safe(MSR_KVM_ASYNC_PF_EN, &control))
		return false;
	flags = phys_to_virt(round_down(control, sizeof(struct kvm_vcpu_pv_apf_data)));
	return (control & KVM_ASYNC_PF_ENABLED) && xchg(flags, 0);
}

static const char *fault_kind(const struct ordo_trap *trap)
{
	if (trap->vector == X86_TRAP_PF && (trap->error_code & X86_PF_INSTR))
		return "page fault on execute";
	if (trap->vector == X86_TRAP_PF)
		return trap->error_code & X86_PF_WRITE ? "page fault on write"
						       : "page fault on read";
	if (trap->vector == X86_TRAP_GP && (trap->error_code & GP_NAMES_GATE))
		return "software interrupt";
	return exception_names[trap->vector] ?: "unexpected exception";
}

static void classify(const struct ordo_trap *trap, struct ordo_outcome *outcome)
{
	bool page_fault = trap->vector == X86_TRAP_PF;

	*outcome = (struct ordo_outcome){ .instruction = trap->cs & USER_RPL ? trap->ip : 0 };
	if (page_fault && trap->ip == RETURN_ADDRESS && trap->cr2 == RETURN_ADDRESS) {
		outcome->end = ORDO_RETURNED;
	} else if (trap->vector == X86_TRAP_NMI || trap->vector >= FIRST_EXTERNAL_VECTOR ||
		   (page_fault && claim_async_page_fault())) {
		outcome->end = ORDO_INTERRUPTED;
	} else {
		outcome->end = ORDO_FAULTED;
		outcome->kind = fault_kind(trap);
		outcome->has_address = page_fault;
		outcome->address = page_fault ? trap->cr2 : 0;
	}
}

static void forward_to_linux(const struct ordo_trap *trap)
{
	if (trap->deferred & BIT(X86_TRAP_MC))
		ordo_raise(X86_TRAP_MC);
	/* Not "int $2": NMIs are unblocked, and a real one could overwrite its frame. */
	if (trap->deferred & BIT(X86_TRAP_NMI))
		__apic_send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	if (trap->vector >= FIRST_EXTERNAL_VECTOR)
		ordo_raise(trap->vector);
}

void ordo_window_run(struct ordo_space *space, const struct ordo_counters *counters,
		     bool interruptible, struct ordo_outcome *outcome)
{
	const struct ordo_layout *layout = &space->layout;
	const u64 return_address = RETURN_ADDRESS, sp = layout->stack_top - sizeof(u64);
	struct linux_state saved;

	ordo_space_write(space, sp, &return_address, sizeof(return_address));
	ordo_trap.deferred = 0;

	/* On some AMD parts only KFPU_387's "fninit" clears the last x87 instruction's address. */
	kernel_fpu_begin_mask(KFPU_387 | KFPU_MXCSR);
	local_irq_disable();
	if (!ordo_counters_publish(counters, space)) {
		*outcome = (struct ordo_outcome){ .end = ORDO_LOST_COUNTER };
		goto done;
	}
	share_kernel_half(space->root);
	take_cpu(&saved, layout->thread_pointer, counters->held);
	ordo_enter(&idt_pointer, __pa(space->root), layout->entry, sp,
		   X86_EFLAGS_FIXED | (interruptible ? X86_EFLAGS_IF : 0));
	give_cpu_back(&saved);
	classify(&ordo_trap, outcome);
	forward_to_linux(&ordo_trap);
done:
	local_irq_enable();
	kernel_fpu_end();
}

static const char *obstacle(void)
{
	if (boot_cpu_has(X86_FEATURE_XENPV))
		return "a Xen PV guest does not own its page tables";
	if (native_read_cr4() & X86_CR4_FRED)
		return "FRED bypasses the IDT; boot with fred=off";
	if (cc_platform_has(CC_ATTR_MEM_ENCRYPT))
		return "memory is encrypted (SME, SEV or TDX)";
	if (!boot_cpu_has(X86_FEATURE_NX))
		return "no-execute pages are switched off";
	if (!boot_cpu_has(X86_FEATURE_OSXSAVE))
		return "XSAVE is missing or switched off";
	return NULL;
}

int __init ordo_window_init(void)
{
	const char *cause = obstacle();

	if (cause) {
		pr_err("cannot run here: %s\n", cause);
		return -EOPNOTSUPP;
	}
	/* XRSTOR may touch the whole area, even for components that it only initialises. */
	clean_xstate_size = cpuid_ebx(XSAVE_SIZE_LEAF);
	clean_xstate = alloc_pages_exact(clean_xstate_size, GFP_KERNEL | __GFP_ZERO);
	if (!clean_xstate)
		return -ENOMEM;
	clean_xstate->i387.mxcsr = MXCSR_DEFAULT;

	/* No gate is open to ring 3, so "int" cannot pose as an interrupt. */
	for (unsigned int vector = 0; vector < IDT_ENTRIES; vector++)
		pack_gate(&idt[vector], GATE_INTERRUPT, (unsigned long)ordo_trap_stubs[vector], 0,
			  0, __KERNEL_CS);
	return 0;
}

void ordo_window_exit(void)
{
	free_pages_exact(clean_xstate, clean_xstate_size);
}
