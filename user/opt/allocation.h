/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The register allocator's state, which its look ahead and its pass over a region share. */
#ifndef ORDO_OPT_ALLOCATION_H
#define ORDO_OPT_ALLOCATION_H

#include "opt/frame_layout.h"
#include "opt/ordering.h"

#define MOST_LOCATIONS (FIRST_SLOT + 8 * GRAPH_MAX_REGION)
#define MOST_REGISTERS 64
#define NEVER UINT16_MAX

enum keeping {
	KEEPING_HELD,	    /* it is spilled when it must leave its register */
	KEEPING_REPEATABLE, /* it is dropped, and made again */
	KEEPING_DEFERRED,   /* it is made for each use */
};

/* What is known of a value. */
struct life {
	u64 registers;	 /* that hold it */
	u32 next_use;	 /* in the list of uses; 0 if there is none */
	location backup; /* a slot or a vector register that has it too, or NOWHERE */
	location exit_slot;
	u16 end; /* the last use of it and of what takes over its register */
	u8 wish; /* the register that it will be needed in, or REG_NONE */
	u8 keeping;
	u8 exit_bytes, exits_left;
};

struct use_link {
	u16 position;
	u32 next;
};

struct allocator {
	const struct graph *graph;
	const struct region *region;
	const struct candidate *candidate;
	const struct frame_layout *frame;
	struct plan *plan;

	struct flag_state *flags; /* by position */
	struct life *lives;
	u16 *overwritten_at; /* by node: the first store that a load must not be repeated after */
	VEC(struct use_link) uses;
	u16 claimed_from[MOST_REGISTERS]; /* by the values that leave the region in them */
	u64 contested;			  /* registers that some form fixes */

	u16 position;
	u32 origin;
	u64 classes[2], usable, occupied, locked, parking;
	u16 holders[MOST_LOCATIONS];
	u8 stored_bytes[MOST_LOCATIONS];
	bool is_exit_slot[MOST_LOCATIONS], is_done[MOST_LOCATIONS];
	location location_end; /* of those that these have seen */
};

/* Lists the uses of each value, and finds the registers that it should have. */
void allocation_look_ahead(struct allocator *allocator);

/* Moving values about. */

void allocation_hold(struct allocator *allocator, u16 value, location place);
void allocation_vacate(struct allocator *allocator, u8 reg);
/* Empties a register, but keeps its value somewhere: in another that is free, or spilled. */
void allocation_move_away(struct allocator *allocator, u8 reg);
void allocation_release(struct allocator *allocator, u16 value);
/* An empty one among `allowed` that is not locked. It spills another value if it must. */
u8 allocation_pick(struct allocator *allocator, u16 value, u64 allowed);
/* Writes the value to a register, which does not yet count as holding it. */
void allocation_fetch(struct allocator *allocator, u16 value, u8 reg);
/* Returns a register among `allowed` that holds the value, and locks it. */
u8 allocation_bring(struct allocator *allocator, u16 value, u64 allowed);
void allocation_store(struct allocator *allocator, u16 value, location slot, u8 bytes);
/* Whether an operand of that size can be taken from memory; and where. That may lock registers. */
bool allocation_is_in_memory(const struct allocator *allocator, u16 value, u8 bytes);
struct memory_operand allocation_memory_of(struct allocator *allocator, u16 value);
/* Of a form's own address, given the registers of the inputs. */
struct memory_operand allocation_resolve(const struct allocator *allocator, const struct form *form,
					 const u8 *inputs);
/* Accounts for the instruction that is about to be written. */
void allocation_note(struct allocator *allocator, u32 work);

/* Writes the node at the present position; and, at the end, what puts each value in its port. */
void allocation_write_node(struct allocator *allocator, u16 index);
void allocation_write_exits(struct allocator *allocator);

static inline u16 allocation_next_use(const struct allocator *allocator, u16 value)
{
	return allocator->uses.at[allocator->lives[value].next_use].position;
}

static inline u64 allocation_class_of(const struct allocator *allocator, u16 value)
{
	return allocator->classes[allocator->region->values.at[value].class];
}

static inline bool allocation_is_pooled(const struct allocator *allocator, u16 node)
{
	return allocator->region->nodes.at[node].pool_entry < GRAPH_MAX_POOL &&
	       (allocator->plan->nodes[node].wishes & WISH_POOL);
}

#endif
