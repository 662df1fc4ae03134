/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way into ring 3 and back. Linux's handlers trust CR3 and the GS base, and the payload owns
 * both. So the private IDT goes in before they change and comes out after they are back, and
 * nothing in between touches per-CPU data or can be probed.
 *
 * The GDT and the TSS stay Linux's. No gate names an IST stack, so a trap from ring 3 lands on
 * this CPU's entry stack, which is idle, and one from ring 0 stays on the stack it finds.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/asm.h>
#include <asm/irq_vectors.h>
#include <asm/msr-index.h>
#include <asm/nospec-branch.h>
#include <asm/processor-flags.h>
#include <asm/segment.h>
#include <asm/trapnr.h>
#include <asm/unwind_hints.h>

#include "entry.h"

/* Kernels before 5.18 know nothing of IBT, and have no header for it. */
#ifdef CONFIG_X86_KERNEL_IBT
#include <asm/ibt.h>
#else
#undef ENDBR
#undef ANNOTATE_NOENDBR
#define ENDBR
#define ANNOTATE_NOENDBR
#endif

/* #DF, #TS, #NP, #SS, #GP, #PF, #AC, #CP, #VC and #SX push an error code. */
#define ERROR_CODE_VECTORS 0x60227d00

#define TRAP(field) ordo_trap + TRAP_##field(%rip)

	.local	kernel_sp
	.comm	kernel_sp, 8, 8

	.text
SYM_FUNC_START(ordo_enter)
	.irp	reg, rbx, rbp, r12, r13, r14, r15
	pushq	%\reg
	.endr
	subq	$16, %rsp
	sidt	(%rsp)
	movq	%rdx, %r9
	movq	%rcx, %r10
	movl	$MSR_GS_BASE, %ecx
	rdmsr
	pushq	%rax
	pushq	%rdx
	movq	%cr3, %rax
	pushq	%rax
	movq	%rsp, kernel_sp(%rip)

	/* From here on, .Lleave can undo however much has been done. */
	lidt	(%rdi)
	xorl	%eax, %eax
	xorl	%edx, %edx
	wrmsr
	movq	%rsi, %cr3		/* PCID 0, which Linux leaves unused; this flushes it */
	pushq	$__USER_DS
	pushq	%r10
	pushq	%r8
	pushq	$__USER_CS
	pushq	%r9
	.irp	reg, ebx, ecx, esi, edi, ebp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d
	xorl	%\reg, %\reg
	.endr
	iretq

	.balign	TRAP_STUB_SIZE, 0xcc
SYM_INNER_LABEL(ordo_trap_stubs, SYM_L_GLOBAL)
	vector = 0
	.rept	NR_VECTORS
0:	ENDBR
	.if	vector >= FIRST_EXTERNAL_VECTOR
	pushq	$0
	.elseif	((ERROR_CODE_VECTORS >> vector) & 1) == 0
	pushq	$0
	.endif
	.if	vector == X86_TRAP_NMI || vector == X86_TRAP_MC
	orl	$1 << vector, TRAP(DEFERRED)
	.endif
	pushq	$vector
	jmp	.Ltrap
	.fill	0b + TRAP_STUB_SIZE - ., 1, 0xcc
	vector = vector + 1
	.endr

	/*
	 * The stack now begins like struct ordo_trap. In ring 0 only an NMI, a machine check or a
	 * debug trap that "mov ss" held back can come. On the way in, it ends the window. On the
	 * way out, the trap that it interrupted must not be lost, so that one goes on.
	 */
.Ltrap:
	testb	$SEGMENT_RPL_MASK, TRAP_CS(%rsp)
	jnz	.Lleave
	cmpq	$ordo_trap_stubs, TRAP_IP(%rsp)
	jb	.Lleave
	addq	$TRAP_IP, %rsp
	iretq

.Lleave:
	popq	TRAP(VECTOR)
	popq	TRAP(ERROR_CODE)
	popq	TRAP(IP)
	popq	TRAP(CS)
	movq	%cr2, %rax
	movq	%rax, TRAP(CR2)

	/* One iretq restores the stack and SS, drops the payload's AC and DF, and unblocks NMIs. */
	leaq	1f(%rip), %rax
	pushq	$__KERNEL_DS
	pushq	kernel_sp(%rip)
	pushq	$X86_EFLAGS_FIXED
	pushq	$__KERNEL_CS
	pushq	%rax
	iretq
1:	ANNOTATE_NOENDBR
	popq	%rax
	movq	%rax, %cr3

	/* The caller is a kernel thread, whose selectors are null. */
	xorl	%eax, %eax
	.irp	segment, ds, es, fs, gs
	movl	%eax, %\segment
	.endr
	popq	%rdx
	popq	%rax
	movl	$MSR_GS_BASE, %ecx
	wrmsr
	lidt	(%rsp)

	addq	$16, %rsp
	.irp	reg, r15, r14, r13, r12, rbp, rbx
	popq	%\reg
	.endr
	RET
SYM_FUNC_END(ordo_enter)
STACK_FRAME_NON_STANDARD ordo_enter
_ASM_NOKPROBE(ordo_enter)

/*
 * "int" takes only a constant, and a row of comparisons is cheap beside an interrupt. The frame
 * must show IF set, like a real one: newer kernels rearm their timer only on the way back to such
 * a frame. Nothing can come between "sti" and the next instruction.
 */
SYM_FUNC_START(ordo_raise)
	vector = 0
	.rept	NR_VECTORS
	.if	vector == X86_TRAP_MC || vector >= FIRST_EXTERNAL_VECTOR
	cmpl	$vector, %edi
	jne	1f
	.if	vector != X86_TRAP_MC
	sti
	.endif
	int	$vector
1:
	.endif
	vector = vector + 1
	.endr
	RET
SYM_FUNC_END(ordo_raise)
