// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/carries.h"

#include "select/columns.h"
#include "select/tidy.h"

#define MOST_NEIGHBOURS 8
/* Other sums that the source may have between two of one statement. */
#define MOST_BETWEEN 1

struct nodes {
	u32 at[MOST_NEIGHBOURS];
	size_t count;
};

/* The sums of one column that the source has side by side. */
struct cluster {
	struct net *net;
	const struct columns *columns;
	struct nodes takers;	 /* that have no carry in, in the source's order */
	struct nodes increments; /* that add nothing else, in the order of their carries */
};

static bool is_increment(const struct net *net, u32 index)
{
	const struct net_node *node = &net->nodes.at[index];

	return !node->inputs[1] && net_is_carry(net, node->inputs[FLAG_INPUT]);
}

static word carry_in(const struct net *net, u32 index)
{
	return net->nodes.at[index].inputs[FLAG_INPUT];
}

static bool are_close(const struct cluster *cluster, u32 a, u32 b)
{
	size_t between = 0;

	for (u32 i = MIN(a, b) + 1; i < MAX(a, b) && between <= MOST_BETWEEN; i++)
		between += cluster->columns->roots[i] &&
			   !net_is_constant(cluster->net, cluster->net->nodes.at[i].inputs[1]);
	return between <= MOST_BETWEEN;
}

static void insert(const struct net *net, struct nodes *nodes, u32 index)
{
	size_t at = nodes->count;

	if (at == MOST_NEIGHBOURS)
		return;
	for (nodes->count++; at && (carry_in(net, nodes->at[at - 1]) ?: nodes->at[at - 1]) >
					   (carry_in(net, index) ?: index);
	     at--)
		nodes->at[at] = nodes->at[at - 1];
	nodes->at[at] = index;
}

/* `last` is the full sum that the way here has passed last. */
static void gather(struct cluster *cluster, u32 index, u32 from, u32 last)
{
	const struct net *net = cluster->net;
	const struct net_node *node = &net->nodes.at[index];
	u32 parent = columns_parent(cluster->columns, index);

	if (is_increment(net, index)) {
		u32 maker = carry_in(net, index) / 2;

		/* A later carry belongs to a later statement. */
		if (maker > last && !are_close(cluster, maker, last))
			return;
		insert(net, &cluster->increments, index);
	} else {
		if (!are_close(cluster, index, last))
			return;
		if (!carry_in(net, index))
			insert(net, &cluster->takers, index);
		last = index;
	}
	if (parent && parent != from)
		gather(cluster, parent, index, last);
	for (size_t i = 0; i < 2; i++) {
		u32 child = node->inputs[i] / 2;

		if (!(node->inputs[i] % 2) && child != from &&
		    columns_parent(cluster->columns, child) == index)
			gather(cluster, child, index, last);
	}
}

enum mark {
	MARK_CHAIN = 1,
	MARK_SEEN = 2,
	MARK_SEEN_PAST_WRITER = 4,
};

/* Whether a value needs a marked node by way of one that writes flags, or at all if it is past. */
static bool needs_marked(const struct net *net, u8 *marks, word value, bool is_past_writer)
{
	const struct net_node *node = net_node(net, value = net_resolve(net, value));
	u8 seen = is_past_writer ? MARK_SEEN_PAST_WRITER : MARK_SEEN, *mark = &marks[value / 2];

	if (*mark & (MARK_CHAIN | seen))
		return is_past_writer && (*mark & MARK_CHAIN);
	*mark |= seen;
	is_past_writer |= node->op > STEP_STORE && node->op != STEP_PRODUCT;
	for (size_t i = 0; i < ARRAY_SIZE(node->inputs); i++)
		if (needs_marked(net, marks, node->inputs[i], is_past_writer))
			return true;
	return false;
}

/* A chain cannot go on to a sum that waits for another's flags, where those wait for the chain. */
static bool can_link(const struct net *net, word carry, u32 taker)
{
	u8 *marks = xcalloc(net->nodes.count, 1);
	bool is_stuck;

	marks[taker] = MARK_CHAIN;
	is_stuck = needs_marked(net, marks, carry, true);
	memset(marks, 0, net->nodes.count);
	for (word link = carry; net_is_carry(net, link); link = carry_in(net, link / 2))
		marks[link / 2] = MARK_CHAIN;
	for (size_t i = 0; i < 2; i++)
		is_stuck |= needs_marked(net, marks, net->nodes.at[taker].inputs[i], false);
	free(marks);
	return !is_stuck;
}

static bool feeds(const struct cluster *cluster, u32 node, u32 user)
{
	while (node && node != user)
		node = columns_parent(cluster->columns, node);
	return node;
}

