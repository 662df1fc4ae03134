// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

/* Places in the XSAVE area. */
#define MXCSR_OFFSET 24
#define ST0_OFFSET 32
#define XMM0_OFFSET 160
#define YMM0_UPPER_OFFSET 576
#define XSAVE_MAX_BYTES (64 << 10)
#define DEBUG_CONTROL 7
#define RED_ZONE_BYTES 128
#define FIRST_VECTOR_WORD 9 /* of a result */
/* Linux's own error for "start again, unless a signal handler runs". */
#define ERESTARTNOHAND 514

#define AT(registers, name) \
	((registers)->words[offsetof(struct user_regs_struct, name) / sizeof(u64)])

static_assert(sizeof(struct user_regs_struct) <= sizeof(struct thread_registers), "too small");

const struct thread_gate thread_gate = { { 0x0f, 0x05, 0xcc }, 2 }; /* syscall; int3 */

bool thread_read(pid_t thread, struct thread_registers *registers)
{
	*registers = (struct thread_registers){ 0 };
	return ptrace(PTRACE_GETREGS, thread, 0L, registers) == 0;
}

bool thread_write(pid_t thread, const struct thread_registers *registers)
{
	return ptrace(PTRACE_SETREGS, thread, 0L, registers) == 0;
}

bool thread_read_vectors(pid_t thread, struct buffer *state)
{
	struct iovec area = { .iov_len = XSAVE_MAX_BYTES };
	bool is_read;

	buffer_truncate(state, 0);
	area.iov_base = xcalloc(area.iov_len, 1);
	is_read = ptrace(PTRACE_GETREGSET, thread, (long)NT_X86_XSTATE, &area) == 0;
	if (is_read)
		buffer_append(state, area.iov_base, area.iov_len);
	free(area.iov_base);
	return is_read;
}

bool thread_write_vectors(pid_t thread, const struct buffer *state)
{
	struct iovec area = { state->bytes, state->size };

	return ptrace(PTRACE_SETREGSET, thread, (long)NT_X86_XSTATE, &area) == 0;
}

bool thread_read_result(pid_t thread, struct thread_result *result)
{
	static const struct {
		u16 offset, size;
	} parts[] = { { XMM0_OFFSET, 32 }, { YMM0_UPPER_OFFSET, 16 }, { ST0_OFFSET, 10 } };
	u8 vectors[YMM0_UPPER_OFFSET + 16] = { 0 }, *next = (u8 *)&result->words[FIRST_VECTOR_WORD];
	struct iovec area = { vectors, sizeof(vectors) };
	struct thread_registers now;

	if (!thread_read(thread, &now) ||
	    ptrace(PTRACE_GETREGSET, thread, (long)NT_X86_XSTATE, &area))
		return false;
	*result = (struct thread_result){ { AT(&now, rax), AT(&now, rdx), AT(&now, rbx),
					    AT(&now, rsp), AT(&now, rbp), AT(&now, r12),
					    AT(&now, r13), AT(&now, r14), AT(&now, r15) } };
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		next = mempcpy(next, vectors + parts[i].offset, parts[i].size);
	return true;
}

u64 thread_instruction(const struct thread_registers *registers)
{
	return AT(registers, rip);
}

u64 thread_stack(const struct thread_registers *registers)
{
	return AT(registers, rsp);
}

u64 thread_pointer(const struct thread_registers *registers)
{
	return AT(registers, fs_base);
}

s64 thread_system_call(const struct thread_registers *registers)
{
	return (s64)AT(registers, orig_rax);
}

void thread_hide_interruption(pid_t thread, struct thread_registers *registers)
{
	if (thread_system_call(registers) < 0 || (s64)AT(registers, rax) != -EINTR)
		return;
	AT(registers, rax) = -ERESTARTNOHAND;
	thread_write(thread, registers);
}

bool thread_resume_write(pid_t thread, const struct thread_registers *cut_short)
{
	s64 number = thread_system_call(cut_short), written = (s64)AT(cut_short, rax);
	struct thread_registers rest = *cut_short;

	if ((number != SYS_write && number != SYS_sendto) || written <= 0 ||
	    (u64)written >= AT(cut_short, rdx))
		return false;
	AT(&rest, rsi) += written;
	AT(&rest, rdx) -= written;
	AT(&rest, rax) = -ERESTARTNOHAND;
	return thread_write(thread, &rest);
}

void thread_join_writes(pid_t thread, const struct thread_registers *cut_short, bool has_written)
{
	struct thread_registers joined = *cut_short, now;

	if (has_written && thread_read(thread, &now) && (s64)AT(&now, rax) > 0)
		AT(&joined, rax) += AT(&now, rax);
	thread_write(thread, &joined);
}

u64 thread_return_slot(const struct thread_registers *entry)
{
	return AT(entry, rsp);
}

u64 thread_stack_after_return(const struct thread_registers *entry)
{
	return AT(entry, rsp) + sizeof(u64);
}

void thread_describe_call(const struct thread_registers *entry, const struct buffer *vectors,
			  struct stub_call *call)
{
	u8 legacy[XMM0_OFFSET + sizeof(call->vectors)] = { 0 };

	memcpy(legacy, buffer_text(vectors), MIN(vectors->size, sizeof(legacy)));
	*call = (struct stub_call){ .integers = { AT(entry, rdi), AT(entry, rsi), AT(entry, rdx),
						  AT(entry, rcx), AT(entry, r8), AT(entry, r9),
						  AT(entry, rax) },
				    .stack = thread_stack_after_return(entry),
				    .control = load_unsigned(legacy + MXCSR_OFFSET, sizeof(u16)) };
	memcpy(call->vectors, legacy + XMM0_OFFSET, sizeof(call->vectors));
}

struct stub_result thread_describe_result(const struct thread_result *result)
{
	struct stub_result described = { { result->words[0], result->words[1] } };

	memcpy(described.vectors, &result->words[FIRST_VECTOR_WORD], sizeof(described.vectors));
	return described;
}

u64 *thread_system_argument(struct thread_registers *registers, unsigned int index)
{
	u64 *const arguments[] = { &AT(registers, rdi), &AT(registers, rsi), &AT(registers, rdx),
				   &AT(registers, r10), &AT(registers, r8),  &AT(registers, r9) };

	return arguments[index];
}

u64 thread_free_stack(const struct thread_registers *registers)
{
	return AT(registers, rsp) - RED_ZONE_BYTES;
}

static bool set_debug_register(pid_t thread, size_t number, u64 value)
{
	size_t offset = offsetof(struct user, u_debugreg) + number * sizeof(u64);

	return ptrace(PTRACE_POKEUSER, thread, offset, value) == 0;
}

bool thread_set_breakpoints(pid_t thread, const u64 addresses[THREAD_BREAKPOINTS])
{
	u64 enabled = 0;

	for (size_t i = 0; i < THREAD_BREAKPOINTS; i++)
		if (addresses[i] && set_debug_register(thread, i, addresses[i]))
			enabled |= BIT(2 * i);
		else if (addresses[i])
			return false;
	return set_debug_register(thread, DEBUG_CONTROL, enabled);
}

void thread_enter_gate(struct thread_registers *registers, u64 gate, long number,
		       const u64 arguments[SYSTEM_CALL_ARGUMENTS])
{
	AT(registers, rip) = gate;
	AT(registers, orig_rax) = -1;
	AT(registers, rax) = number;
	for (unsigned int i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
		*thread_system_argument(registers, i) = arguments[i];
}

s64 thread_gate_result(const struct thread_registers *registers)
{
	return (s64)AT(registers, rax);
}
