// SPDX-License-Identifier: GPL-2.0-or-later
/* New code is decoded again to be proved, and a table whose address was in memory is then unknown.
 */
#include "opt/graph_builder.h"

static struct port *port_of(const struct graph *graph, u32 number, const struct binding *binding)
{
	const struct bundle *bundle = &graph->bundles.at[number];

	return &bundle->ports.at[binding->port - bundle->first_port];
}

static bool jumps_to_cases(const struct region *region)
{
	return region->last && region->last->flow == FLOW_INDIRECT && region->successors.count;
}

static bool is_index_of_load(const struct node *node, size_t input)
{
	const struct form *own = node->operation.own;

	return node->operation.loads && own && own->has_address && own->address.index == input &&
	       (own->address.scale > 1 || own->address.base == REG_NONE);
}

static void mark_value(struct region *region, u16 index)
{
	struct value *value = &region->values.at[index];
	const struct node *node;

	if (value->leads_to_cases)
		return;
	value->leads_to_cases = true;
	if (value->node == NO_INDEX)
		return;
	node = &region->nodes.at[value->node];
	for (size_t i = 0; i < node->operation.input_count; i++)
		if (!is_index_of_load(node, i))
			mark_value(region, node->inputs[i]);
}

/* Returns whether another port is marked. */
static bool trace_region(struct graph *graph, struct region *region)
{
	regset target = jumps_to_cases(region) && !region->last->loads ? region->last->reads : 0;
	bool has_grown = false;

	vec_for_each(binding, &region->exits)
		if (!is_slot(binding->home) &&
		    ((target & REG(binding->home)) ||
		     port_of(graph, region->bundle_out, binding)->leads_to_cases))
			mark_value(region, binding->value);
	vec_for_each(binding, &region->entries) {
		struct port *port = port_of(graph, region->bundle_in, binding);
		bool leads = region->values.at[binding->value].leads_to_cases;

		has_grown |= leads && !port->leads_to_cases;
		port->leads_to_cases |= leads;
	}
	return has_grown;
}

void graph_trace_tables(struct graph *graph)
{
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		for (size_t i = graph->regions.count; i--;)
			has_grown |= trace_region(graph, &graph->regions.at[i]);
	}
}
