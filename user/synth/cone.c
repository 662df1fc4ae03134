// SPDX-License-Identifier: GPL-2.0-or-later
#include "synth/cone.h"

#include "opt/graph_builder.h"
#include "target/semantics.h"

/* After so many passes of a loop, what it carries is clearly later than what it loads. */
#define LOOP_PASSES 8
/* A leaf that is ready so long before the last one counts as no earlier than that. */
#define MOST_LEAD 4
#define MOST_VISITS 1500
#define MOST_CONES_PER_ROOT 48
#define MOST_SURVIVORS 2
#define MOST_OPEN 7

struct node_facts {
	bool is_pure, are_flags_live_after, is_critical;
	u16 flag_readers; /* the region's end counts as one */
	u32 finish;
};

static bool is_pure(const struct node *node)
{
	const struct operation *operation = &node->operation;

	return !operation->loads && !operation->stores && !operation->may_fault &&
	       operation->output_count <= 1 && !operation->source->fixup_count &&
	       !(operation->own && operation->own->has_address &&
		 operation->own->address.is_on_stack) &&
	       semantics_are_known(operation->source);
}

static bool reads_flags_of(const struct node *reader, u16 writer)
{
	mask_for_each(flag, node_flags_read(reader))
		if (reader->flag_sources[flag] == writer)
			return true;
	return false;
}

static void note_flag_reader(const struct cone_finder *finder, const u16 *sources, u8 flags,
			     size_t reader)
{
	mask_for_each(flag, flags) {
		bool is_counted = sources[flag] == NO_INDEX;

		mask_for_each(earlier, flags & (BIT(flag) - 1))
			is_counted |= sources[earlier] == sources[flag];
		if (!is_counted)
			finder->facts[sources[flag]].flag_readers++;
		for (size_t i = sources[flag] == NO_INDEX ? 0 : sources[flag]; i < reader; i++)
			finder->facts[i].are_flags_live_after = true;
	}
}

static u32 start_of(const struct cone_finder *finder, const struct node *node)
{
	u32 start = 0;

	for (size_t i = 0; i < node->operation.input_count; i++)
		start = MAX(start, finder->ready[node->inputs[i]]);
	mask_for_each(flag, node_flags_read(node))
		if (node->flag_sources[flag] != NO_INDEX)
			start = MAX(start, finder->facts[node->flag_sources[flag]].finish);
	return start;
}

static void time_pass(const struct cone_finder *finder)
{
	const struct region *region = finder->region;
	u32 *before = xmemdup(finder->ready, region->values.count * sizeof(u32));

	vec_for_each(entry, &region->entries)
		vec_for_each(out, &region->exits)
			if (out->home == entry->home)
				finder->ready[entry->value] = before[out->value];
	free(before);
	for (size_t i = 0; i < region->nodes.count; i++) {
		const struct node *node = &region->nodes.at[i];

		finder->facts[i].finish = start_of(finder, node) + MAX(node->latency, 1);
		for (size_t j = 0; j < node->operation.output_count; j++)
			finder->ready[node->outputs[j]] = finder->facts[i].finish;
	}
}

static bool is_carried(const struct region *region, const struct binding *out)
{
	vec_for_each(entry, &region->entries)
		if (entry->home == out->home)
			return true;
	return false;
}

static void mark_critical(const struct cone_finder *finder, bool is_loop)
{
	const struct region *region = finder->region;
	struct node_facts *facts = finder->facts;
	u32 end = 0;

	vec_for_each(out, &region->exits)
		end = MAX(end, is_carried(region, out) ? finder->ready[out->value] : 0);
	for (size_t i = 0; i < region->nodes.count && !is_loop; i++)
		end = MAX(end, facts[i].finish);
	vec_for_each(out, &region->exits) {
		u16 node = region->values.at[out->value].node;

		/* Chains that feed each other end a part of an iteration apart. */
		if (is_loop && node != NO_INDEX && is_carried(region, out))
			facts[node].is_critical |= facts[node].finish >= end - end / LOOP_PASSES;
	}
	for (size_t i = region->nodes.count; i--;) {
		const struct node *node = &region->nodes.at[i];
		u32 start = start_of(finder, node);

		facts[i].is_critical |= !is_loop && facts[i].finish == end;
		for (size_t j = 0; j < node->operation.input_count && facts[i].is_critical; j++)
			if (finder->ready[node->inputs[j]] == start &&
			    region->values.at[node->inputs[j]].node != NO_INDEX)
				facts[region->values.at[node->inputs[j]].node].is_critical = true;
		mask_for_each(flag, facts[i].is_critical ? node_flags_read(node) : 0)
			if (node->flag_sources[flag] != NO_INDEX)
				facts[node->flag_sources[flag]].is_critical |=
					facts[node->flag_sources[flag]].finish == start;
	}
}

