// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/context.h"

#include <linux/audit.h>
#include <ucontext.h>

#include "target/x86/registers.h"

#define DEFAULT_MXCSR 0x1f80
/* In the XSAVE header. The kernel restores only the parts that it marks as used. */
#define USED_PARTS_OFFSET 512
#define SSE_PART 2
#define TRAP_FLAG 0x100

static const int places[] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
			      REG_RSI, REG_RDI, REG_R8,	 REG_R9,  REG_R10, REG_R11,
			      REG_R12, REG_R13, REG_R14, REG_R15 };

u32 context_architecture(void)
{
	return AUDIT_ARCH_X86_64;
}

u8 context_result_register(bool is_vector, unsigned int part)
{
	return is_vector ? XMM0 + part : part ? RDX : RAX;
}

u8 context_vector_argument(unsigned int index)
{
	return XMM0 + index;
}

u8 context_vector_count_register(void)
{
	return RAX;
}

void context_read(const void *context, struct register_file *registers)
{
	const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		registers->words[i][0] = machine->gregs[places[i]];
	memcpy(registers->words + XMM0, machine->fpregs->_xmm, sizeof(machine->fpregs->_xmm));
}

void context_write(void *context, const struct register_file *registers)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		machine->gregs[places[i]] = (greg_t)registers->words[i][0];
	memcpy(machine->fpregs->_xmm, registers->words + XMM0, sizeof(machine->fpregs->_xmm));
	((u8 *)machine->fpregs)[USED_PARTS_OFFSET] |= SSE_PART;
}

static u64 *top_of(const mcontext_t *machine)
{
	return (u64 *)machine->gregs[REG_RSP]; /* NOLINT(performance-no-int-to-ptr) */
}

void context_enter(void *context, u64 function, u64 return_address)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	*top_of(machine) = return_address;
	machine->gregs[REG_RIP] = (greg_t)function;
	machine->fpregs->mxcsr = DEFAULT_MXCSR;
}

void context_return(void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	machine->gregs[REG_RIP] = (greg_t)*top_of(machine);
	machine->gregs[REG_RSP] += sizeof(u64);
}

u64 context_instruction(const void *context)
{
	return ((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

/* The low four bits of a branch's opcode, of which the lowest negates. */
bool context_meets(const void *context, u8 condition)
{
	greg_t flags = ((const ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
	bool carry = flags & BIT(0), parity = flags & BIT(2), zero = flags & BIT(6);
	bool sign = flags & BIT(7), overflow = flags & BIT(11), less = sign != overflow;
	const bool holds[] = { overflow, carry,	 zero, carry || zero,
			       sign,	 parity, less, less || zero };

	return holds[condition / 2] != condition % 2;
}

void context_resume(void *context, u64 address, bool steps)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	registers[REG_RIP] = (greg_t)address;
	registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (steps ? TRAP_FLAG : 0);
}
