/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A block with only the constraints that no choice of registers can lift. A search states what it
 * wishes, as a key for each instruction and a register for each web, and gets the nearest valid
 * block. Live ranges of the flags may come in any order, as long as they stay whole.
 */
#ifndef ORDO_SEARCH_PUZZLE_H
#define ORDO_SEARCH_PUZZLE_H

#include "sched/dag.h"

enum {
	FLAG_COUNT = 6,
	REGISTER_CLASSES = 3
};

/* What the puzzle knows of one instruction. */
struct piece {
	u8 flags_read, flags_written;
	u16 flag_readers[FLAG_COUNT]; /* of the values that it writes */
	u16 flag_group;		      /* the first instruction that flags tie it to */
	u8 latency;
	u8 web_count;
	u32 webs[INSN_MAX_USES]; /* each once */
	u16 written_webs;	 /* a mask over those */
};

struct puzzle {
	struct block block;
	size_t size;
	struct webs webs;
	struct dag dag;
	struct piece *pieces;
	u16 incoming_flag_readers[FLAG_COUNT];
	u32 *held_until; /* for each web, the gap up to which a barrier or the block's end needs it
			  */
};

/* One solution. Instructions and webs have their numbers in the puzzle. */
struct arrangement {
	u16 *order;
	u8 *registers;
	struct block block;
};

/* Copies the block. Without `renames`, every web keeps its register. */
struct puzzle *puzzle_create(const struct block *block, regset reserved, struct dag_rules rules,
			     bool renames);
void puzzle_free(struct puzzle *puzzle);

/* The block as the puzzle was made from it. */
void puzzle_start(const struct puzzle *puzzle, struct arrangement *arrangement);
/*
 * Orders by rising key, holding back what is not yet possible. Returns false at a dead end, where
 * the flags or all registers are taken and nothing can free them.
 */
bool puzzle_order(const struct puzzle *puzzle, const float *keys, u16 *order);
/* Lowers keys so that what an instruction needs comes along, instead of holding it back. */
void puzzle_pull(const struct puzzle *puzzle, float *keys);
/*
 * Makes an arrangement with that order, keeping `wishes` where it can and encoding only what
 * differs from `near`. Returns false, and makes nothing, if the registers do not suffice.
 */
bool puzzle_arrange(const struct puzzle *puzzle, const u16 *order, const u8 *wishes,
		    const struct arrangement *near, struct arrangement *arrangement);

void arrangement_copy(const struct puzzle *puzzle, struct arrangement *to,
		      const struct arrangement *from);
void arrangement_free(struct arrangement *arrangement);

#endif
