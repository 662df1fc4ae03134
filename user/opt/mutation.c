// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/mutation.h"

#include "target/target.h"

#define ATTEMPTS 12
/* One change in so many goes to all that are like it, since each alone would not show. */
#define SWEEP_ODDS 12

struct change {
	const struct mutator *mutator;
	struct candidate *candidate;
	u32 index;
	const struct region *region;
};

u32 mutation_choose_region(const struct mutator *mutator, const struct graph *graph)
{
	double left = 0;
	u32 index = 0;

	for (size_t i = 0; i < graph->regions.count; i++)
		left += mutator->weights[i];
	left *= random_fraction(mutator->random);
	while (index + 1 < graph->regions.count && (left -= mutator->weights[index]) >= 0)
		index++;
	return index;
}

static size_t draw(const struct change *change, size_t limit)
{
	return random_below(change->mutator->random, limit);
}

static struct plan *edit(const struct change *change)
{
	return candidate_edit(change->candidate, change->index);
}

/* NULL if it is unlucky. */
static const struct node *draw_node(const struct change *change,
				    bool (*suits)(const struct change *change,
						  const struct node *node))
{
	for (int attempt = 0; attempt < ATTEMPTS && change->region->nodes.count; attempt++) {
		const struct node *node =
			&change->region->nodes.at[draw(change, change->region->nodes.count)];

		if (suits(change, node))
			return node;
	}
	return NULL;
}

static struct node_choice *choice_for(const struct change *change, const struct node *node)
{
	return &edit(change)->nodes[node - change->region->nodes.at];
}

static bool has_forms(const struct change *change, const struct node *node)
{
	return node->forms.count > 1 && !node->is_repeatable;
}

static bool change_form(const struct change *change)
{
	const struct node *node = draw_node(change, has_forms);
	bool sweeps = !draw(change, SWEEP_ODDS);
	u8 form = node && draw(change, 4) ? 1 + draw(change, node->forms.count) : 0;

	if (!node || choice_for(change, node)->form == form)
		return false;
	choice_for(change, node)->form = form;
	vec_for_each(other, &change->region->nodes)
		if (sweeps && other->operation.source->opcode == node->operation.source->opcode &&
		    other->forms.count == node->forms.count && !other->is_repeatable)
			choice_for(change, other)->form = form;
	return true;
}

static bool is_repeatable(const struct change *change, const struct node *node)
{
	return node->is_repeatable;
}

static bool change_keeping(const struct change *change)
{
	const struct node *node = draw_node(change, is_repeatable);
	bool sweeps = !draw(change, SWEEP_ODDS);
	u8 wishes;

	if (!node)
		return false;
	wishes = choice_for(change, node)->wishes ^=
		node->pool_entry < GRAPH_MAX_POOL ? 1 + draw(change, WISH_DEFER | WISH_POOL)
						  : WISH_DEFER;
	vec_for_each(other, &change->region->nodes)
		if (sweeps && other->is_repeatable &&
		    other->operation.algebra == node->operation.algebra)
			choice_for(change, other)->wishes = wishes;
	return true;
}

static bool change_carrier(const struct change *change)
{
	size_t first = draw(change, change->region->ranges.count),
	       end = MIN(first + 1 + draw(change, 2), change->region->ranges.count);
	bool has_changed = false;

	for (const struct flag_range *range = change->region->ranges.at + first; first < end;
	     first++, range++) {
		if (range->can_choose_carrier)
			edit(change)->nodes[range->members.at[0]].wishes ^= WISH_OWN_CARRIER;
		has_changed |= range->can_choose_carrier;
	}
	return has_changed;
}

static u16 *operand_at(struct plan *plan, struct tree_site site)
{
	return &plan->nodes[site.node].inputs[site.input];
}

/* Where the other result of a value's node is an operand of a tree, or NULL. */
static u16 *find_twin(const struct change *change, u16 value, const struct tree **tree)
{
	u16 index = change->region->values.at[value].node;
	const struct node *node = index == NO_INDEX ? NULL : &change->region->nodes.at[index];

	if (!node || node->operation.output_count < 2)
		return NULL;
	for (*tree = change->region->trees.at; *tree <= vec_last(&change->region->trees); ++*tree)
		vec_for_each(site, &(*tree)->sites)
			if (*operand_at(edit(change), *site) ==
			    node->outputs[node->outputs[0] == value])
				return operand_at(edit(change), *site);
	return NULL;
}

/* The halves of two wide products trade places together. */
static bool regroup(const struct change *change)
{
	const struct tree *tree =
		change->region->trees.count
			? &change->region->trees.at[draw(change, change->region->trees.count)]
			: NULL;
	const struct tree *twin_trees[2];
	u16 *operands[2], *twins[2];
	struct tree_site sites[2];

	for (size_t i = 0; i < 2 && tree; i++) {
		sites[i] = tree->sites.at[draw(change, tree->sites.count)];
		operands[i] = operand_at(edit(change), sites[i]);
		twins[i] = find_twin(change, *operands[i], &twin_trees[i]);
	}
	if (!tree || sites[0].node == sites[1].node)
		return false;
	SWAP(*operands[0], *operands[1]);
	if (twins[0] && twins[1] && twin_trees[0] == twin_trees[1] && twin_trees[0] != tree)
		SWAP(*twins[0], *twins[1]);
	return true;
}

static u8 draw_register(const struct change *change, u8 class)
{
	return regset_draw(change->mutator->random,
			   change->candidate->graph->dialect.registers & isa.classes[class]);
}

