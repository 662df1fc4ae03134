/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls as a signal handler sees and makes them, through the context that it returns to. */
#ifndef ORDO_TARGET_CONTEXT_H
#define ORDO_TARGET_CONTEXT_H

#include "code/regset.h"

#define VECTOR_ARGUMENT_REGISTERS 8
/* Of a vector register, a context holds this many. */
#define CONTEXT_WORDS 2

struct register_file {
	u64 words[REG_LIMIT][CONTEXT_WORDS];
};

/* As seccomp knows the platform's own system calls. */
u32 context_architecture(void);
/* For the first or second part of a result. */
u8 context_result_register(bool is_vector, unsigned int part);
u8 context_vector_argument(unsigned int index);
/* Its low byte tells a variadic callee how many of those there are. */
u8 context_vector_count_register(void);

void context_read(const void *context, struct register_file *registers);
void context_write(void *context, const struct register_file *registers);
/* With the default floating-point state. The stack pointer's word gets the return address. */
void context_enter(void *context, u64 function, u64 return_address);
/* At a function's entry: goes on as if it had returned. */
void context_return(void *context);
/* The address at which it would go on. */
u64 context_instruction(const void *context);
/* Whether its flags meet a branch's condition, as target/influence.h gives it. */
bool context_meets(const void *context, u8 condition);
/* Goes on at that address instead. With `steps`, SIGTRAP follows one instruction later. */
void context_resume(void *context, u64 address, bool steps);

#endif
