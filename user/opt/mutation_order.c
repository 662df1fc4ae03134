// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes of order. What moves earlier is followed by its inputs when the order is repaired. */
#include <math.h>

#include "opt/mutation.h"
#include "target/target.h"

#define FARTHEST_SHIFT 128
#define LONGEST_CHAIN 12
#define LONGEST_RUN 32

struct shifter {
	const struct mutator *mutator;
	const struct region *region;
	struct plan *plan;
	size_t count;
	bool *is_moving; /* by node */
};

size_t mutation_draw_scale(const struct mutator *mutator, size_t most)
{
	return (size_t)exp2(random_fraction(mutator->random) * log2((double)most + 1));
}

static size_t draw(const struct shifter *shifter, size_t limit)
{
	return random_below(shifter->mutator->random, limit);
}

static u16 producer_of(const struct shifter *shifter, u16 node, size_t input)
{
	return shifter->region->values.at[plan_input(shifter->region, shifter->plan, node, input)]
		.node;
}

static bool follows_moving(const struct shifter *shifter, u16 index)
{
	const struct node *node = &shifter->region->nodes.at[index];

	for (size_t i = 0; i < node->operation.input_count; i++)
		if (producer_of(shifter, index, i) != NO_INDEX &&
		    shifter->is_moving[producer_of(shifter, index, i)])
			return true;
	vec_for_each(earlier, &node->predecessors)
		if (shifter->is_moving[*earlier])
			return true;
	return false;
}

/* Gathers the moving nodes of a stretch at its start or at its end. */
static void gather(const struct shifter *shifter, size_t start, size_t end, bool at_start)
{
	u16 *order = shifter->plan->order, *rest = xcalloc(end - start, sizeof(u16));
	size_t first = start, second = 0;

	for (size_t place = start; place < end; place++) {
		if (!at_start && !shifter->is_moving[order[place]])
			shifter->is_moving[order[place]] = follows_moving(shifter, order[place]);
		if (shifter->is_moving[order[place]] == at_start)
			order[first++] = order[place];
		else
			rest[second++] = order[place];
	}
	memcpy(order + first, rest, second * sizeof(u16));
	free(rest);
}

/* The moving nodes lie from `first` to `last`. */
static void shift(const struct shifter *shifter, size_t first, size_t last)
{
	size_t distance =
		mutation_draw_scale(shifter->mutator, MIN(shifter->count / 2 + 1, FARTHEST_SHIFT));

	if (draw(shifter, 2))
		gather(shifter, first - MIN(first, distance), last + 1, true);
	else
		gather(shifter, first, MIN(last + 1 + distance, shifter->count), false);
}

static void shift_one(const struct shifter *shifter)
{
	size_t place = draw(shifter, shifter->count);

	shifter->is_moving[shifter->plan->order[place]] = true;
	shift(shifter, place, place);
}

static void shift_run(const struct shifter *shifter)
{
	size_t length = 1 + mutation_draw_scale(shifter->mutator, LONGEST_RUN), first;

	length = MIN(length, shifter->count);
	first = draw(shifter, shifter->count - length + 1);
	for (size_t place = first; place < first + length; place++)
		shifter->is_moving[shifter->plan->order[place]] = true;
	shift(shifter, first, first + length - 1);
}

/* Marks up to `room` nodes that lead to the one at `last`, and returns the place of the first. */
static size_t mark_cone(const struct shifter *shifter, size_t last, size_t room, bool takes_shared)
{
	size_t first = last;

	shifter->is_moving[shifter->plan->order[last]] = true;
	for (size_t place = last + 1; place--;) {
		u16 index = shifter->plan->order[place];
		const struct node *node = &shifter->region->nodes.at[index];

		if (!shifter->is_moving[index])
			continue;
		first = place;
		if (node->range != NO_INDEX && node->predecessors.count)
			shifter->is_moving[node->predecessors.at[0]] = true;
		for (size_t i = 0; i < node->operation.input_count && room; i++) {
			u16 value = plan_input(shifter->region, shifter->plan, index, i),
			    producer = shifter->region->values.at[value].node;

			if (producer == NO_INDEX ||
			    (shifter->region->values.at[value].use_count > 1 &&
			     !(takes_shared && draw(shifter, 2))))
				continue;
			shifter->is_moving[producer] = true;
			room--;
		}
	}
	return first;
}

/* A node with what feeds it, so that those values live no longer than they must. */
static void shift_cone(const struct shifter *shifter)
{
	size_t last = draw(shifter, shifter->count);
	size_t first =
		mark_cone(shifter, last, mutation_draw_scale(shifter->mutator, LONGEST_CHAIN),
			  draw(shifter, 2));

	if (draw(shifter, 3))
		shift(shifter, first, last);
	else
		gather(shifter, first, last + 1, false);
}

/* The users of one value, which then dies sooner. */
static void gather_users(const struct shifter *shifter)
{
	size_t place = draw(shifter, shifter->count), first = SIZE_MAX, last = 0;
	const struct node *node = &shifter->region->nodes.at[shifter->plan->order[place]];
	u16 value =
		node->operation.input_count
			? plan_input(shifter->region, shifter->plan, shifter->plan->order[place],
				     draw(shifter, node->operation.input_count))
			: node->outputs[0];
	bool at_start = draw(shifter, 2);

	for (size_t at = at_start ? place : 0; at < (at_start ? shifter->count : place + 1); at++) {
		u16 index = shifter->plan->order[at];

		for (size_t i = 0; i < shifter->region->nodes.at[index].operation.input_count;
		     i++) {
			if (plan_input(shifter->region, shifter->plan, index, i) != value)
				continue;
			shifter->is_moving[index] = true;
			first = MIN(first, at);
			last = at;
		}
	}
	if (first < last)
		gather(shifter, first, last + 1, at_start);
}

