// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/candidate.h"

#include "base/bitset.h"
#include "target/target.h"

#define MOST_STORED_SLOT 4096

static size_t size_of_choices(const struct region *region)
{
	return region->nodes.count * (sizeof(u16) + sizeof(struct node_choice)) +
	       region->values.count * sizeof(struct value_choice);
}

/* The arrays follow it in one allocation, from `order` on. */
static struct plan *allocate_plan(const struct region *region)
{
	struct plan *plan =
		xcalloc(1, sizeof(*plan) + size_of_choices(region) + region->nodes.count);

	plan->users = 1;
	plan->order = (u16 *)(plan + 1);
	plan->nodes = (struct node_choice *)(plan->order + region->nodes.count);
	plan->values = (struct value_choice *)(plan->nodes + region->nodes.count);
	plan->forms = (u8 *)(plan->values + region->values.count);
	return plan;
}

/* The next iteration then waits for one step, and not for all. */
static void carry_last(const struct region *region, const struct tree *tree, struct plan *plan)
{
	const struct tree_site *carried = tree_find_carried(region, tree);

	for (const struct tree_site *site = carried; site && site <= vec_last(&tree->sites);
	     site++) {
		if (site == carried || !tree_has_leaf_at(region, tree, *site))
			continue;
		SWAP(plan->nodes[carried->node].inputs[carried->input],
		     plan->nodes[site->node].inputs[site->input]);
		carried = site;
	}
}

static struct plan *first_plan(const struct region *region)
{
	struct plan *plan = allocate_plan(region);

	for (u16 i = 0; i < region->nodes.count; i++) {
		const struct node *node = &region->nodes.at[i];
		const struct node *next = i + 1U < region->nodes.count ? node + 1 : NULL;
		bool was_folded = node->is_repeatable &&
				  (node->is_reloaded ||
				   (next && next->operation.source == node->operation.source));

		plan->order[i] = i;
		plan->nodes[i] = (struct node_choice){ { node->inputs[0], node->inputs[1] },
						       .wishes = was_folded ? WISH_DEFER : 0 };
	}
	for (size_t i = 0; i < region->values.count; i++)
		plan->values[i].reg = REG_NONE;
	vec_for_each(tree, &region->trees)
		if (region->regroups)
			carry_last(region, tree, plan);
	return plan;
}

static regset registers_taken(const struct bundle *bundle, const location *places)
{
	regset taken = 0;

	vec_for_each(port, &bundle->ports)
		taken |= is_slot(places[port->home]) ? 0 : REG(places[port->home]);
	return taken;
}

/* By home. A temporary gets one register for all its ports, if one is free at them all. */
static location *place_homes(const struct graph *graph)
{
	location *places = xcalloc(graph->location_end, sizeof(location));

	for (location home = 0; home < graph->location_end; home++)
		places[home] = home;
	for (location home = graph->location_end; home-- > graph->first_temporary;) {
		regset free = graph->dialect.registers & isa.classes[location_class(home)];

		vec_for_each(bundle, &graph->bundles)
			vec_for_each(port, &bundle->ports)
				if (port->home == home)
					free &= ~registers_taken(bundle, places);
		if (free && graph->is_reshaped)
			places[home] = regset_first((free & ~graph->callee_saved) ?: free);
	}
	return places;
}

/* Slots are numbered afresh, so that those which no port has take no room. */
static void place_ports(struct candidate *candidate)
{
	const struct graph *graph = candidate->graph;
	location *slots = xcalloc(graph->location_end, sizeof(location));
	location *usual = place_homes(graph);
	u32 counts[2] = { 0 };

	vec_for_each(bundle, &graph->bundles) {
		regset free = graph->dialect.registers & ~registers_taken(bundle, usual);

		vec_for_each(port, &bundle->ports) {
			location *place =
				&candidate->places[bundle->first_port + (port - bundle->ports.at)];

			*place = usual[port->home];
			if (!is_slot(*place))
				continue;
			if (port->home >= graph->first_temporary &&
			    (free & isa.classes[port->class])) {
				*place = regset_first(free & isa.classes[port->class]);
				free &= ~REG(*place);
			} else {
				*place = slots[port->home] =
					slots[port->home]
						?: slot_location(port->class,
								 counts[port->class]++);
			}
		}
	}
	free(usual);
	free(slots);
}

struct candidate *candidate_create(const struct graph *graph)
{
	struct candidate *candidate = xcalloc(1, sizeof(*candidate));

	*candidate =
		(struct candidate){ graph, xcalloc(graph->regions.count, sizeof(struct plan *)),
				    xcalloc(graph->port_count, sizeof(location)),
				    graph->dialect.registers };
	for (size_t i = 0; i < graph->regions.count; i++)
		candidate->plans[i] = first_plan(&graph->regions.at[i]);
	place_ports(candidate);
	return candidate;
}

struct candidate *candidate_copy(const struct candidate *candidate)
{
	const struct graph *graph = candidate->graph;
	struct candidate *copy = xmemdup(candidate, sizeof(*copy));

	copy->plans = xmemdup(candidate->plans, graph->regions.count * sizeof(struct plan *));
	copy->places = xmemdup(candidate->places, graph->port_count * sizeof(location));
	for (size_t i = 0; i < graph->regions.count; i++)
		copy->plans[i]->users++;
	return copy;
}

