/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running code on this processor from a given state: the authority on what instructions do. */
#ifndef ORDO_TESTS_UNIT_X86_NATIVE_H
#define ORDO_TESTS_UNIT_X86_NATIVE_H

#include "base/random.h"
#include "target/x86/registers.h"

#define NATIVE_MEMORY 2048
#define NATIVE_CODE 16384
/* Offsets in the memory. The stack lies above the heap. */
#define NATIVE_HEAP_END 1280
#define NATIVE_RETURN_ADDRESS 1784

struct native_state {
	u64 general[16], masks[8], flags;
	u64 vectors[32][8];
	u8 memory[NATIVE_MEMORY];
};

bool native_has_adx(void);
bool native_has_avx512(void);
/* The registers and flags that this processor has, without the stack pointer. */
regset native_registers(void);
/* Where the code and the memory lie while they run, within reach of each other. */
u8 *native_code(void);
u64 native_memory_address(void);

/* Mostly noise, and often a value at which instructions behave differently, such as 0. */
u64 native_random_word(struct random *random);
void native_randomize_register(struct native_state *state, unsigned int reg, struct random *random);
void native_randomize(struct native_state *state, struct random *random);

/* Calls the code. Returns false if it faults. */
bool native_run(const struct native_state *before, struct native_state *after);

/* Of a vector register, only the first `vector_bytes` count. */
bool native_same_register(const struct native_state *a, unsigned int in_a,
			  const struct native_state *b, unsigned int in_b, size_t vector_bytes);
void native_copy_register(struct native_state *to, unsigned int in_to,
			  const struct native_state *from, unsigned int in_from);

#endif
