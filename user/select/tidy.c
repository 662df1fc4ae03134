// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/tidy.h"

/* A condition that is itself a choice between 0 and a constant. */
static bool look_through(const struct net *net, word *condition, u64 *when_set, bool *is_inverted)
{
	const struct net_node *node = net_node(net, *condition);
	bool is_mask = node->op == STEP_SUBTRACT && !node->inputs[0] && !node->inputs[1];
	bool is_test =
		node->op == STEP_DIFFERS && !node->inputs[1] && net_is_flag(net, node->inputs[0]);

	if (is_test || (is_mask && !(*condition % 2))) {
		*condition = node->inputs[is_test ? 0 : FLAG_INPUT];
		*when_set = 1;
		return true;
	}
	if (node->op != STEP_SELECT || !node->inputs[0] == !node->inputs[1] ||
	    !net_is_constant(net, node->inputs[0] | node->inputs[1]))
		return false;
	*is_inverted ^= !node->inputs[0];
	*condition = node->inputs[FLAG_INPUT];
	*when_set = node->constant;
	return true;
}

static bool tidy_select(struct net *net, word value)
{
	struct net_node node = *net_node(net, value);
	word condition = node.inputs[FLAG_INPUT];
	bool is_inverted = false;
	bool is_simpler = look_through(net, &condition, &node.constant, &is_inverted) ||
			  (net_is_carry(net, condition) && !node.inputs[1] &&
			   (net_equals(net, node.inputs[0], 1) ||
			    net_equals(net, node.inputs[0], UINT64_MAX)));

	if (net_is_constant(net, condition))
		net_replace(net, value, node.inputs[is_inverted ^ !condition]);
	else if (is_simpler)
		net_replace(net, value,
			    net_select(net, condition, node.constant, node.inputs[is_inverted],
				       node.inputs[!is_inverted]));
	return is_simpler || net_is_constant(net, condition);
}

/* Where the opposite of adding a constant's carry is wanted, it subtracts; and the other way. */
static bool turn_round(struct net *net, word opposite)
{
	const struct net_node *choice = net_node(net, opposite);
	word carry = choice->inputs[FLAG_INPUT], turned;
	struct net_node sum = *net_node(net, carry);

	if (choice->op != STEP_SELECT || choice->inputs[0] ||
	    !net_equals(net, choice->inputs[1], 1) || choice->is_replaced[0] ||
	    !net_is_carry(net, carry) || sum.uses[1] > 1 || sum.inputs[FLAG_INPUT] ||
	    !sum.inputs[1] || !net_is_constant(net, sum.inputs[1]))
		return false;
	turned = net_constant(net, -net_node(net, sum.inputs[1])->constant);
	net_node(net, carry)->op = sum.op == STEP_ADD ? STEP_SUBTRACT : STEP_ADD;
	net_node(net, carry)->inputs[1] = turned;
	net_replace(net, opposite, carry);
	return true;
}

/* A choice of k + 1 or k, by a carry, is k and that carry. */
static bool take_in_choice(struct net *net, word *inputs)
{
	const struct net_node *choice = net_node(net, inputs[1]);
	u64 constant = net_node(net, choice->inputs[1])->constant;

	if (inputs[FLAG_INPUT] || choice->op != STEP_SELECT || constant == UINT64_MAX ||
	    !net_is_carry(net, choice->inputs[FLAG_INPUT]) ||
	    !net_is_constant(net, choice->inputs[1]) ||
	    !net_equals(net, choice->inputs[0], constant + 1))
		return false;
	inputs[FLAG_INPUT] = choice->inputs[FLAG_INPUT];
	inputs[1] = choice->inputs[1];
	return true;
}

static bool tidy_sum(struct net *net, word value)
{
	struct net_node *node = net_node(net, value);
	word *inputs = node->inputs;

	if (node->op == STEP_ADD && (!inputs[0] || (net_is_carry(net, inputs[0]) && inputs[1] &&
						    !net_is_carry(net, inputs[1]))))
		SWAP(inputs[0], inputs[1]);
	if (!inputs[FLAG_INPUT] && net_is_carry(net, inputs[1]) &&
	    net_node(net, inputs[1])->block == node->block)
		SWAP(inputs[1], inputs[FLAG_INPUT]);
	if (node->op == STEP_ADD && inputs[FLAG_INPUT] && net_is_carry(net, inputs[0]) &&
	    inputs[0] > inputs[FLAG_INPUT])
		SWAP(inputs[0], inputs[FLAG_INPUT]);
	if (!inputs[1] && (!inputs[FLAG_INPUT] || (!inputs[0] && node->op == STEP_ADD))) {
		net_replace(net, value, inputs[0] | inputs[FLAG_INPUT]);
		net_replace(net, second_result(value), 0);
		return true;
	}
	if (!inputs[0] && !inputs[1] && node->uses[1]) {
		net_replace(net, second_result(value), inputs[FLAG_INPUT]);
		return true;
	}
	return take_in_choice(net, inputs) || turn_round(net, inputs[1]) ||
	       turn_round(net, inputs[FLAG_INPUT]) ||
	       (node->op == STEP_ADD && turn_round(net, inputs[0]));
}

static bool tidy_node(struct net *net, word value)
{
	struct net_node *node = net_node(net, value);

	if (!node->is_live)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(node->inputs); i++)
		node->inputs[i] = net_resolve(net, node->inputs[i]);
	net->block = node->block;
	if (node->op == STEP_SELECT)
		return tidy_select(net, value);
	return net_node_is_sum(node) && node->bytes == STACK_WORD && tidy_sum(net, value);
}

void tidy_net(struct net *net)
{
	for (bool has_changed = true; has_changed;) {
		net_count_uses(net);
		has_changed = false;
		for (word value = 0; value < 2 * net->nodes.count; value += 2)
			has_changed |= tidy_node(net, value);
		for (u32 i = 0; i < net->routine->block_count && !has_changed; i++)
			has_changed = look_through(net, &net->blocks[i].condition, &(u64){ 0 },
						   &net->blocks[i].is_inverted);
	}
}
