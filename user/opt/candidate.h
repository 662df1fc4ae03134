/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A candidate is data: an order, a form for each operation, and the choices of the allocator. */
#ifndef ORDO_OPT_CANDIDATE_H
#define ORDO_OPT_CANDIDATE_H

#include "opt/graph.h"
#include "target/writer.h"

enum node_wish {
	/* Of a repeatable node: it is done at each use, as a memory operand where that can be. */
	WISH_DEFER = 1,
	WISH_POOL = 2,	      /* its constant is loaded from the frame */
	WISH_OWN_CARRIER = 4, /* of the first of a flag range */
};

struct node_choice {
	u16 inputs[2]; /* in place of the node's first two, which regrouping changes */
	u8 form;       /* 1 more than its index, or 0 for the one that needs the fewest moves */
	u8 wishes;
};

enum value_wish {
	WISH_MEMORY = 1, /* once it is spilled, it is used and changed there */
	WISH_PARK = 2,	 /* it is spilled to a vector register */
};

#define MOST_SPILL_BIAS 3

struct value_choice {
	u8 reg; /* that it takes if that is free, or REG_NONE */
	u8 wishes;
	s8 spill_bias; /* each step doubles how far off its next use seems */
};

/* What a frame must have. */
struct frame_needs {
	u64 written; /* registers */
	u64 pool;
	u16 slots[2]; /* by class */
};

#define MOST_NOTED_SPILLS 64

#define WORK_MOVE 8
#define WORK_INSTRUCTION 10
#define WORK_STORE 12
#define WORK_MEMORY_OPERAND 4

/* A region's part of a candidate. Candidates share it until one of them changes it. */
struct plan {
	u32 users;
	u16 *order;
	struct node_choice *nodes;
	struct value_choice *values;

	/* From lowering. */
	bool is_lowered;
	u8 *forms; /* by node: the index of the one that was written */
	struct code code;
	struct frame_needs needs;
	u16 spilled[MOST_NOTED_SPILLS], spilled_count; /* some values that left their registers */
	u32 work; /* a static measure of its instructions, about ten for each */
};

struct candidate {
	const struct graph *graph;
	struct plan **plans;	  /* by region */
	location *places;	  /* by port */
	regset usable;		  /* the registers that the allocator may choose */
	struct frame_needs frame; /* that the lowered plans count on */
};

/* With the source's order, and values between regions where the source has them. */
struct candidate *candidate_create(const struct graph *graph);
struct candidate *candidate_copy(const struct candidate *candidate);
/* Accepts NULL. */
void candidate_free(struct candidate *candidate);
/* The plan, now the candidate's alone, and no longer lowered. */
struct plan *candidate_edit(struct candidate *candidate, u32 region);
/* Marks all that depends on a bundle's places as changed. */
void candidate_edit_bundle(struct candidate *candidate, u32 bundle);

/* Of two that are lowered. */
bool candidates_have_same_code(const struct candidate *a, const struct candidate *b);

/* All its choices as bytes, and back. NULL if those are not of this graph. */
void candidate_encode(const struct candidate *candidate, struct buffer *bytes);
struct candidate *candidate_decode(const struct graph *graph, const struct buffer *bytes);

static inline u16 plan_input(const struct region *region, const struct plan *plan, u16 node,
			     size_t input)
{
	return input < 2 ? plan->nodes[node].inputs[input] : region->nodes.at[node].inputs[input];
}

#endif
