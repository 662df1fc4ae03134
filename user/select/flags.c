// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/flags.h"

#include "select/tidy.h"

static word in_register(struct net *net, word flag)
{
	u32 block = net->block;
	word made;

	vec_for_each(node, &net->nodes)
		if (node->op == STEP_SELECT && node->inputs[FLAG_INPUT] == flag &&
		    net_equals(net, node->inputs[0], 1) && !node->inputs[1] &&
		    !node->is_replaced[0] && node->block == net_node(net, flag)->block)
			return 2 * (node - net->nodes.at);
	net->block = net_node(net, flag)->block;
	made = net_constant(net, 1);
	made = net_add(net, (struct net_node){ STEP_SELECT, .inputs = { made, 0, flag } });
	net->block = block;
	return made;
}

static word as_word(struct net *net, word value)
{
	return net_is_flag(net, value) ? in_register(net, value) : value;
}

void flags_detach(struct net *net, u32 user)
{
	struct net_node node = net->nodes.at[user];
	word bit;

	net->block = node.block;
	bit = as_word(net, node.inputs[FLAG_INPUT]);
	if (node.op == STEP_SELECT || node.inputs[1]) {
		bit = net_sum(net, STEP_ADD, bit, net_constant(net, UINT64_MAX), 0);
		net->nodes.at[user].inputs[FLAG_INPUT] = second_result(bit);
	} else {
		net->nodes.at[user].inputs[1] = bit;
		net->nodes.at[user].inputs[FLAG_INPUT] = 0;
	}
}

/* All ones where a choice's condition holds, if that takes no more than one step. */
static bool make_mask(struct net *net, const struct net_node *choice, word *mask)
{
	word condition = choice->inputs[FLAG_INPUT];
	bool is_carry = net_is_carry(net, condition);
	struct net_node wanted = { STEP_SUBTRACT, .inputs = { 0, is_carry ? 0 : condition,
							      is_carry ? condition : 0 } };

	*mask = condition;
	if (!is_carry && (net_is_flag(net, condition) || choice->constant != 1))
		return choice->constant == UINT64_MAX;
	vec_for_each(node, &net->nodes) {
		*mask = 2 * (node - net->nodes.at);
		if (node->op == wanted.op && node->bytes == STACK_WORD &&
		    node->block == net->block &&
		    !memcmp(node->inputs, wanted.inputs, sizeof(wanted.inputs)) &&
		    !node->is_replaced[0])
			return true;
	}
	*mask = net_add(net, wanted);
	return true;
}

static void mask_choices(struct net *net)
{
	for (word value = 0, end = 2 * net->nodes.count; value < end; value += 2) {
		struct net_node choice = *net_node(net, value);
		word mask;

		net->block = choice.block;
		if (choice.is_live && choice.op == STEP_SELECT && !choice.inputs[1] &&
		    !net_equals(net, choice.inputs[0], 1) && make_mask(net, &choice, &mask))
			net_replace(net, value,
				    net_binary(net, STEP_AND, 0, mask, choice.inputs[0]));
	}
}

/* The same comparison for all of a block's choices by one word. */
static word test_word(struct net *net, word value)
{
	vec_for_each(node, &net->nodes)
		if (node->op == STEP_DIFFERS && node->block == net->block &&
		    node->inputs[0] == value && !node->inputs[1] &&
		    node - net->nodes.at != net->blocks[net->block].condition / 2)
			return second_result(2 * (node - net->nodes.at));
	return second_result(net_binary(net, STEP_DIFFERS, 0, value, 0));
}

static void legalise_node(struct net *net, word value, bool *is_taken)
{
	struct net_node node = *net_node(net, value);
	word flag = node.inputs[FLAG_INPUT];
	bool is_at_hand = net_is_flag(net, flag) && net_node(net, flag)->block == node.block;

	net->block = node.block;
	node.inputs[0] = as_word(net, node.inputs[0]);
	node.inputs[1] = as_word(net, node.inputs[1]);
	if (node.op == STEP_SELECT && !is_at_hand)
		node.inputs[FLAG_INPUT] = test_word(net, as_word(net, flag));
	memcpy(net_node(net, value)->inputs, node.inputs, sizeof(node.inputs));
	if (node.op == STEP_SELECT || !flag)
		return;
	if (is_at_hand && net_is_carry(net, flag) && !is_taken[flag / 2])
		is_taken[flag / 2] = true;
	else
		flags_detach(net, value / 2);
}

static word own_comparison(struct net *net, word condition)
{
	struct net_node node = *net_node(net, condition);

	if (!net_is_flag(net, condition) || node.inputs[FLAG_INPUT])
		node = (struct net_node){ STEP_DIFFERS, .inputs = { condition } };
	return second_result(net_add(net, (struct net_node){ node.op,
							     node.bytes,
							     { as_word(net, node.inputs[0]),
							       as_word(net, node.inputs[1]) } }));
}

void flags_legalise(struct net *net)
{
	size_t count;
	bool *is_taken;

	tidy_net(net);
	mask_choices(net);
	net_count_uses(net);
	for (net->block = 0; net->block < net->routine->block_count; net->block++) {
		struct net_block *block = &net->blocks[net->block];

		if (block->end->kind == STATEMENT_BRANCH)
			block->condition = own_comparison(net, block->condition);
		for (size_t i = 0; i < ARRAY_SIZE(block->results); i++)
			block->results[i] = as_word(net, block->results[i]);
	}
	net_count_uses(net);
	count = net->nodes.count;
	is_taken = xcalloc(count, sizeof(bool));
	for (word value = 0; value < 2 * count; value += 2)
		if (net_node(net, value)->is_live)
			legalise_node(net, value, is_taken);
	free(is_taken);
	net_count_uses(net);
}