void cone_finder_init(struct cone_finder *finder, const struct graph *graph, u32 index)
{
	const struct region *region = &graph->regions.at[index];
	bool is_loop = index && region->target == index;

	*finder = (struct cone_finder){ region, index,
					xcalloc(region->nodes.count, sizeof(struct node_facts)),
					xcalloc(region->values.count, sizeof(u32)) };
	for (size_t i = 0; i < region->nodes.count; i++) {
		const struct node *node = &region->nodes.at[i];

		finder->facts[i].is_pure = is_pure(node);
		note_flag_reader(finder, node->flag_sources, node_flags_read(node), i);
	}
	note_flag_reader(finder, region->flag_sources, region->flags_live_out, region->nodes.count);
	for (int pass = 0; pass < (is_loop ? LOOP_PASSES : 1); pass++)
		time_pass(finder);
	mark_critical(finder, is_loop);
}

void cone_finder_free(struct cone_finder *finder)
{
	free(finder->facts);
	free(finder->ready);
}

bool cone_finder_is_critical(const struct cone_finder *finder, u16 node)
{
	return finder->facts[node].is_critical;
}

static const struct node *node_at(const struct cone_finder *finder, u16 index)
{
	return &finder->region->nodes.at[index];
}

static bool contains(const u16 *numbers, size_t count, u16 number)
{
	while (count--)
		if (numbers[count] == number)
			return true;
	return false;
}

/* New instructions take the root's place, and may destroy the flags there. */
static bool can_be_root(const struct cone_finder *finder, u16 index)
{
	const struct node *node = node_at(finder, index);

	return !finder->facts[index].are_flags_live_after && node->operation.output_count == 1 &&
	       node->operation.input_count && finder->region->values.at[node->outputs[0]].use_count;
}

static bool can_join(const struct cone_finder *finder, u16 root, u16 index)
{
	const struct operation *operation = &node_at(finder, index)->operation;
	u8 class = node_at(finder, root)->operation.outputs->class;
	bool can = finder->facts[index].is_pure &&
		   (!operation->output_count || operation->outputs->class == class);

	for (size_t i = 0; i < operation->input_count; i++)
		can &= operation->inputs[i].class == class;
	return can;
}

/* Given which of the nodes before it do. */
static bool dies(const struct cone_finder *finder, const struct cone *cone, size_t place)
{
	const struct node *node = node_at(finder, cone->nodes[place]);
	unsigned int uses = 0, readers = 0;

	mask_for_each(earlier, cone->dying) {
		const struct node *user = node_at(finder, cone->nodes[earlier]);

		for (size_t i = 0; i < user->operation.input_count; i++)
			uses += finder->region->values.at[user->inputs[i]].node ==
				cone->nodes[place];
		readers += reads_flags_of(user, cone->nodes[place]);
	}
	return !place || (readers == finder->facts[cone->nodes[place]].flag_readers &&
			  (!node->operation.output_count ||
			   uses == finder->region->values.at[node->outputs[0]].use_count));
}

static bool find_leaves(const struct cone_finder *finder, struct cone *cone)
{
	u16 seen[CONE_NODES * MOST_INPUTS];
	size_t seen_count = 0;

	for (size_t place = cone->count; place--;) {
		const struct node *node = node_at(finder, cone->nodes[place]);

		mask_for_each(flag, node_flags_read(node))
			if (!contains(cone->nodes, cone->count, node->flag_sources[flag]))
				return false;
		for (size_t i = 0; i < node->operation.input_count; i++) {
			u16 value = node->inputs[i];

			if (contains(seen, seen_count, value)) {
				cone->reuses++;
				continue;
			}
			seen[seen_count++] = value;
			if (contains(cone->nodes, cone->count,
				     finder->region->values.at[value].node))
				continue;
			if (cone->leaf_count == SEQUENCE_INPUTS)
				return false;
			cone->leaves[cone->leaf_count++] = value;
		}
	}
	return cone->leaf_count;
}

/* Off the critical path, when a leaf is ready does not count, so more cones ask the same. */
static void find_arrivals(const struct cone_finder *finder, struct cone *cone)
{
	u32 last = 0;

	cone->model.is_critical = finder->facts[cone->nodes[0]].is_critical;
	for (size_t i = 0; i < cone->leaf_count; i++)
		last = MAX(last, finder->ready[cone->leaves[i]]);
	for (size_t i = 0; i < cone->leaf_count && cone->model.is_critical; i++)
		cone->model.arrivals[i] =
			MOST_LEAD - MIN(last - finder->ready[cone->leaves[i]], MOST_LEAD);
}

