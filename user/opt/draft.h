/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A graph while its control flow is changed. Its pieces start as the old regions, with the same
 * numbers, and borrow their nodes: to copy one costs nothing. Jumps are gone, and come back where
 * the final order needs them. Values pass from piece to piece in their homes, and in temporaries.
 */
#ifndef ORDO_OPT_DRAFT_H
#define ORDO_OPT_DRAFT_H

#include "opt/graph_builder.h"
#include "target/plain.h"

/* Of a loop's time, for what runs once before or after it. */
#define COLD_SHARE 0.02

enum branch_side {
	SIDE_NEXT,
	SIDE_TARGET,
	SIDE_COUNT
};

struct piece {
	struct region region;  /* whose own edges mean nothing */
	u32 edges[SIDE_COUNT]; /* 0 is none */
};

struct draft {
	const struct graph *old;
	struct graph *scratch; /* owns what is new */
	VEC(struct piece) pieces;
	VEC(u32) order;
	struct builder builder;
	u32 temporaries[2]; /* the next slot of each class */
	bool has_failed;    /* for lack of temporaries, or of room in a course */
};

/* A region's nodes on their way into the builder. */
struct transcript {
	struct draft *draft;
	const struct region *from;
	u16 *values; /* by the region's own */
};

void draft_begin(struct draft *draft, const struct graph *graph);
/* Drops the unreachable, and joins pieces that only follow each other. NULL if that is too large.
 */
struct graph *draft_finish(struct draft *draft);
void draft_free(struct draft *draft);

/* Pointers to pieces hold until the next is added. */
static inline struct piece *draft_piece(const struct draft *draft, u32 index)
{
	return &draft->pieces.at[index];
}

static inline bool piece_branches(const struct piece *piece)
{
	return piece->edges[SIDE_TARGET];
}

/* Under which it goes to its target. */
static inline enum condition piece_condition(const struct piece *piece)
{
	return branch_condition(piece->region.last) ^ piece->region.is_inverted;
}

/* Each returns a new piece, which has no place in the order yet. */
u32 draft_copy(struct draft *draft, u32 original);
/* An empty one that leads to `next`, and stands at its start. */
u32 draft_lead_to(struct draft *draft, u32 next);
void draft_place(struct draft *draft, u32 piece, size_t position);
size_t draft_position(const struct draft *draft, u32 piece);
u32 draft_count_predecessors(const struct draft *draft, u32 piece);
void draft_end_with_branch(struct draft *draft, u32 piece, enum condition condition, u32 target);
void draft_join_courses(struct draft *draft, struct course *to, const struct course *from,
			bool is_certain);

/* The pieces of the loop that a piece is the header of, as a bitset; or NULL. */
u64 *draft_find_loop(const struct draft *draft, u32 header);
/* The header of the smallest loop around a piece, or 0. */
u32 draft_find_header(const struct draft *draft, u32 piece);
/* Whether nothing but branches ends its pieces: no call, and no other instruction that stays. */
bool draft_loop_is_plain(const struct draft *draft, const u64 *loop);
/* Whether no store of a plain loop can change what a node loads. */
bool draft_loop_spares(const struct draft *draft, const u64 *loop, const struct node *load);
/* Returns a new piece that all ways into a loop pass through. */
u32 draft_add_preheader(struct draft *draft, u32 header, const u64 *loop);

/* What is built between these two becomes a piece's nodes. */
void draft_open(struct draft *draft, u32 piece);
void draft_close(struct draft *draft, u32 piece);
location draft_temporary(struct draft *draft, u8 class);
/* Returns its result, if it has one. */
u16 draft_add(struct draft *draft, struct plain plain, u16 a, u16 b);
/* Puts a value in a new temporary. */
location draft_keep(struct draft *draft, u16 value);

/* Reads the region's entries from their homes. */
struct transcript transcript_begin(struct draft *draft, const struct region *from);
/* The copy is valid until the next node is added. */
struct node *transcript_add(struct transcript *transcript, const struct node *node);
/* The same for a load or a store, with new registers in its address. Either may be NO_INDEX. */
struct node *transcript_add_at(struct transcript *transcript, const struct node *node, u16 base,
			       u16 index, u8 scale, s32 offset);
void transcript_add_all(struct transcript *transcript);
/* Writes the region's exits, but for those whose value was never made. */
void transcript_end(struct transcript *transcript);
void transcript_free(struct transcript *transcript);

/* The value bound to a home among a region's entries or exits, or NO_INDEX. */
u16 region_entry(const struct region *region, location home);
u16 region_exit(const struct region *region, location home);
bool region_takes_flags(const struct region *region);
/* The one node that gives all flags that leave the region, or NULL. */
const struct node *region_flag_giver(const struct region *region);
/* Whether it may run where the source does not run it: it neither faults nor touches memory. */
bool node_is_harmless(const struct node *node);
/*
 * Whether it is a load that may run before others of the source's branches, if it is sure to come.
 * No vector is one, as the checker cannot wait to see that its address was aligned.
 */
bool node_may_load_early(const struct region *region, const struct node *node);
/*
 * Whether any processor that comes to `region` has the node's instruction. If not, a branch between
 * them may be the test for it, which the checker knows nothing of.
 */
bool draft_can_run_in(const struct draft *draft, const struct node *node,
		      const struct region *region);
bool node_uses_flags(const struct node *node);

/* Whether the flags that a branching region leaves can be made again after all its nodes. */
bool region_can_retest(const struct region *region);
/* Copies such a region, so that transcript_retest may follow. */
void transcript_add_all_untested(struct transcript *transcript);
void transcript_retest(struct transcript *transcript);

#endif
