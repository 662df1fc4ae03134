/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A block with only the constraints that no choice of registers can lift. A search states what it
 * wishes, as a key for each instruction and a register for each web, and gets the nearest valid
 * block. Live ranges of the flags may come in any order, as long as they stay whole.
 */
#ifndef ORDO_OPT_CONSTRAINTS_H
#define ORDO_OPT_CONSTRAINTS_H

#include "sched/dag.h"

/* What ties one instruction to the others. */
struct insn_constraints {
	u8 flags_read, flags_written;
	u16 flag_readers[FLAG_LIMIT]; /* of the values that it writes */
	u16 flag_group;		      /* the first instruction that flags tie it to */
	u8 latency;
	u8 web_count;
	u32 webs[INSN_MAX_USES]; /* each once */
};

struct constraints {
	struct block block;
	size_t size;
	struct webs webs;
	struct dag dag;
	struct insn_constraints *of_insn;
	u16 incoming_flag_readers[FLAG_LIMIT];
};

/* One solution. Instructions and webs have their numbers in the constrained block. */
struct arrangement {
	u16 *order;
	u8 *registers;
	struct block block;
};

/* Copies the block. Without `renames`, every web keeps its register. */
struct constraints *constraints_create(const struct block *block, regset reserved,
				       struct dag_rules rules, bool renames);
void constraints_free(struct constraints *constraints);

/* The block as its constraints were found in it. */
void constraints_start(const struct constraints *constraints, struct arrangement *arrangement);
/*
 * Orders by rising key, holding back what is not yet possible. Returns false at a dead end, where
 * the flags or all registers are taken and nothing can free them.
 */
bool constraints_order(const struct constraints *constraints, const float *keys, u16 *order);
/* Lowers keys so that what an instruction needs comes along, instead of holding it back. */
void constraints_pull(const struct constraints *constraints, float *keys);
/*
 * Makes an arrangement with that order, keeping `wishes` where it can and encoding only what
 * differs from `near`. Returns false, and makes nothing, if the registers do not suffice.
 */
bool constraints_arrange(const struct constraints *constraints, const u16 *order, const u8 *wishes,
			 const struct arrangement *near, struct arrangement *arrangement);

void arrangement_copy(const struct constraints *constraints, struct arrangement *to,
		      const struct arrangement *from);
void arrangement_free(struct arrangement *arrangement);

#endif
