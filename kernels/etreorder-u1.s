/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A sum of 3 * x[i], not unrolled: with flag writers kept in order the loop has one schedule, so
 * all 3 come from the entry block.
 * Count them with --block all --no-rename --flags strict.
 */
	.text
	.globl	prepare
	.type	prepare, @function
	.p2align 4
prepare:
	.cfi_startproc
	xorl	%eax, %eax
	leaq	x(%rip), %rdx
.Lfill:
	movl	%eax, (%rdx,%rax,4)
	addq	$1, %rax
	cmpq	$4096, %rax
	jne	.Lfill
	ret
	.cfi_endproc
	.size	prepare, .-prepare

	.globl	compute
	.type	compute, @function
	.p2align 4
compute:
	.cfi_startproc
	xorl	%eax, %eax
	xorl	%ecx, %ecx
	leaq	x(%rip), %rdx
	/* The loop is not aligned: padding would be one more instruction of the entry block. */
.Lsum:
	movslq	(%rdx,%rcx,4), %rsi
	leaq	(%rsi,%rsi,2), %rsi
	addq	%rsi, %rax
	addq	$1, %rcx
	cmpq	$4096, %rcx
	jne	.Lsum
	ret
	.cfi_endproc
	.size	compute, .-compute

	.bss
	.globl	x
	.protected x
	.type	x, @object
	.p2align 6
x:
	.zero	4 * 4096
	.size	x, .-x

	.section .note.GNU-stack, "", @progbits
