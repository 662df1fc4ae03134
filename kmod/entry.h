/* SPDX-License-Identifier: GPL-2.0 */
/* What entry.S offers to window.c. */
#ifndef ORDO_ENTRY_H
#define ORDO_ENTRY_H

#define TRAP_STUB_SIZE 32

#define TRAP_VECTOR 0
#define TRAP_ERROR_CODE 8
#define TRAP_IP 16
#define TRAP_CS 24
#define TRAP_CR2 32
#define TRAP_DEFERRED 40

#ifndef __ASSEMBLER__
#include <linux/build_bug.h>
#include <linux/linkage.h>
#include <asm/desc_defs.h>

/* What ended a window. */
struct ordo_trap {
	u64 vector, error_code, ip, cs, cr2;
	u64 deferred; /* a bit by vector for an NMI and a machine check, whenever they came */
};

static_assert(offsetof(struct ordo_trap, vector) == TRAP_VECTOR);
static_assert(offsetof(struct ordo_trap, error_code) == TRAP_ERROR_CODE);
static_assert(offsetof(struct ordo_trap, ip) == TRAP_IP);
static_assert(offsetof(struct ordo_trap, cs) == TRAP_CS);
static_assert(offsetof(struct ordo_trap, cr2) == TRAP_CR2);
static_assert(offsetof(struct ordo_trap, deferred) == TRAP_DEFERRED);

extern struct ordo_trap ordo_trap;
extern const u8 ordo_trap_stubs[][TRAP_STUB_SIZE];

/* Runs in ring 3 up to the first trap or interrupt, and describes that in ordo_trap. */
asmlinkage void ordo_enter(const struct desc_ptr *idt, u64 cr3, u64 ip, u64 sp, u64 flags);
/* Calls Linux's handler for a machine check, or for an accepted interrupt, which leaves IF set. */
asmlinkage void ordo_raise(unsigned int vector);
#endif

#endif
