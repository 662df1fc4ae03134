// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums and xors in several steps, whose results in between go nowhere else. The low words of a
 * double-word sum are such a tree too, if all their carries go into one tree of high words.
 */
#include "opt/graph_builder.h"
#include "target/plain.h"

enum kind {
	KIND_NONE,
	KIND_XOR,
	KIND_AND,
	KIND_OR,
	KIND_PRODUCT,
	KIND_SUM,
	KIND_LOW_SUM,
};

struct finder {
	struct region *region;
	u16 *parents, *carry_takers; /* by node */
};

/* The checker's normal form regroups products of whole words alone. */
static enum kind kind_in_reduction(const struct operation *operation)
{
	struct plain plain = plain_recognise(operation);

	return operation->algebra == ALGEBRA_AND			   ? KIND_AND
	       : plain.kind == PLAIN_OR					   ? KIND_OR
	       : plain.kind == PLAIN_MULTIPLY && plain.bytes == STACK_WORD ? KIND_PRODUCT
									   : KIND_NONE;
}

static enum kind kind_of(const struct finder *finder, u16 index)
{
	const struct node *node = &finder->region->nodes.at[index];
	const struct operation *operation = &node->operation;
	bool is_sum = operation->algebra == ALGEBRA_SUM && operation->factors[0] == 1 &&
		      operation->factors[1] == 1;

	if (operation->is_synthesised)
		return KIND_NONE;
	if (node->flags_needed)
		return is_sum && operation->input_count == 2 &&
				       operation->outputs->bytes == STACK_WORD &&
				       finder->carry_takers[index] != NO_INDEX
			       ? KIND_LOW_SUM
			       : KIND_NONE;
	if (operation->algebra == ALGEBRA_XOR)
		return KIND_XOR;
	if (is_sum || operation->algebra == ALGEBRA_SUM_WITH_CARRY)
		return KIND_SUM;
	return finder->region->regroups ? kind_in_reduction(operation) : KIND_NONE;
}

static u16 root_of(const struct finder *finder, u16 node)
{
	while (finder->parents[node] != NO_INDEX)
		node = finder->parents[node];
	return node;
}

static void find_carry_takers(const struct finder *finder)
{
	vec_for_each(range, &finder->region->ranges) {
		const struct node *taker = range->members.count == 2
						   ? &finder->region->nodes.at[range->members.at[1]]
						   : NULL;

		if (taker && !range->is_open_at_start && !taker->flags_needed &&
		    taker->operation.algebra == ALGEBRA_SUM_WITH_CARRY &&
		    taker->operation.outputs->bytes == STACK_WORD)
			finder->carry_takers[range->members.at[0]] = range->members.at[1];
	}
}

static void join(const struct finder *finder, enum kind kind)
{
	const struct region *region = finder->region;

	for (u16 i = 0; i < region->nodes.count; i++) {
		const struct node *node = &region->nodes.at[i];

		for (size_t j = 0; j < node->operation.input_count && kind_of(finder, i) == kind;
		     j++) {
			const struct value *value = &region->values.at[node->inputs[j]];

			if (value->node == NO_INDEX || value->use_count != 1 ||
			    kind_of(finder, value->node) != kind ||
			    region->nodes.at[value->node].operation.outputs->bytes !=
				    node->operation.outputs->bytes)
				continue;
			if (kind != KIND_LOW_SUM ||
			    root_of(finder, finder->carry_takers[i]) ==
				    root_of(finder, finder->carry_takers[value->node]))
				finder->parents[value->node] = i;
		}
	}
}

/* Where there are carries, only leaves trade places, so that the two trees keep their shapes. */
static void add_tree(const struct finder *finder, const u16 *roots, u16 root)
{
	struct region *region = finder->region;
	struct tree tree = { 0 };
	bool has_carries = false;
	size_t members = 0;

	for (u16 i = 0; i <= root; i++) {
		members += roots[i] == root;
		has_carries |= roots[i] == root && region->nodes.at[i].range != NO_INDEX;
	}
	for (u16 i = 0; i <= root && members > 1; i++) {
		for (u8 j = 0; j < region->nodes.at[i].operation.input_count && roots[i] == root;
		     j++) {
			u16 producer = region->values.at[region->nodes.at[i].inputs[j]].node;

			if (!has_carries || producer == NO_INDEX || finder->parents[producer] != i)
				*vec_add(&tree.sites) = (struct tree_site){ i, j };
		}
	}
	if (tree.sites.count > 2)
		vec_push(&region->trees, tree);
	else
		vec_free(&tree.sites);
}

void region_find_trees(struct region *region)
{
	size_t count = region->nodes.count;
	u16 *roots = xcalloc(3 * count, sizeof(u16));
	struct finder finder = { region, roots + count, roots + 2 * count };

	memset(roots, 0xff, 3 * count * sizeof(u16));
	find_carry_takers(&finder);
	for (enum kind kind = KIND_XOR; kind <= KIND_LOW_SUM; kind++)
		join(&finder, kind);
	for (size_t i = 0; i < count; i++)
		roots[i] = root_of(&finder, i);
	for (size_t i = 0; i < count; i++)
		if (roots[i] == i && kind_of(&finder, i))
			add_tree(&finder, roots, i);
	free(roots);
}

static bool is_member(const struct tree *tree, u16 node)
{
	vec_for_each(site, &tree->sites)
		if (site->node == node)
			return true;
	return false;
}

bool tree_has_leaf_at(const struct region *region, const struct tree *tree, struct tree_site site)
{
	return !is_member(tree,
			  region->values.at[region->nodes.at[site.node].inputs[site.input]].node);
}

const struct tree_site *tree_find_carried(const struct region *region, const struct tree *tree)
{
	u16 root = vec_last(&tree->sites)->node;

	vec_for_each(exit, &region->exits) {
		vec_for_each(entry, &region->entries) {
			if (entry->home != exit->home ||
			    region->values.at[exit->value].node != root)
				continue;
			vec_for_each(site, &tree->sites)
				if (site->node != root &&
				    region->nodes.at[site->node].inputs[site->input] ==
					    entry->value)
					return site;
		}
	}
	return NULL;
}
