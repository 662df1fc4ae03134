/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The registers of a thread that ordo traces and that is stopped. Functions return false, without
 * reporting it, if Linux refuses, as it does once the thread has been killed.
 */
#ifndef ORDO_TARGET_THREAD_H
#define ORDO_TARGET_THREAD_H

#include <signal.h>
#include <sys/types.h>

#include "target/stub.h"

#define THREAD_BREAKPOINTS 4
#define SYSTEM_CALL_ARGUMENTS 6
#define SYSTEM_CALL_STOP (SIGTRAP | 0x80) /* the signal of a stop on entering or leaving one */

/* The general ones and the thread pointer. Only the target looks inside. */
struct thread_registers {
	u64 words[34];
};

/* The registers that may hold a function's result, and those that it must preserve. */
struct thread_result {
	u64 words[17];
};

bool thread_read(pid_t thread, struct thread_registers *registers);
bool thread_write(pid_t thread, const struct thread_registers *registers);
/* The vector and floating-point state, in this processor's layout. Reading replaces `state`. */
bool thread_read_vectors(pid_t thread, struct buffer *state);
bool thread_write_vectors(pid_t thread, const struct buffer *state);
bool thread_read_result(pid_t thread, struct thread_result *result);

u64 thread_instruction(const struct thread_registers *registers);
u64 thread_stack(const struct thread_registers *registers);
u64 thread_pointer(const struct thread_registers *registers);
/* Negative unless it stopped in a system call. */
s64 thread_system_call(const struct thread_registers *registers);
/* A system call that failed only because the thread had to stop will be made again. */
void thread_hide_interruption(pid_t thread, struct thread_registers *registers);

/*
 * If it stopped after a write of only some bytes, makes it write the rest once it goes on. At its
 * next stop but the call's beginning, call thread_join_writes with the same registers.
 */
bool thread_resume_write(pid_t thread, const struct thread_registers *cut_short);
/* Makes it look as if the first write had written whatever the second did too. */
void thread_join_writes(pid_t thread, const struct thread_registers *cut_short, bool has_written);

/* From the registers at a function's entry: where its return address is, and the stack after it. */
u64 thread_return_slot(const struct thread_registers *entry);
u64 thread_stack_after_return(const struct thread_registers *entry);

/* Fills the registers and the stack with which the stub makes the call that had this entry. */
void thread_describe_call(const struct thread_registers *entry, const struct buffer *vectors,
			  struct stub_call *call);
/* Without `preserved`, and without a long double. */
struct stub_result thread_describe_result(const struct thread_result *result);

/* Of a system call that is about to be made. */
u64 *thread_system_argument(struct thread_registers *registers, unsigned int index);
/* The end of what a tracer may write to, on the thread's stack. */
u64 thread_free_stack(const struct thread_registers *registers);

/* The processor's own, so no code changes and no other thread stops. An address of 0 is none. */
bool thread_set_breakpoints(pid_t thread, const u64 addresses[THREAD_BREAKPOINTS]);

/* Code that makes a system call and then traps. */
struct thread_gate {
	u8 bytes[8];
	u8 trap_offset;
};

extern const struct thread_gate thread_gate;

void thread_enter_gate(struct thread_registers *registers, u64 gate, long number,
		       const u64 arguments[SYSTEM_CALL_ARGUMENTS]);
/* What the system call returned. */
s64 thread_gate_result(const struct thread_registers *registers);

#endif