struct keyed {
	float key;
	u16 node;
};

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct keyed *)a)->key, ((const struct keyed *)b)->key);
}

/* Lets a start wait for, or keep clear of, each neighbour in turn. */
static void propagate(const struct shifter *shifter, u16 index, float *earliest, float *height)
{
	const struct node *node = &shifter->region->nodes.at[index];

	for (size_t i = 0; i < node->operation.input_count + node->predecessors.count; i++) {
		u16 before = i < node->operation.input_count
				     ? producer_of(shifter, index, i)
				     : node->predecessors.at[i - node->operation.input_count];

		if (before != NO_INDEX && earliest)
			earliest[index] =
				fmaxf(earliest[index],
				      earliest[before] +
					      (float)shifter->region->nodes.at[before].latency);
		else if (before != NO_INDEX)
			height[before] = fmaxf(
				height[before],
				height[index] + (float)shifter->region->nodes.at[before].latency);
	}
}

/*
 * Sorts a stretch by a blend of each node's earliest and latest start, on a machine that takes in
 * the present order `width` nodes a cycle.
 */
static void list_schedule(const struct shifter *shifter, size_t first, size_t length)
{
	float *earliest = xcalloc(2 * shifter->count, sizeof(float)),
	      *height = earliest + shifter->count;
	float lateness =
		(float)fmin(fmax(1.4 * random_fraction(shifter->mutator->random) - 0.2, 0), 1);
	float width = (float)(3 + mutation_draw_scale(shifter->mutator, 64));
	struct keyed *keys = xcalloc(length, sizeof(*keys));
	u16 *order = shifter->plan->order;

	for (size_t place = 0; place < shifter->count; place++) {
		height[order[place]] = -(earliest[order[place]] = (float)place / width);
		propagate(shifter, order[place], earliest, NULL);
	}
	for (size_t place = shifter->count; place--;)
		propagate(shifter, order[place], NULL, height);
	for (size_t i = 0; i < length; i++)
		keys[i] = (struct keyed){ (1 - lateness) * earliest[order[first + i]] -
						  lateness * height[order[first + i]] +
						  (float)i * 1e-3F,
					  order[first + i] };
	qsort(keys, length, sizeof(*keys), by_key);
	for (size_t i = 0; i < length; i++)
		order[first + i] = keys[i].node;
	free(earliest);
	free(keys);
}

static void schedule_stretch(const struct shifter *shifter)
{
	size_t length = 7 + mutation_draw_scale(shifter->mutator, shifter->count);

	length = MIN(length, shifter->count);
	list_schedule(shifter, draw(shifter, shifter->count - length + 1), length);
}

static struct shifter shifter_for(const struct mutator *mutator, struct candidate *candidate,
				  u32 region)
{
	const struct region *shape = &candidate->graph->regions.at[region];

	return (struct shifter){ mutator, shape, candidate_edit(candidate, region),
				 shape->nodes.count, xcalloc(shape->nodes.count, sizeof(bool)) };
}

void mutate_order(const struct mutator *mutator, struct candidate *candidate, u32 region)
{
	static void (*const moves[])(const struct shifter *shifter) = {
		shift_one,  shift_one, shift_one, shift_one,	shift_cone,	  shift_cone,
		shift_cone, shift_run, shift_run, gather_users, schedule_stretch,
	};
	struct shifter shifter = shifter_for(mutator, candidate, region);

	if (shifter.count > 1)
		moves[draw(&shifter, ARRAY_SIZE(moves))](&shifter);
	free(shifter.is_moving);
}

void mutate_to_list_schedule(const struct mutator *mutator, struct candidate *candidate, u32 region)
{
	struct shifter shifter = shifter_for(mutator, candidate, region);

	list_schedule(&shifter, 0, shifter.count);
	free(shifter.is_moving);
}

void mutate_towards(const struct mutator *mutator, struct candidate *candidate,
		    const struct candidate *other)
{
	u32 region = mutation_choose_region(mutator, candidate->graph);
	struct shifter shifter = shifter_for(mutator, candidate, region);
	const struct plan *model = other->plans[region];
	size_t length = draw(&shifter, shifter.count + 1),
	       next = draw(&shifter, shifter.count - length + 1);

	for (size_t place = next; place < next + length; place++)
		shifter.is_moving[shifter.plan->order[place]] = true;
	for (const u16 *index = model->order; index < model->order + shifter.count; index++) {
		if (!shifter.is_moving[*index])
			continue;
		shifter.plan->order[next++] = *index;
		shifter.plan->nodes[*index].form = model->nodes[*index].form;
		shifter.plan->nodes[*index].wishes = model->nodes[*index].wishes;
	}
	free(shifter.is_moving);
}

bool mutate_decision(struct candidate *candidate, u32 region, size_t place, size_t choice)
{
	struct shifter shifter = shifter_for(NULL, candidate, region);
	u16 *order = shifter.plan->order;
	size_t at = place;

	for (; at < shifter.count; at++) {
		if (at > place && !follows_moving(&shifter, order[at]) && !choice--)
			break;
		shifter.is_moving[order[at]] = true;
	}
	if (at < shifter.count)
		gather(&shifter, place, at + 1, false);
	free(shifter.is_moving);
	return at < shifter.count;
}