void candidate_free(struct candidate *candidate)
{
	if (!candidate)
		return;
	for (size_t i = 0; i < candidate->graph->regions.count; i++) {
		if (--candidate->plans[i]->users)
			continue;
		code_free(&candidate->plans[i]->code);
		free(candidate->plans[i]);
	}
	free(candidate->plans);
	free(candidate->places);
	free(candidate);
}

struct plan *candidate_edit(struct candidate *candidate, u32 region)
{
	const struct region *shape = &candidate->graph->regions.at[region];
	struct plan *plan = candidate->plans[region];

	if (plan->users > 1) {
		plan->users--;
		candidate->plans[region] = allocate_plan(shape);
		memcpy(candidate->plans[region]->order, plan->order, size_of_choices(shape));
	}
	candidate->plans[region]->is_lowered = false;
	return candidate->plans[region];
}

void candidate_edit_bundle(struct candidate *candidate, u32 bundle)
{
	vec_for_each(region, &candidate->graph->regions)
		if (region->bundle_in == bundle || region->bundle_out == bundle)
			candidate_edit(candidate, region - candidate->graph->regions.at);
}

bool candidates_have_same_code(const struct candidate *a, const struct candidate *b)
{
	for (size_t i = 0; i < a->graph->regions.count; i++) {
		const struct buffer *ours = &a->plans[i]->code.bytes,
				    *theirs = &b->plans[i]->code.bytes;

		if (ours != theirs && (ours->size != theirs->size ||
				       memcmp(ours->bytes, theirs->bytes, ours->size) != 0))
			return false;
	}
	return true;
}

void candidate_encode(const struct candidate *candidate, struct buffer *bytes)
{
	const struct graph *graph = candidate->graph;

	buffer_append(bytes, &candidate->usable, sizeof(candidate->usable));
	buffer_append(bytes, candidate->places, graph->port_count * sizeof(location));
	for (size_t i = 0; i < graph->regions.count; i++)
		buffer_append(bytes, candidate->plans[i]->order,
			      size_of_choices(&graph->regions.at[i]));
}

static bool are_places_possible(const struct candidate *candidate, const struct candidate *first,
				const struct bundle *bundle)
{
	const location *places = candidate->places + bundle->first_port;

	for (size_t i = 0; i < bundle->ports.count; i++) {
		u8 class = bundle->ports.at[i].class;

		if (bundle->is_fixed ? places[i] != first->places[bundle->first_port + i]
		    : is_slot(places[i])
			    ? places[i] % 2 != class || slot_number(places[i]) > MOST_STORED_SLOT
			    : !(REG(places[i]) & candidate->graph->dialect.registers &
				isa.classes[class]))
			return false;
		for (size_t j = 0; j < i; j++)
			if (places[j] == places[i])
				return false;
	}
	return true;
}

/* Regrouping leaves each value as many uses as it had. Whether it was right is for the checker. */
static bool is_plan_possible(const struct region *region, const struct plan *plan)
{
	int *uses = xcalloc(region->values.count, sizeof(int));
	u64 *seen = bitset_new(region->nodes.count);
	bool is_possible = true;

	for (u16 i = 0; i < region->nodes.count && is_possible; i++) {
		const struct node *node = &region->nodes.at[i];

		is_possible = plan->order[i] < region->nodes.count &&
			      !bitset_has(seen, plan->order[i]) &&
			      plan->nodes[i].form <= node->forms.count;
		if (is_possible)
			bitset_add(seen, plan->order[i]);
		for (size_t j = 0; j < MIN(node->operation.input_count, 2) && is_possible; j++) {
			u16 value = plan->nodes[i].inputs[j];

			is_possible = value < region->values.count &&
				      region->values.at[value].class ==
					      region->values.at[node->inputs[j]].class
				      && (value == node->inputs[j] || !node->is_repeatable);
			uses[is_possible ? value : 0]++;
			uses[node->inputs[j]]--;
		}
	}
	for (size_t i = 0; i < region->values.count; i++)
		is_possible &= !uses[i] && abs(plan->values[i].spill_bias) <= MOST_SPILL_BIAS &&
			       (plan->values[i].reg == REG_NONE || plan->values[i].reg < 64);
	free(uses);
	free(seen);
	return is_possible;
}

static bool read_choices(struct candidate *candidate, const struct candidate *first, const u8 *next)
{
	const struct graph *graph = candidate->graph;
	bool is_possible;

	memcpy(&candidate->usable, next, sizeof(candidate->usable));
	memcpy(candidate->places, next += sizeof(candidate->usable),
	       graph->port_count * sizeof(location));
	next += graph->port_count * sizeof(location);
	is_possible = (candidate->usable | graph->callee_saved) == graph->dialect.registers;
	vec_for_each(bundle, &graph->bundles)
		is_possible &= are_places_possible(candidate, first, bundle);
	vec_for_each(region, &graph->regions) {
		struct plan *plan = candidate_edit(candidate, region - graph->regions.at);

		memcpy(plan->order, next, size_of_choices(region));
		next += size_of_choices(region);
		is_possible &= is_plan_possible(region, plan);
	}
	return is_possible;
}

struct candidate *candidate_decode(const struct graph *graph, const struct buffer *bytes)
{
	struct candidate *first = candidate_create(graph), *candidate = candidate_copy(first);
	struct buffer model = { 0 };

	candidate_encode(first, &model);
	if (model.size != bytes->size || !read_choices(candidate, first, bytes->bytes)) {
		candidate_free(candidate);
		candidate = NULL;
	}
	buffer_free(&model);
	candidate_free(first);
	return candidate;
}
