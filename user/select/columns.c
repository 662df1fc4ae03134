// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/columns.h"

/* In place of a node of the next column. */
#define DROPS_CARRIES UINT32_MAX
#define HAS_NO_CARRIES (UINT32_MAX - 1)
#define SHOWS_CARRY (UINT32_MAX - 2)

static bool is_sum(const struct net_node *node)
{
	return node->is_live && net_node_is_sum(node) && node->bytes == STACK_WORD;
}

/* The sum that alone takes a value, or 0. */
static u32 sole_taker(const struct net *net, word value)
{
	const struct net_node *node = net_node(net, value),
			      *user = &net->nodes.at[node->users[value % 2]];

	return node->uses[value % 2] == 1 && is_sum(user) && user->block == node->block
		       ? node->users[value % 2]
		       : 0;
}

static u32 where_carry_goes(const struct net *net, u32 index)
{
	const struct net_node *node = &net->nodes.at[index];
	word carry = second_result(2 * index);
	u32 taker = sole_taker(net, carry);

	if (!node->uses[1])
		return node->is_exact ? HAS_NO_CARRIES : DROPS_CARRIES;
	if (net->nodes.at[taker].op == STEP_SUBTRACT && net->nodes.at[taker].inputs[0] == carry)
		return SHOWS_CARRY;
	return taker ?: SHOWS_CARRY;
}

static u32 find_root(u32 *roots, u32 node)
{
	while (roots[node] != node)
		node = roots[node] = roots[roots[node]];
	return node;
}

static u32 next_of(const struct columns *columns, u32 root)
{
	u32 next = columns->next[root];

	return next < SHOWS_CARRY ? find_root(columns->roots, next) : next;
}

static bool join_parent(const struct columns *columns, u32 index)
{
	const struct net *net = columns->net;
	u32 parent = columns->roots[index] == index ? sole_taker(net, 2 * index) : 0, root, own,
	    other;
	const struct net_node *taker = &net->nodes.at[parent];

	if (!parent || taker->op != net->nodes.at[index].op ||
	    (taker->inputs[0] != 2 * index &&
	     (taker->op == STEP_SUBTRACT || taker->inputs[1] != 2 * index)))
		return false;
	root = find_root(columns->roots, parent);
	own = next_of(columns, index);
	other = next_of(columns, root);
	if (own != HAS_NO_CARRIES && other != HAS_NO_CARRIES &&
	    (own != other || own == SHOWS_CARRY))
		return false;
	/* What is exact by its operand's having wrapped cannot take that operand's place. */
	if (other == HAS_NO_CARRIES && own != HAS_NO_CARRIES)
		return false;
	columns->roots[index] = root;
	return true;
}

struct columns columns_find(const struct net *net)
{
	size_t count = net->nodes.count;
	struct columns columns = { net, xcalloc(count, sizeof(u32)), xcalloc(count, sizeof(u32)) };

	for (u32 i = 0; i < count; i++) {
		columns.roots[i] = is_sum(&net->nodes.at[i]) ? i : NO_COLUMN;
		columns.next[i] = where_carry_goes(net, i);
	}
	for (bool has_joined = true; has_joined;) {
		has_joined = false;
		for (u32 i = count; --i;)
			has_joined |= join_parent(&columns, i);
	}
	for (u32 i = 0; i < count; i++)
		columns.roots[i] = find_root(columns.roots, i);
	return columns;
}

void columns_free(struct columns *columns)
{
	free(columns->roots);
	free(columns->next);
}

u32 columns_parent(const struct columns *columns, u32 node)
{
	return columns->roots[node] && columns->roots[node] != node
		       ? columns->net->nodes.at[node].users[0]
		       : 0;
}

bool columns_is_last(const struct columns *columns, u32 node)
{
	return columns->next[columns->roots[node]] > SHOWS_CARRY;
}

u32 columns_next(const struct columns *columns, u32 node)
{
	u32 next = next_of(columns, columns->roots[node]);

	return next < SHOWS_CARRY ? next : NO_COLUMN;
}
