// SPDX-License-Identifier: GPL-2.0-or-later
/* What passes between regions: liveness, bundles, their ports, and how wide those are. */
#include "base/bitset.h"
#include "opt/graph_builder.h"
#include "target/target.h"

#define UNBOUND UINT32_MAX

struct liveness {
	u64 *in, *out; /* `out` is before the region's last instruction */
	u8 flags_in;
};

struct connector {
	struct graph *graph;
	size_t words;
	struct liveness *of;
};

static regset registers_in(const u64 *set)
{
	return ((regset)set[1] << 64 | set[0]) & ANY_REGISTER;
}

/* The epilogue restores the callee-saved registers, so no exit needs them. */
static void find_live_out(const struct connector *connector, struct region *region, u64 *live)
{
	const struct graph *graph = connector->graph;
	regset registers = 0;

	memset(live, 0, connector->words * sizeof(u64));
	vec_for_each(next, &region->successors) {
		bitset_unite(live, connector->of[*next].in, connector->words);
		registers |= (regset)connector->of[*next].flags_in << REG_LIMIT;
	}
	registers |= registers_in(live);
	if (region->last && insn_ends_block(region->last))
		registers |= graph->function->blocks.at[region->block].leaves & ~isa.callee_saved;
	if (region->last)
		registers = insn_live_before(region->last, registers);
	region->flags_live_out = regset_flags(registers);
	live[0] = (u64)(registers & graph->dialect.registers);
	live[1] = (u64)((registers & graph->dialect.registers) >> 64);
}

static u8 flags_live_in(const struct region *region)
{
	u8 live = 0;

	mask_for_each(flag, region->flags_live_out)
		live |= (region->flag_sources[flag] == NO_INDEX) << flag;
	vec_for_each(node, &region->nodes)
		mask_for_each(flag, node->is_live ? node_flags_read(node) : 0)
			live |= (node->flag_sources[flag] == NO_INDEX) << flag;
	return live;
}

static bool update_liveness(const struct connector *connector, u32 index, u64 *live)
{
	struct region *region = &connector->graph->regions.at[index];
	struct liveness *own = &connector->of[index];
	bool has_changed;

	find_live_out(connector, region, own->out);
	memcpy(live, own->out, connector->words * sizeof(u64));
	vec_for_each(binding, &region->exits) {
		binding->port = bitset_has(live, binding->home) ? 0 : UNBOUND;
		bitset_remove(live, binding->home);
	}
	region_mark(region);
	vec_for_each(binding, &region->entries)
		if (region->values.at[binding->value].use_count)
			bitset_add(live, binding->home);
	has_changed = memcmp(live, own->in, connector->words * sizeof(u64)) != 0 ||
		      own->flags_in != flags_live_in(region);
	memcpy(own->in, live, connector->words * sizeof(u64));
	own->flags_in = flags_live_in(region);
	return has_changed;
}

static void find_liveness(const struct connector *connector)
{
	u64 *live = xcalloc(connector->words, sizeof(u64));

	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (u32 i = connector->graph->regions.count; i--;)
			has_changed |= update_liveness(connector, i, live);
	}
	free(live);
}

/*
 * What the source computes in vain is there on purpose: to raise a floating-point exception, or as
 * the work of a benchmark.
 */
static bool keep_unused_work(struct graph *graph)
{
	bool has_any = false;

	vec_for_each(region, &graph->regions) {
		vec_for_each(node, &region->nodes) {
			node->is_kept = !node->is_live && node->operation.input_count &&
					node->operation.algebra != ALGEBRA_COPY;
			has_any |= node->is_kept;
		}
	}
	return has_any;
}

/* Leaves the live bindings alone, and adds those of what only passes through. */
static void bind_live(const struct connector *connector, struct region *region, const u64 *live_out)
{
	u64 *passing = xmemdup(live_out, connector->words * sizeof(u64));
	size_t kept = 0;

	vec_for_each(binding, &region->entries)
		if (region->values.at[binding->value].use_count)
			region->entries.at[kept++] = *binding;
	region->entries.count = kept;
	kept = 0;
	vec_for_each(binding, &region->exits) {
		bitset_remove(passing, binding->home);
		if (binding->port != UNBOUND)
			region->exits.at[kept++] = *binding;
	}
	region->exits.count = kept;
	bitset_for_each(place, passing, connector->words) {
		struct binding binding = { place, region->values.count };

		*vec_add(&region->values) =
			(struct value){ NO_INDEX, location_class(place), .use_count = 1 };
		vec_push(&region->entries, binding);
		vec_push(&region->exits, binding);
	}
	free(passing);
	region_sweep(region);
}

static u32 find_root(u32 *parents, u32 side)
{
	while (parents[side] != side)
		side = parents[side] = parents[parents[side]];
	return side;
}