bool cone_finder_complete(const struct cone_finder *finder, struct cone *cone)
{
	struct cone whole = { finder->index, cone->count };

	if (!cone->count || cone->count > CONE_NODES)
		return false;
	for (size_t place = 0; place < cone->count; place++) {
		whole.nodes[place] = cone->nodes[place];
		if (cone->nodes[place] >=
			    (place ? cone->nodes[place - 1] : finder->region->nodes.count) ||
		    !can_join(finder, cone->nodes[0], cone->nodes[place]))
			return false;
		whole.dying |= dies(finder, &whole, place) << place;
	}
	if (!can_be_root(finder, cone->nodes[0]) || !find_leaves(finder, &whole))
		return false;
	find_arrivals(finder, &whole);
	*cone = whole;
	return true;
}

/* Regrouping does all that can be done to a plain sum or xor of different values. */
static bool is_plain_tree(const struct cone_finder *finder, const struct cone *cone)
{
	enum algebra algebra = node_at(finder, cone->nodes[0])->operation.algebra;
	bool is_plain = !cone->reuses;

	for (size_t i = 0; i < cone->count; i++) {
		const struct operation *operation = &node_at(finder, cone->nodes[i])->operation;

		is_plain &= operation->algebra == algebra &&
			    (algebra == ALGEBRA_XOR ||
			     (algebra == ALGEBRA_SUM && operation->factors[0] == 1 &&
			      operation->factors[1] == 1));
	}
	return is_plain;
}

static bool is_promising(const struct cone_finder *finder, const struct cone *cone)
{
	if (is_plain_tree(finder, cone))
		return false;
	return cone->dying > 1 ||
	       (cone->model.is_critical &&
		(cone->count > 1 || node_at(finder, cone->nodes[0])->latency > 1));
}

/* A cone that grows from its root. Each open node joins it or gives a leaf, the latest first. */
struct growth {
	struct cone cone;
	u16 open[MOST_OPEN + MOST_INPUTS + FLAG_LIMIT];
	u8 open_count, closed_count, survivors;
};

struct lister {
	const struct cone_finder *finder;
	struct cones *cones;
	size_t visits, first;
};

static void open_node(struct growth *growth, u16 node)
{
	if (node != NO_INDEX && !contains(growth->open, growth->open_count, node))
		growth->open[growth->open_count++] = node;
}

static bool join(const struct cone_finder *finder, struct growth *growth, u16 index)
{
	const struct node *node = node_at(finder, index);
	struct cone *cone = &growth->cone;
	bool is_dying;

	if (cone->count == CONE_NODES ||
	    !can_join(finder, cone->count ? *cone->nodes : index, index))
		return false;
	cone->nodes[cone->count++] = index;
	is_dying = dies(finder, cone, cone->count - 1);
	cone->dying |= is_dying << (cone->count - 1);
	growth->survivors += !is_dying && node->operation.input_count;
	for (size_t i = 0; i < node->operation.input_count; i++)
		open_node(growth, finder->region->values.at[node->inputs[i]].node);
	mask_for_each(flag, node_flags_read(node))
		open_node(growth, node->flag_sources[flag]);
	return growth->survivors <= MOST_SURVIVORS && growth->open_count <= MOST_OPEN;
}

static void grow(struct lister *lister, struct growth growth)
{
	const struct cone_finder *finder = lister->finder;
	struct growth larger;
	size_t latest = 0;
	u16 index;

	if (lister->visits++ > MOST_VISITS || growth.closed_count > SEQUENCE_INPUTS)
		return;
	if (!growth.open_count) {
		if (cone_finder_complete(finder, &growth.cone) &&
		    is_promising(finder, &growth.cone))
			vec_push(lister->cones, growth.cone);
		return;
	}
	for (size_t i = 1; i < growth.open_count; i++)
		latest = growth.open[i] > growth.open[latest] ? i : latest;
	index = growth.open[latest];
	growth.open[latest] = growth.open[--growth.open_count];
	larger = growth;
	growth.closed_count++;
	/* A constant is never better as a leaf. */
	if (node_at(finder, index)->operation.algebra != ALGEBRA_CONSTANT)
		grow(lister, growth);
	if (join(finder, &larger, index))
		grow(lister, larger);
}

static int excess_of(const struct cone *cone)
{
	return __builtin_popcount(cone->dying) + cone->reuses - 2 * cone->leaf_count;
}

static int by_excess(const void *a, const void *b)
{
	const struct cone *one = a, *other = b;

	return COMPARE(excess_of(other), excess_of(one))
		       ?: memcmp(one->nodes, other->nodes, sizeof(one->nodes));
}

void cone_finder_list(const struct cone_finder *finder, u16 root, struct cones *cones)
{
	struct lister lister = { finder, cones, .first = cones->count };
	struct growth growth = { 0 };

	if (can_be_root(finder, root) && join(finder, &growth, root))
		grow(&lister, growth);
	if (cones->count > lister.first)
		qsort(cones->at + lister.first, cones->count - lister.first, sizeof(*cones->at),
		      by_excess);
	cones->count = MIN(cones->count, lister.first + MOST_CONES_PER_ROOT);
}