static bool change_register(const struct change *change)
{
	u16 value = draw(change, change->region->values.count);
	struct value_choice *choice;

	if (!change->region->values.count || !change->region->values.at[value].use_count)
		return false;
	choice = &edit(change)->values[value];
	choice->reg = choice->reg == REG_NONE
			      ? draw_register(change, change->region->values.at[value].class)
			      : REG_NONE;
	return true;
}

static bool change_spilling(const struct change *change)
{
	const struct plan *lowered = change->candidate->plans[change->index];
	u16 value = lowered->spilled_count && draw(change, 3)
			    ? lowered->spilled[draw(change, lowered->spilled_count)]
			    : draw(change, change->region->values.count);
	struct value_choice *choice;

	if (!lowered->spilled_count || !change->region->values.at[value].use_count)
		return false;
	choice = &edit(change)->values[value];
	if (draw(change, 2))
		choice->spill_bias = (s8)(draw(change, 2 * MOST_SPILL_BIAS + 1) - MOST_SPILL_BIAS);
	else
		choice->wishes ^= draw(change, 6) ? WISH_MEMORY : WISH_PARK;
	return true;
}

static location *find_place(const struct change *change, const struct bundle *bundle,
			    location place)
{
	location *places = change->candidate->places + bundle->first_port;

	for (size_t i = 0; i < bundle->ports.count; i++)
		if (places[i] == place)
			return &places[i];
	return NULL;
}

static location find_free_slot(const struct change *change, const struct bundle *bundle, u8 class)
{
	location slot = slot_location(class, 0);

	while (find_place(change, bundle, slot))
		slot += 2;
	return slot;
}

static bool may_go_to(const struct change *change, const struct bundle *bundle,
		      const location *from, location to)
{
	return !from || !is_slot(to) ||
	       !bundle->ports.at[from - change->candidate->places - bundle->first_port]
			.leads_to_cases;
}

/* Makes two places trade what they hold, if the bundle has either. */
static void trade_places(const struct change *change, u32 number, location a, location b)
{
	const struct bundle *bundle = &change->candidate->graph->bundles.at[number];
	location *at_a = find_place(change, bundle, a), *at_b = find_place(change, bundle, b);

	if (bundle->is_fixed || !(at_a || at_b) || !may_go_to(change, bundle, at_a, b) ||
	    !may_go_to(change, bundle, at_b, a))
		return;
	if (at_a)
		*at_a = b;
	if (at_b)
		*at_b = a;
	candidate_edit_bundle(change->candidate, number);
}

/* In one bundle, or in all, so that no code is needed between them. */
static bool change_port(const struct change *change)
{
	const struct graph *graph = change->candidate->graph;
	u32 number = draw(change, 2) ? change->region->bundle_in : change->region->bundle_out;
	const struct bundle *bundle = &graph->bundles.at[number];
	size_t port = draw(change, bundle->ports.count), kind = draw(change, 6);
	bool sweeps = draw(change, 2);
	location from, to;

	if (bundle->is_fixed || !bundle->ports.count)
		return false;
	from = change->candidate->places[bundle->first_port + port];
	to = kind == 0 ? change->candidate
				 ->places[bundle->first_port + draw(change, bundle->ports.count)]
	     : kind < 3 && !is_slot(from)
		     ? find_free_slot(change, bundle, bundle->ports.at[port].class)
		     : draw_register(change, bundle->ports.at[port].class);
	if (to == from || location_class(to) != bundle->ports.at[port].class)
		return false;
	for (u32 i = 0; i < graph->bundles.count; i++)
		if (sweeps || i == number)
			trade_places(change, i, from, to);
	return true;
}

/* A saved register costs every call a push and a pop. */
static bool change_saves(const struct change *change)
{
	struct candidate *candidate = change->candidate;

	if (!candidate->graph->callee_saved)
		return false;
	candidate->usable ^=
		REG(regset_draw(change->mutator->random, candidate->graph->callee_saved));
	for (u32 i = 0; i < candidate->graph->regions.count; i++)
		candidate_edit(candidate, i);
	return true;
}

static bool change_order(const struct change *change)
{
	if (change->mutator->orders)
		mutate_order(change->mutator, change->candidate, change->index);
	return change->mutator->orders;
}

void mutate_candidate(const struct mutator *mutator, struct candidate *candidate)
{
	static const struct {
		unsigned int share;
		bool (*make)(const struct change *change);
	} kinds[] = { { 170, change_order },  { 20, regroup },	       { 14, change_form },
		      { 12, change_keeping }, { 12, change_spilling }, { 12, change_port },
		      { 6, change_register }, { 3, change_carrier },   { 1, change_saves } };
	struct change change = { mutator, candidate,
				 mutation_choose_region(mutator, candidate->graph) };

	change.region = &candidate->graph->regions.at[change.index];
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		size_t kind = 0;

		for (size_t left = draw(&change, 250); left >= kinds[kind].share; kind++)
			left -= kinds[kind].share;
		if (kinds[kind].make(&change))
			return;
	}
}

void mutate_at_random(const struct mutator *mutator, struct lowering *lowering,
		      struct candidate **candidate, size_t changes)
{
	lowering_run(lowering, *candidate);
	while (changes--) {
		struct candidate *mutant = candidate_copy(*candidate);

		mutate_candidate(mutator, mutant);
		if (lowering_run(lowering, mutant))
			SWAP(mutant, *candidate);
		candidate_free(mutant);
	}
}