static u32 bundle_of(struct graph *graph, u32 *numbers, u32 root)
{
	if (!numbers[root]) {
		vec_add(&graph->bundles);
		numbers[root] = graph->bundles.count;
	}
	return numbers[root] - 1;
}

/* A region's start is side 2i, and its end side 2i + 1. */
static void form_bundles(struct graph *graph)
{
	size_t sides = 2 * graph->regions.count;
	u32 *parents = xcalloc(2 * sides, sizeof(u32)), *numbers = parents + sides;

	for (u32 side = 0; side < sides; side++)
		parents[side] = side;
	for (u32 i = 0; i < graph->regions.count; i++)
		vec_for_each(next, &graph->regions.at[i].successors)
			parents[find_root(parents, 2 * *next)] = find_root(parents, 2 * i + 1);
	for (u32 i = 0; i < graph->regions.count; i++) {
		struct region *region = &graph->regions.at[i];

		region->bundle_in = bundle_of(graph, numbers, find_root(parents, 2 * i));
		region->bundle_out = bundle_of(graph, numbers, find_root(parents, 2 * i + 1));
		graph->bundles.at[region->bundle_out].is_fixed |= region->last && !region->target;
	}
	graph->bundles.at[graph->regions.at->bundle_in].is_fixed = true;
	free(parents);
}

static u8 full_width(const struct graph *graph, location place)
{
	return location_class(place) ? graph->dialect.vector_bytes : STACK_WORD;
}

static u32 port_for(struct bundle *bundle, location home)
{
	u32 index = 0;

	while (index < bundle->ports.count && bundle->ports.at[index].home != home)
		index++;
	if (index == bundle->ports.count)
		*vec_add(&bundle->ports) = (struct port){ home, location_class(home) };
	return index;
}

static bool is_from_outside(const struct graph *graph, const struct region *before, location home)
{
	return !is_slot(home) && before->last &&
	       (before->last->is_opaque || (before->last->writes & REG(home)));
}

static void add_ports(struct graph *graph)
{
	vec_for_each(region, &graph->regions) {
		vec_for_each(binding, &region->entries)
			binding->port =
				port_for(&graph->bundles.at[region->bundle_in], binding->home);
		vec_for_each(binding, &region->exits)
			binding->port =
				port_for(&graph->bundles.at[region->bundle_out], binding->home);
	}
	vec_for_each(region, &graph->regions)
		vec_for_each(port, &graph->bundles.at[region->bundle_out].ports)
			if (is_from_outside(graph, region, port->home))
				port->bytes = full_width(graph, port->home);
	vec_for_each(port, &graph->bundles.at[graph->regions.at->bundle_in].ports)
		port->bytes = full_width(graph, port->home);
}

static bool widen_ports(struct graph *graph, struct region *region)
{
	struct value *values = region->values.at;
	bool has_changed = false;

	vec_for_each(binding, &region->entries)
		values[binding->value].bytes =
			graph->bundles.at[region->bundle_in].ports.at[binding->port].bytes;
	vec_for_each(node, &region->nodes)
		if (node->operation.algebra == ALGEBRA_COPY)
			values[node->outputs[0]].bytes =
				MIN(node->operation.outputs->bytes, values[node->inputs[0]].bytes);
	vec_for_each(binding, &region->exits) {
		struct port *port = &graph->bundles.at[region->bundle_out].ports.at[binding->port];

		has_changed |= values[binding->value].bytes > port->bytes;
		port->bytes = MAX(port->bytes, values[binding->value].bytes);
	}
	return has_changed;
}

static void number_ports(struct graph *graph)
{
	vec_for_each(bundle, &graph->bundles) {
		bundle->first_port = graph->port_count;
		graph->port_count += bundle->ports.count;
	}
	vec_for_each(region, &graph->regions) {
		vec_for_each(binding, &region->entries)
			binding->port += graph->bundles.at[region->bundle_in].first_port;
		vec_for_each(binding, &region->exits)
			binding->port += graph->bundles.at[region->bundle_out].first_port;
	}
}

void graph_connect(struct graph *graph)
{
	struct connector connector = { graph, bitset_words(graph->location_end),
				       xcalloc(graph->regions.count, sizeof(struct liveness)) };

	for (size_t i = 0; i < graph->regions.count; i++)
		connector.of[i] = (struct liveness){ bitset_new(graph->location_end),
						     bitset_new(graph->location_end) };
	find_liveness(&connector);
	if (!graph->is_reshaped && keep_unused_work(graph))
		find_liveness(&connector);
	for (size_t i = 0; i < graph->regions.count; i++) {
		bind_live(&connector, &graph->regions.at[i], connector.of[i].out);
		free(connector.of[i].in);
		free(connector.of[i].out);
	}
	free(connector.of);
	form_bundles(graph);
	add_ports(graph);
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		vec_for_each(region, &graph->regions)
			has_changed |= widen_ports(graph, region);
	}
	number_ports(graph);
}
