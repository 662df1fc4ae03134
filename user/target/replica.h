/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Assembly for replicas: functions without arguments that each do one part of a kernel's work, so
 * that this part can be timed alone. Each function here appends the body of one.
 */
#ifndef ORDO_TARGET_REPLICA_H
#define ORDO_TARGET_REPLICA_H

#include "base/buffer.h"
#include "code/insn.h"

/* It jumps to the address in the constant word at the selector. */
#define REPLICA_ENTRY "ordo_replica"
#define REPLICA_SELECTOR "ordo_selector"
/* Writes to each page of the memory that replica_print_accesses reads. */
#define REPLICA_PREPARE "ordo_prepare"
#define REPLICA_IDLE "ordo_idle"
/* The successors that one branch may have. */
#define REPLICA_MOST_WAYS 255

/* Instructions from the target of a jump up to the next jump that is taken. */
struct stretch {
	u32 placement; /* in its cache line */
	u32 rounds;
	struct buffer lengths; /* a byte for each instruction, or pair that the processor fuses */
};

/* A branch, and the next one after each of the ways that it goes. */
struct junction {
	VEC(u32) successors; /* the number after the last junction's ends the replica */
};

struct route {
	VEC(struct junction) junctions;
	struct buffer ways; /* a byte for each junction that is passed, from the first on */
};

/* The four symbols above. */
void replica_print_opening(u64 memory_bytes, struct buffer *text);
/* Starts a function. */
void replica_print_name(const char *name, struct buffer *text);

/* Whether replica_print_independent can do an instruction's work. */
bool replica_can_free(const struct insn *insn);
/* A loop of such instructions, with operands that none waits for and that are in the cache. */
void replica_print_independent(const struct insn *const *insns, size_t count, u32 rounds,
			       struct buffer *text);
/* As no-ops of the same lengths. Neighbours with as many rounds share a loop. */
void replica_print_stretches(const struct stretch *stretches, size_t count, struct buffer *text);
/* Each junction computes a slow copy of its way. If they are `late`, they wait for that one. */
void replica_print_route(const struct route *route, bool late, struct buffer *text);
/* Loads from these offsets of its memory; if `chained`, each after the last has arrived. */
void replica_print_accesses(const u32 *offsets, size_t count, bool chained, struct buffer *text);
/* A chain of loads from the cache; if `forwards`, each takes what has just been stored. */
void replica_print_load_chain(u32 links, bool forwards, struct buffer *text);

#endif
