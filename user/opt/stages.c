// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/stages.h"

#include "base/bitset.h"
#include "target/semantics.h"

struct stager {
	const struct draft *draft;
	const struct counted_loop *loop;
	const struct region *region;
	struct stages *stages;
	bool is_simple; /* the loop is one region */
};

static bool is_at_hand(const struct stager *stager, u16 value)
{
	u16 node = stager->region->values.at[value].node;

	return stager->loop->kin[value].of ||
	       (node == NO_INDEX ? counted_loop_invariant(stager->loop, value) != NOWHERE
				 : stager->stages->is_local[node]);
}

/* The checker knows early values by those of the source's block, and a duplicate is from another.
 */
static bool can_be_early(const struct stager *stager, const struct node *node)
{
	const struct operation *operation = &node->operation;

	if (operation->stores || operation->may_fault || node->is_kept || node->is_duplicate)
		return false;
	return !operation->loads ||
	       ((stager->is_simple ? !semantics_hide_access(operation->source)
				   : node_may_load_early(stager->region, node)) &&
		draft_loop_spares(stager->draft, stager->loop->members, node));
}

static bool has_fixed_inputs(const struct stager *stager, const struct node *node)
{
	for (size_t i = 0; i < node->operation.input_count; i++) {
		u16 producer = stager->region->values.at[node->inputs[i]].node;

		if (producer == NO_INDEX ? !!stager->loop->kin[node->inputs[i]].of
					 : stager->region->nodes.at[producer].operation.input_count)
			return false;
	}
	return true;
}

static void find_local(const struct stager *stager)
{
	vec_for_each(node, &stager->region->nodes) {
		const struct operation *operation = &node->operation;
		bool is_cheap = operation->loads
					? has_fixed_inputs(stager, node)
					: node->latency <= 1 || operation->algebra == ALGEBRA_SUM;
		bool is_local = is_cheap && can_be_early(stager, node) && !node_uses_flags(node) &&
				!operation->is_synthesised && operation->output_count;

		for (size_t i = 0; i < operation->input_count; i++)
			is_local &= is_at_hand(stager, node->inputs[i]);
		stager->stages->is_local[node - stager->region->nodes.at] = is_local;
	}
}

static bool lower(u8 *lead, u8 most)
{
	bool is_higher = *lead > most;

	*lead = MIN(*lead, most);
	return is_higher;
}

static bool level(u8 *a, u8 *b)
{
	return lower(a, *b) || lower(b, *a);
}

/* None leads its inputs. A flag range stays together, as do the steps of a rewrite. */
static bool lower_once(const struct stager *stager)
{
	const struct region *region = stager->region;
	u8 *leads = stager->stages->leads;
	bool has_changed = false;

	for (size_t i = 0; i < region->nodes.count; i++) {
		const struct node *node = &region->nodes.at[i];
		const struct flag_range *range =
			node->range == NO_INDEX ? NULL : &region->ranges.at[node->range];

		for (size_t j = 0; j < node->operation.input_count; j++)
			if (!is_at_hand(stager, node->inputs[j]))
				has_changed |=
					lower(&leads[i], stages_lead_of(stager->stages, region,
									node->inputs[j]));
		if (range && range->is_open_at_end)
			has_changed |= lower(&leads[i], 0);
		if (range)
			has_changed |= level(&leads[i], &leads[*range->members.at]);
		if (i && node->operation.is_synthesised && node[-1].operation.is_synthesised)
			has_changed |= level(&leads[i], &leads[i - 1]);
	}
	return has_changed;
}

static void settle(const struct stager *stager)
{
	while (lower_once(stager))
		continue;
}

static void spread_by_latency(const struct stager *stager, u32 laps)
{
	const struct region *region = stager->region;
	u32 *starts = xcalloc(region->nodes.count, sizeof(u32)), end = 1;
	u8 *leads = stager->stages->leads;

	for (size_t i = 0; i < region->nodes.count; i++) {
		const struct node *node = &region->nodes.at[i];

		for (size_t j = 0; j < node->operation.input_count && leads[i]; j++) {
			u16 producer = region->values.at[node->inputs[j]].node;

			if (producer != NO_INDEX && leads[producer])
				starts[i] =
					MAX(starts[i],
					    starts[producer] + region->nodes.at[producer].latency);
		}
		end = MAX(end, starts[i] + (leads[i] ? MAX(node->latency, 1) : 0));
	}
	for (size_t i = 0; i < region->nodes.count; i++)
		lower(&leads[i], laps - (laps + 1) * starts[i] / end);
	free(starts);
}

static void find_last_needs(const struct stager *stager)
{
	const struct region *region = stager->region;
	const struct stages *stages = stager->stages;

	memset(stages->last_needs, MOST_LEAD, region->values.count);
	vec_for_each(exit, &region->exits)
		stages->last_needs[exit->value] = 0;
	vec_for_each(node, &region->nodes)
		for (size_t i = 0; i < node->operation.input_count; i++)
			lower(&stages->last_needs[node->inputs[i]],
			      stages->leads[node - region->nodes.at]);
}

/* A select stands for branches of the source, which the checker does not follow ahead. */
static bool is_straight(const struct course *course)
{
	for (u32 i = 0; i < course->count; i++)
		if (course->visits[i].laps != 1)
			return false;
	return course->count;
}

bool stages_choose(const struct draft *draft, const struct counted_loop *loop, u32 laps,
		   struct stages *stages)
{
	const struct region *region = loop->region;
	struct stager stager = { draft, loop, region, stages,
				 bitset_count(loop->members, bitset_words(draft->pieces.count)) ==
					 1 };
	bool has_early_load = false;
	u32 used = 1;

	*stages = (struct stages){ xcalloc(region->nodes.count, 1),
				   xcalloc(region->nodes.count, sizeof(bool)),
				   xcalloc(region->values.count, 1) };
	if (!is_straight(&region->course) || (laps > 1 && !stager.is_simple))
		return false;
	find_local(&stager);
	for (size_t i = 0; i < region->nodes.count; i++)
		if (!stages->is_local[i] && can_be_early(&stager, &region->nodes.at[i]) &&
		    !counted_loop_only_counts(loop, &region->nodes.at[i]))
			stages->leads[i] = laps;
	settle(&stager);
	if (stager.is_simple) {
		spread_by_latency(&stager, laps);
		settle(&stager);
	}
	find_last_needs(&stager);
	for (size_t i = 0; i < region->nodes.count; i++) {
		has_early_load |= stages->leads[i] && region->nodes.at[i].operation.loads;
		used |= BIT(stages->leads[i]);
	}
	return has_early_load && used == BIT(laps + 1) - 1;
}

void stages_free(struct stages *stages)
{
	free(stages->leads);
	free(stages->is_local);
	free(stages->last_needs);
}
