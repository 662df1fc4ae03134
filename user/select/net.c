// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/net.h"

void net_init(struct net *net, const struct routine *routine)
{
	*net = (struct net){ routine,
			     .blocks = xcalloc(routine->block_count, sizeof(struct net_block)) };
	net_add(net, (struct net_node){ STEP_CONSTANT });
}

void net_free(struct net *net)
{
	for (u32 i = 0; i < net->routine->block_count; i++) {
		vec_free(&net->blocks[i].stores);
		vec_free(&net->blocks[i].passes);
	}
	free(net->blocks);
	vec_free(&net->nodes);
}

bool net_equals(const struct net *net, word value, u64 constant)
{
	return net_is_constant(net, value) && net_node(net, value)->constant == constant;
}

word net_add(struct net *net, struct net_node node)
{
	node.bytes = node.bytes ?: STACK_WORD;
	node.block = net->block;
	vec_push(&net->nodes, node);
	return 2 * (net->nodes.count - 1);
}

word net_constant(struct net *net, u64 value)
{
	return value ? net_add(net, (struct net_node){ STEP_CONSTANT, .constant = value }) : 0;
}

word net_sum(struct net *net, enum step_op op, word a, word b, word carry)
{
	if (op == STEP_ADD && net_is_constant(net, a))
		SWAP(a, b);
	return net_add(net, (struct net_node){ op, .inputs = { a, b, carry } });
}

word net_binary(struct net *net, enum step_op op, u8 bytes, word a, word b)
{
	bool commutes = op == STEP_ADD || (op >= STEP_PRODUCT && op <= STEP_XOR);
	bool is_whole = !bytes || bytes == STACK_WORD;
	u64 constant;

	if (commutes && net_is_constant(net, a))
		SWAP(a, b);
	constant = net_is_constant(net, b) ? net_node(net, b)->constant : 0;
	if (!b && op != STEP_PRODUCT && op != STEP_DIFFERS)
		return op == STEP_AND || op == STEP_MULTIPLY ? 0 : a;
	if (!a && op >= STEP_MULTIPLY)
		return op == STEP_OR || op == STEP_XOR ? b : 0;
	if (op == STEP_AND && constant == UINT64_MAX && is_whole)
		return a;
	if (op == STEP_MULTIPLY && constant && !(constant & (constant - 1)))
		return net_binary(net, STEP_SHIFT_LEFT, bytes, a,
				  net_constant(net, __builtin_ctzll(constant)));
	return net_add(net, (struct net_node){ op, bytes, { a, b } });
}

word net_with(struct net *net, enum step_op op, word a, u64 constant)
{
	return net_binary(net, op, STACK_WORD, a, net_constant(net, constant));
}

word net_select(struct net *net, word condition, u64 when_set, word chosen, word otherwise)
{
	if (net_is_flag(net, condition))
		when_set = 1;
	if (!otherwise && when_set && net_equals(net, chosen, when_set))
		return condition;
	if (!otherwise && net_is_carry(net, condition) && net_equals(net, chosen, UINT64_MAX))
		return net_sum(net, STEP_SUBTRACT, 0, 0, condition);
	return net_add(net,
		       (struct net_node){ STEP_SELECT, .inputs = { chosen, otherwise, condition },
					  .constant = when_set });
}

void net_replace(struct net *net, word old, word new)
{
	net_node(net, old)->is_replaced[old % 2] = true;
	net_node(net, old)->replacements[old % 2] = new;
}

word net_resolve(const struct net *net, word value)
{
	while (net_node(net, value)->is_replaced[value % 2])
		value = net_node(net, value)->replacements[value % 2];
	return value;
}

static void mark_live(struct net *net, u32 index);

static void count_use(struct net *net, word *value, u32 user)
{
	struct net_node *node = net_node(net, *value = net_resolve(net, *value));

	node->uses[*value % 2]++;
	node->users[*value % 2] = user;
	mark_live(net, *value / 2);
}

static void mark_live(struct net *net, u32 index)
{
	struct net_node *node = &net->nodes.at[index];

	if (node->is_live)
		return;
	node->is_live = true;
	for (size_t i = 0; i < ARRAY_SIZE(node->inputs); i++)
		count_use(net, &node->inputs[i], index);
}

void net_count_uses(struct net *net)
{
	vec_for_each(node, &net->nodes) {
		node->is_live = false;
		node->uses[0] = node->uses[1] = 0;
	}
	for (struct net_block *block = net->blocks; block < net->blocks + net->routine->block_count;
	     block++) {
		vec_for_each(store, &block->stores)
			mark_live(net, *store);
		vec_for_each(pass, &block->passes)
			mark_live(net, *pass);
		count_use(net, &block->results[0], 0);
		count_use(net, &block->results[1], 0);
		count_use(net, &block->condition, 0);
	}
}
