/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The value graph of a function. Its regions are straight-line operations on SSA values, between
 * the branches and the instructions that must stay as they are. Copies, spills, reloads, saved
 * registers and the frame are gone from it: a candidate decides those.
 *
 * Values pass between regions through ports. The regions that any one edge joins share a bundle of
 * them, and so agree where each value is, without code on the edges.
 */
#ifndef ORDO_OPT_GRAPH_H
#define ORDO_OPT_GRAPH_H

#include "target/operation.h"

#define GRAPH_MAX_REGION 4000 /* instructions */
#define GRAPH_MAX_POOL 64
#define NO_INDEX UINT16_MAX

/* A register, or a slot of the frame. Integers and vectors have slots of their own. */
typedef u16 location;
#define FIRST_SLOT 128
#define NOWHERE UINT16_MAX

static inline location slot_location(u8 class, u32 number)
{
	return FIRST_SLOT + 2 * number + class;
}

static inline bool is_slot(location place)
{
	return place >= FIRST_SLOT;
}

static inline u32 slot_number(location slot)
{
	return (slot - FIRST_SLOT) / 2;
}

u8 location_class(location place);

struct value {
	u16 node;	     /* that defines it, or NO_INDEX if it comes through a port */
	u8 class, bytes;     /* all above those is zero */
	u16 use_count;	     /* ports included */
	bool leads_to_cases; /* so it stays in a register, where a jump's table can be traced */
};

struct node {
	struct operation operation;
	u16 inputs[MOST_INPUTS], outputs[MOST_OUTPUTS];
	u16 flag_sources[FLAG_LIMIT]; /* the last to write each before it, or NO_INDEX */
	u8 flags_needed;
	bool is_live;
	bool is_reloaded,
		is_duplicate; /* a load that the source does again; and such a later one */
	bool is_kept;	      /* though nothing uses it */

	struct forms forms;
	VEC(u16) predecessors; /* in memory's order and in its flag range; values are not listed */
	u16 range;	       /* or NO_INDEX */
	bool clobbers_flags;   /* in every form */
	bool is_repeatable;    /* a constant or a load, which may be done again and not kept */
	u8 latency;
	u8 pool_entry; /* for such a constant, or GRAPH_MAX_POOL */
};

/* The nodes that write and read the flags over one stretch in which any flag is live. */
struct flag_range {
	VEC(u16) members;
	bool is_open_at_start, is_open_at_end;
	bool can_choose_carrier;
};

/* Operands of a sum or an xor in several steps, any two of which may trade places. */
struct tree_site {
	u16 node;
	u8 input;
};

struct tree {
	VEC(struct tree_site) sites;
};

struct port {
	location home; /* where the source has it */
	u8 class, bytes;
	bool leads_to_cases; /* as for a value */
};

struct bundle {
	VEC(struct port) ports;
	u32 first_port; /* among those of all bundles */
	bool is_fixed;
};

struct binding {
	location home;
	u16 value;
	u32 port; /* among those of all bundles */
};

#define COURSE_MAX_VISITS 8
#define NO_BLOCK UINT32_MAX

/* What a region stands for in the source, which the checker is told. */
struct course {
	u32 start; /* the block at whose start it begins, or NO_BLOCK */
	u32 count;
	struct {
		u32 block, laps; /* no laps for one that the source may pass by */
	} visits[COURSE_MAX_VISITS];
	s32 stride; /* these three are as a waypoint's */
	u8 ahead;
	bool has_new_test;
};

struct region {
	VEC(struct node) nodes; /* in a valid order */
	VEC(struct value) values;
	VEC(struct binding) entries, exits;
	u16 flag_sources[FLAG_LIMIT]; /* at its end */
	u8 flags_live_out;
	u32 bundle_in, bundle_out;
	VEC(u32) successors;
	VEC(struct flag_range) ranges;
	VEC(struct tree) trees;

	u32 block;	   /* of the source */
	u32 origin;	   /* of its first instruction there */
	bool places_block; /* its start is what counts as the block's */
	feature_set features;
	const struct insn *last; /* that follows it as it is, or NULL */
	struct stack_note stack; /* of that, in the source */
	bool exits_function;
	u32 target; /* the region that a branch leads to */
	bool is_inverted;
	double share; /* of the time, as far as that is known */

	/* For opt/reshape.h. */
	struct course course;
	u32 jump;	   /* the region that it must jump to instead of running on, or 0 */
	bool is_aligned;   /* to a cache line */
	bool regroups;	   /* more than sums, with what its loop carries coming last */
	bool is_remainder; /* of an unrolled loop */
	bool leans;	   /* on what its predecessor did or tested, and so may have no other */
};

struct pooled_constant {
	u64 value;
	const struct form *form;
};

struct graph_options {
	feature_set features; /* beyond those that the function shows */
	bool uses_rules, ordered_memory;
};

struct graph {
	const struct function *function;
	struct graph_options options;
	struct dialect dialect;
	VEC(struct region) regions; /* in the order of the code; the first follows the prologue */
	VEC(struct bundle) bundles;
	u32 port_count;
	location location_end;
	location first_temporary; /* homes from here on are made up, and better in a register */
	regset callee_saved;	  /* among the dialect's registers */
	regset always_saved; /* the source restores them after code that may not preserve them */
	const struct insn *marker; /* that must stay before the prologue, or NULL */

	/* What stays of the source's frame keeps its order and its alignment. */
	s64 kept_low;
	u32 kept_size, alignment;
	u8 frame_pointer;
	bool has_calls, uses_red_zone;

	VEC(struct pooled_constant) pool; /* that the prologue may put in the frame for loops */
	u8 pool_register;		  /* free at the entry */
	u64 tests_dropped;
	VEC(struct form *) own_forms;
	VEC(struct insn *) own_insns;
	bool is_reshaped;
};

/*
 * Borrows the function, which must have its liveness, loops and origins. Returns NULL, and why in
 * `refusal`, if it cannot be taken apart.
 */
struct graph *graph_lift(const struct function *function, struct graph_options options,
			 const char **refusal);
/*
 * The same with one region's loop in two stages, A and B: `A B; jcc` becomes `A; jncc rest; loop:
 * B A; jcc loop; rest: B`. A has what the branch needs, and of the first `cut` nodes those that
 * wait for no store. It borrows the graph. NULL if the region is no such loop or a stage would be
 * empty.
 */
struct graph *graph_pipeline(const struct graph *graph, u32 region, u32 cut);
/* Whether the operand there is no result of another step. */
bool tree_has_leaf_at(const struct region *region, const struct tree *tree, struct tree_site site);
/* Where a tree takes in what its result replaces, as an accumulator, before its last step. Or NULL.
 */
const struct tree_site *tree_find_carried(const struct region *region, const struct tree *tree);
/* Accepts NULL. */
void graph_free(struct graph *graph);

#endif
