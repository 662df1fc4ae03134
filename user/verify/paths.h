/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs one function on symbolic values along all of its paths, which merge where they meet. Loops
 * are unrolled, and callees of the same object are entered.
 */
#ifndef ORDO_VERIFY_PATHS_H
#define ORDO_VERIFY_PATHS_H

#include "code/symbolic.h"
#include "verify/interface.h"
#include "verify/references.h"
#include "verify/store_list.h"

/* What the runs of both functions share. */
struct path_world {
	struct terms terms;
	struct address_space space;
	const struct interface *interface;
	struct symbolic entry;
	term probe;	     /* any address outside the stack */
	unsigned int rounds; /* that a loop of unknown length is followed for */
	double deadline;
};

struct path {
	struct symbolic cpu;
	struct summary *summary;
	const struct function *function;
	u32 block;
	VEC(term) conditions; /* that all hold on it */
	struct store_list memory;
	/* An unknown function of each callee so far, its arguments, and the byte at the probe. */
	term calls;
};

struct path_access {
	struct location at;
	term condition;
	bool stores;
};

struct path_call {
	term condition, result;
};

/* Conditions are 0 or 1. */
struct summary {
	struct path_world *world;
	const struct references *references;
	struct buffer failure;	   /* empty if the rest is valid */
	struct path end;	   /* of all that return */
	term is_cut;		   /* the input takes a path that was not followed to its end */
	term stops, calls_at_stop; /* in a trap, or in a call that never returns */
	term is_misaligned, division_faults;
	VEC(struct path_access) accesses; /* outside its own frame */
	VEC(struct path_call) calls;
	unsigned int depth;
	bool has_cut_loop;
};

void paths_prepare(struct path_world *world, const struct interface *interface, unsigned int rounds,
		   double deadline);
void paths_free_world(struct path_world *world);
void paths_follow(struct path_world *world, const struct function *function,
		  const struct references *references, struct summary *summary);
void paths_free(struct summary *summary);

#endif
