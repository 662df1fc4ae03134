/* SPDX-License-Identifier: GPL-2.0 */
/* The #UD handler of the test build. It may use the two registers that rdpmc writes. */
#include <linux/linkage.h>
#include <asm/trapnr.h>

#include "entry.h"
#include "fake_pmu.h"

#define RDPMC 0x330f
#define VALUE(index) fake_counters + 16 * index(%rip)
#define STEP(index) fake_counters + 16 * index + 8(%rip)

	.text
SYM_CODE_START(emulate_rdpmc)
	movq	(%rsp), %rax
	stac
	cmpw	$RDPMC, (%rax)
	clac
	jne	ordo_trap_stubs + X86_TRAP_UD * TRAP_STUB_SIZE
	cmpl	$FAKE_COUNTERS, %ecx
	jae	ordo_trap_stubs + X86_TRAP_UD * TRAP_STUB_SIZE

	index = 0
	.rept	FAKE_COUNTERS
	movq	STEP(index), %rax
	addq	VALUE(index), %rax
	btrq	$FAKE_WIDTH, %rax
	adcl	$0, fake_wraps(%rip)
	movq	%rax, VALUE(index)
	index = index + 1
	.endr

	imull	$16, %ecx, %edx
	movl	fake_counters(%rdx), %eax
	movl	fake_counters + 4(%rdx), %edx
	addq	$2, (%rsp)
	iretq
SYM_CODE_END(emulate_rdpmc)