static bool move_carry(const struct cluster *cluster, u32 increment, u32 taker)
{
	struct net *net = cluster->net;
	struct net_node *from = &net->nodes.at[increment], *to = &net->nodes.at[taker];
	bool is_in_line = feeds(cluster, increment, taker) || feeds(cluster, taker, increment);
	word carry = net_resolve(net, carry_in(net, increment));

	if (!can_link(net, carry, taker) ||
	    !(to->uses[1] || is_in_line || columns_is_last(cluster->columns, taker)))
		return false;
	to->inputs[FLAG_INPUT] = carry;
	net_replace(net, second_result(2 * increment), to->uses[1] ? 0 : second_result(2 * taker));
	to->is_exact &= from->is_exact;
	return true;
}

/* The last `count` carries go to the first takers, since earlier ones end other rows. */
static bool move_carries(const struct cluster *cluster, size_t count)
{
	struct net *net = cluster->net;
	const u32 *increments = cluster->increments.at + cluster->increments.count - count;
	const u32 *takers = cluster->takers.at;
	struct net_node *before = xmemdup(net->nodes.at, net->nodes.count * sizeof(*before));
	bool has_moved = true;

	while (takers + count < cluster->takers.at + cluster->takers.count &&
	       *takers < carry_in(net, *increments) / 2)
		takers++;
	for (size_t i = 0; i < count; i++)
		net_replace(net, 2 * increments[i], net->nodes.at[increments[i]].inputs[0]);
	for (size_t i = 0; i < count && has_moved; i++)
		has_moved = move_carry(cluster, increments[i], takers[i]);
	if (!has_moved)
		memcpy(net->nodes.at, before, net->nodes.count * sizeof(*before));
	free(before);
	return has_moved;
}

static bool join_around(struct net *net, const struct columns *columns, u32 index)
{
	struct cluster cluster = { net, columns };

	if (!columns->roots[index] || carry_in(net, index))
		return false;
	gather(&cluster, index, 0, index);
	for (size_t count = MIN(cluster.takers.count, cluster.increments.count); count; count--)
		if (move_carries(&cluster, count))
			return true;
	return false;
}

/* Applies a rewrite at each node in turn, again where it has changed something. */
static void rewrite_all(struct net *net,
			bool (*rewrite)(struct net *net, const struct columns *columns, u32 index))
{
	for (u32 index = 1; index < net->nodes.count;) {
		struct columns columns;
		size_t count;

		tidy_net(net);
		columns = columns_find(net);
		for (count = net->nodes.count; index < count && !rewrite(net, &columns, index);)
			index++;
		columns_free(&columns);
	}
}

void carries_join(struct net *net)
{
	rewrite_all(net, join_around);
}

/* Where an addition of a column has the value for an operand, or NULL. */
static word *find_operand(struct net *net, const struct columns *columns, u32 root, word value)
{
	for (u32 i = 0; i < net->nodes.count && root; i++)
		for (size_t j = 0; j < 2 && columns->roots[i] == root; j++)
			if (net->nodes.at[i].op == STEP_ADD && net->nodes.at[i].inputs[j] == value)
				return &net->nodes.at[i].inputs[j];
	return NULL;
}

static bool absorb_product(struct net *net, const struct columns *columns, u32 index)
{
	struct net_node product = net->nodes.at[index];
	word low = 2 * index, value = product.inputs[0], *addend;
	u64 factor = net_node(net, product.inputs[1])->constant;
	unsigned int places = __builtin_popcountll(factor);
	u32 root = columns->roots[product.users[0]];

	if (product.op != STEP_PRODUCT || !net_is_constant(net, product.inputs[1]) ||
	    (factor & (factor + 1)) || product.uses[0] != 1 || product.uses[1] != 1 ||
	    !find_operand(net, columns, root, low) ||
	    !find_operand(net, columns, columns_next(columns, root), second_result(low)) ||
	    !(addend = find_operand(net, columns, root, value)))
		return false;
	*addend = 0;
	net->block = product.block;
	net_replace(net, low, places < 64 ? net_with(net, STEP_SHIFT_LEFT, value, places) : 0);
	net_replace(net, second_result(low), net_with(net, STEP_SHIFT_RIGHT, value, 64 - places));
	return true;
}

void carries_absorb_products(struct net *net)
{
	size_t products = SIZE_MAX, before;

	do {
		rewrite_all(net, absorb_product);
		before = products;
		products = 0;
		vec_for_each(node, &net->nodes)
			products += node->is_live && node->op == STEP_PRODUCT;
	} while (products < before);
}
