/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A routine as a net of operations on words, in which every carry is a value of its own. */
#ifndef ORDO_SELECT_NET_H
#define ORDO_SELECT_NET_H

#include "code/routine.h"
#include "target/step.h"

/* Twice a node's number, plus one for its second result. 0 is the constant 0. */
typedef u32 word;

#define FLAG_INPUT 2

struct net_node {
	u8 op, bytes;
	word inputs[3]; /* the last is a carry, or a condition */
	u32 block;
	u32 epoch;     /* of a load or a store: the stores before it in its block */
	u32 number;    /* of a symbol's name, an argument or a phi's word; a funnel's places */
	u64 constant;  /* or an access's offset; or a condition's value where it is not 0 */
	bool is_exact; /* a sum whose carry is known to be 0 */
	bool is_replaced[2];
	word replacements[2];

	/* From net_count_uses. */
	bool is_live;
	u32 uses[2];
	u32 users[2]; /* the last of each */
};

/* What a block does besides computing. */
struct net_block {
	VEC(u32) stores;
	VEC(u32) passes; /* copies to a phi's word */
	const struct statement *end;
	word results[2], condition;
	bool is_inverted;
};

struct net {
	const struct routine *routine;
	VEC(struct net_node) nodes;
	struct net_block *blocks;
	u32 block; /* of new nodes */
};

void net_init(struct net *net, const struct routine *routine);
void net_free(struct net *net);

/* It is valid until the next node is made. */
static inline struct net_node *net_node(const struct net *net, word value)
{
	return &net->nodes.at[value / 2];
}

static inline word second_result(word value)
{
	return value | 1;
}

static inline bool net_node_is_sum(const struct net_node *node)
{
	return node->op == STEP_ADD || node->op == STEP_SUBTRACT;
}

static inline bool net_is_constant(const struct net *net, word value)
{
	return net_node(net, value)->op == STEP_CONSTANT;
}

static inline bool net_is_carry(const struct net *net, word value)
{
	return value % 2 && net_node_is_sum(net_node(net, value));
}

static inline bool net_is_flag(const struct net *net, word value)
{
	return value % 2 && net_node(net, value)->op != STEP_PRODUCT;
}

bool net_equals(const struct net *net, word value, u64 constant);

/* Each returns the first result. A size of 0 is a whole word. */
word net_add(struct net *net, struct net_node node);
word net_constant(struct net *net, u64 value);
word net_sum(struct net *net, enum step_op op, word a, word b, word carry);
/* These do without a node where a constant allows it. */
word net_binary(struct net *net, enum step_op op, u8 bytes, word a, word b);
word net_with(struct net *net, enum step_op op, word a, u64 constant);
/* `when_set` is the condition's value if that is not 0, or else 0. */
word net_select(struct net *net, word condition, u64 when_set, word chosen, word otherwise);

/* Users follow when uses are next counted. */
void net_replace(struct net *net, word old, word new);
word net_resolve(const struct net *net, word value);
/* Of the nodes that the blocks need. Those of the blocks themselves count as node 0's. */
void net_count_uses(struct net *net);

#endif
