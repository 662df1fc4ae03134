/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function held symbolically, so that it can be changed and laid out again. */
#ifndef ORDO_CODE_FUNCTION_H
#define ORDO_CODE_FUNCTION_H

#include "code/insn.h"
#include "code/waypoint.h"
#include "object/object.h"
#include "object/signature.h"

/* Orders hold 16-bit indices, and dependency graphs take the square of this many bits. */
#define BLOCK_MAX_INSNS 32767

struct block {
	VEC(struct insn) insns;
	VEC(u32) successors;
	u32 origin;	 /* its offset in the input function */
	u32 padding;	 /* bytes of no-ops that came before it there */
	u32 alignment;	 /* that the padding gave it, or 1 */
	bool is_entry;	 /* control can come from outside the function */
	bool is_taken;	 /* a table holds its address */
	bool is_guarded; /* a trap follows its last instruction, against speculation */
	regset leaves;	 /* what is live where control leaves the function from here */

	regset live_in, live_out;
	u32 loop_depth;
};

/* A relocation outside the function that leads into it. */
struct inbound {
	u32 section, relocation;
	u32 block;
	s64 bias;      /* of the relocation's value from that block's address */
	bool is_entry; /* it means the function itself, not its first block */
	bool is_call;  /* a direct call or jump, which does not reveal the address */
};

struct function {
	const struct object *object;
	const char *name;
	u32 symbol, section;
	u64 start, size; /* in that section */
	u64 prefix;	 /* bytes before the entry that belong to it */
	u32 alignment;	 /* of the entry, as declared */
	const struct frame *frame;
	struct signature signature;

	VEC(struct block) blocks;
	VEC(struct inbound) inbound;
	const char *pinned;	 /* why no block may change its place or length, or NULL */
	const char *frozen;	 /* why nothing at all may change, or NULL */
	char detail[200];	 /* the text of `pinned`, if that is no constant */
	bool is_hand_written;	 /* so it need not keep to what compilers do */
	bool has_own_convention; /* its callers may count on any register */
	bool has_callers;	 /* in its own object */
	bool has_side_entries;
	bool has_unknown_entries; /* control may reach blocks in ways that `successors` omits */
	bool has_outward_table;	  /* some cases of a jump table lie outside it, as in a cold part */
	regset reserved;	  /* registers that unwinding or the unit may read at any moment */
	regset unreserved;	  /* callee-saved ones that are known to be no global variables */
	regset saved;		  /* extra registers that are pushed around the whole function */
};

/* Where a block lies in laid-out code, and which of the code's relocations are its own. */
struct block_extent {
	u32 offset, size, first_relocation;
};

/* The offset of a laid-out instruction, and the one that it had in the input function. */
struct code_origin {
	u32 offset, origin;
};

/* A function as bytes. Offsets count from its entry. */
struct code {
	struct buffer bytes;
	VEC(struct relocation) relocations;
	VEC(struct block_extent) blocks;
	VEC(struct cfi) rules;
	VEC(struct code_origin) origins;
	struct waypoints waypoints; /* none if it takes the decisions that the input took */
};

static inline const struct insn *block_last(const struct block *block)
{
	return vec_last(&block->insns);
}

bool function_may_branch_on_data(const struct function *function);

static inline bool block_is_own_loop(const struct function *function, u32 block)
{
	const struct insn *last = block_last(&function->blocks.at[block]);

	return last->flow == FLOW_BRANCH && insn_target_block(last) == block;
}

/* The instructions that an order permutes: all but the one that ends the block. */
static inline size_t block_body_length(const struct block *block)
{
	return block->insns.count - insn_ends_block(block_last(block));
}

/* Makes `to`, which must own nothing, a copy. */
void block_copy(struct block *to, const struct block *from);
/* Puts the instruction that was at `order[i]` in place i. */
void block_permute(struct block *block, const u16 *order);
/* Puts `count` instructions in the place of the `removed` ones from `index` on. */
void block_replace(struct block *block, size_t index, size_t removed, const struct insn *added,
		   size_t count);
void block_free(struct block *block);

/* The block that starts at an offset of the input function, or -1. */
s64 function_block_at(const struct function *function, s64 offset);
/* The input's label for a block, or else "name+0x1c". The caller frees it. */
char *function_block_label(const struct function *function, u32 block);
struct function *function_clone(const struct function *function);
void function_free(struct function *function);
/* Makes `to`, which must own nothing, a copy. */
void code_copy(struct code *to, const struct code *from);
void code_free(struct code *code);

#endif
