// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/page_data.h"

#include <math.h>
#include <openssl/evp.h>

#include "analyze/analysis.h"
#include "analyze/comparison.h"
#include "analyze/explanation.h"
#include "analyze/tree.h"
#include "report/terminal.h"

/* Shared among the runs. With all else, they keep a page under 10 MB. */
#define POINT_BYTES 7500000
#define TREE_BYTES 700000
#define COMPARISON_BYTES 300000
#define BASE64_GROWTH (4.0 / 3)
#define FRONT_SHOWN 50

struct column {
	VEC(double) values;
};

static json_t *pack_bytes(const char *type, const void *bytes, size_t size)
{
	u8 *text = xcalloc(size / 3 + 2, 4);
	json_t *column;

	EVP_EncodeBlock(text, bytes, (int)size);
	column = json_pack("{ssss}", "type", type, "bytes", text);
	free(text);
	return column;
}

/* These two empty the column. */
static json_t *pack_exactly(struct column *column)
{
	VEC(float) floats = { 0 };
	json_t *packed;

	vec_for_each(value, &column->values)
		vec_push(&floats, (float)*value);
	packed = pack_bytes("f32", floats.at, floats.count * sizeof(float));
	vec_free(&floats);
	vec_free(&column->values);
	return packed;
}

static json_t *pack_roughly(struct column *column)
{
	double low = INFINITY, high = -INFINITY, step;
	VEC(u16) levels = { 0 };
	json_t *packed;

	vec_for_each(value, &column->values) {
		low = fmin(low, *value);
		high = fmax(high, *value);
	}
	step = (high - low) / UINT16_MAX;
	vec_for_each(value, &column->values)
		vec_push(&levels, step > 0 ? (u16)lround((*value - low) / step) : 0);
	packed = pack_bytes("u16", levels.at, levels.count * sizeof(u16));
	json_object_update_new(
		packed, json_pack("{soso}", "low", json_figure(low), "step", json_figure(step)));
	vec_free(&levels);
	vec_free(&column->values);
	return packed;
}

/* Of `kept` places evenly among `count`, with the first and the last. */
static size_t thinned(size_t index, size_t kept, size_t count)
{
	return kept < 2 ? 0 : index * (count - 1) / (kept - 1);
}

static size_t index_bytes(const struct profile *profile)
{
	return profile->insns.count > UINT8_MAX ? sizeof(u16) : sizeof(u8);
}

static size_t affordable_points(const struct profile *profile, size_t budget)
{
	const struct schedule_list *list = &profile->run->schedules;
	size_t packed = sizeof(float) + sizeof(u8) + (1 + profile->counters.count) * sizeof(u16) +
			profile->insns.count * index_bytes(profile);
	double each = BASE64_GROWTH * (double)packed +
		      (double)list->ranks.size / (double)MAX(list->count, 1);

	return MIN(profile->ranking.by_cost.count, MAX((size_t)((double)budget / each), 2));
}

static json_t *pack_counters(const struct profile *profile, const u32 *schedules, size_t count)
{
	json_t *list = json_array();

	vec_for_each(counter, &profile->counters) {
		struct column column = { 0 };

		for (size_t i = 0; i < count; i++)
			vec_push(&column.values, counter->means[schedules[i]]);
		json_array_append_new(list, pack_roughly(&column));
	}
	return list;
}

static json_t *pack_orders(const struct profile *profile, const u32 *schedules, size_t count)
{
	struct buffer orders = { 0 };
	json_t *packed;

	for (size_t i = 0; i < count; i++)
		for (size_t place = 0; place < profile->insns.count; place++)
			buffer_append(&orders, run_order(profile->run, schedules[i]) + place,
				      index_bytes(profile));
	packed = pack_bytes(index_bytes(profile) == 1 ? "u8" : "u16", orders.bytes, orders.size);
	buffer_free(&orders);
	return packed;
}

/* The schedules, fastest first. One without undisturbed samples has no modes. */
static json_t *describe_points(const struct profile *profile, size_t budget)
{
	const struct ranking *ranking = &profile->ranking;
	size_t count = affordable_points(profile, budget);
	u32 *schedules = xcalloc(count, sizeof(u32));
	struct column costs = { 0 }, deviations = { 0 };
	struct buffer ranks = { 0 }, modes = { 0 };
	json_t *points;

	for (size_t i = 0; i < count; i++) {
		u32 schedule = ranking->by_cost.at[thinned(i, count, ranking->by_cost.count)];
		const struct estimate *own = &ranking->schedules[schedule];

		schedules[i] = schedule;
		vec_push(&costs.values, own->cost);
		vec_push(&deviations.values, own->deviation);
		*buffer_extend(&modes, 1) = own->undisturbed ? profile->modes[schedule] : 0;
		buffer_printf(&ranks, "%s%s", i ? " " : "", run_rank(profile->run, schedule));
	}
	points = json_pack("{sosososososo}", "ranks", json_text(buffer_text(&ranks)), "cost",
			   pack_exactly(&costs), "deviation", pack_roughly(&deviations), "modes",
			   pack_bytes("u8", modes.bytes, modes.size), "counters",
			   pack_counters(profile, schedules, count), "orders",
			   pack_orders(profile, schedules, count));
	buffer_free(&ranks);
	buffer_free(&modes);
	free(schedules);
	return points;
}

/* The tree's upper levels, in the order of visiting, which is from left to right in each. */
struct tree_top {
	size_t *level_sizes;
	u32 depth;
	size_t width;
	struct column depths, insns, schedules, *values;
};

static int count_node(const struct tree_node *node, void *context)
{
	struct tree_top *top = context;

	top->level_sizes[node->depth]++;
	return 0;
}

static int keep_node(const struct tree_node *node, void *context)
{
	struct tree_top *top = context;

	if (node->depth > top->depth)
		return 0;
	vec_push(&top->depths.values, node->depth);
	vec_push(&top->insns.values, node->insn);
	vec_push(&top->schedules.values, node->schedules);
	for (size_t i = 0; i < top->width; i++)
		vec_push(&top->values[i].values, node->values[i]);
	return 0;
}

static json_t *describe_tree(const struct profile *profile, size_t budget)
{
	struct tree_top top = { xcalloc(profile->insns.count + 1, sizeof(size_t)),
				.width = 1 + profile->counters.count };
	double each = BASE64_GROWTH * (double)(3 * sizeof(float) + top.width * sizeof(u16));
	size_t nodes_left = (size_t)((double)budget / each);
	json_t *values = json_array();

	top.values = xcalloc(top.width, sizeof(*top.values));
	tree_visit_profile(profile, count_node, &top);
	while (top.depth < profile->insns.count && top.level_sizes[top.depth + 1] <= nodes_left)
		nodes_left -= top.level_sizes[++top.depth];
	tree_visit_profile(profile, keep_node, &top);
	for (size_t i = 0; i < top.width; i++)
		json_array_append_new(values, pack_roughly(&top.values[i]));
	free(top.values);
	free(top.level_sizes);
	return json_pack("{sisosososo}", "deepest", top.depth, "depth", pack_exactly(&top.depths),
			 "step", pack_exactly(&top.insns), "schedules",
			 pack_exactly(&top.schedules), "values", values);
}

static int add_run(const struct profile *profile, size_t sharers, json_t *runs)
{
	const struct run *run = profile->run;
	char *count = terminal_count(run->space.schedules, run->space.exact);
	struct explanation explanation = explanation_of(run, run->folder);
	struct analysis analysis;
	int err = analysis_of(profile, DEFAULT_CLUSTERS, &analysis);

	json_array_append_new(runs,
			      json_pack("{sososososososo}", "folder", json_text(run->folder),
					"count", json_text(count), "header",
					schema_encode(header_record_schema(), &run->header),
					"space", schema_encode(space_record_schema(), &run->space),
					"analysis", schema_encode(analysis_schema(), &analysis),
					"points", describe_points(profile, POINT_BYTES / sharers),
					"tree", describe_tree(profile, TREE_BYTES / sharers)));
	json_object_set_new(json_array_get(runs, json_array_size(runs) - 1), "explanation",
			    schema_encode(explanation_schema(), &explanation));
	schema_free(explanation_schema(), &explanation);
	analysis_free(&analysis);
	free(count);
	return err;
}

/* By run, of the matched schedules. */
static json_t *pack_matched_costs(const struct matching *matching, size_t budget)
{
	size_t count = MIN(matching->matched, budget / sizeof(float));
	json_t *costs = json_array();

	for (size_t run = 0; run < matching->runs.count; run++) {
		struct column column = { 0 };

		for (size_t i = 0; i < count; i++)
			vec_push(
				&column.values,
				matching_cost(matching, thinned(i, count, matching->matched), run));
		json_array_append_new(costs, pack_exactly(&column));
	}
	return costs;
}

static json_t *describe_comparison(const struct matching *matching, size_t all_runs)
{
	struct comparison comparison = comparison_of(matching), shown = comparison;
	json_t *described;

	shown.pareto.count = MIN(shown.pareto.count, FRONT_SHOWN);
	described = schema_encode(comparison_schema(), &shown);
	json_object_set_new(described, "costs",
			    pack_matched_costs(matching, COMPARISON_BYTES / all_runs));
	json_object_set_new(described, "front", json_integer((json_int_t)comparison.pareto.count));
	comparison_free(&comparison);
	return described;
}

/* Each run joins the first group that it can be compared with. */
static json_t *list_comparisons(const struct profiles *profiles)
{
	struct matching *groups = xcalloc(profiles->count, sizeof(*groups));
	json_t *list = json_array();

	for (size_t run = 0; run < profiles->count && profiles->count > 1; run++)
		for (size_t i = 0; i <= run && !matching_add(&groups[i], &profiles->at[run]);)
			i++;
	for (size_t i = 0; i < profiles->count; i++) {
		if (groups[i].runs.count > 1)
			json_array_append_new(list,
					      describe_comparison(&groups[i], profiles->count));
		matching_free(&groups[i]);
	}
	free(groups);
	return list;
}

int page_data_of(const struct profiles *profiles, json_t **data)
{
	json_t *runs = json_array();
	int err = 0;

	vec_for_each(profile, profiles)
		err = err ?: add_run(profile, profiles->count, runs);
	*data = json_pack("{soso}", "runs", runs, "comparisons", list_comparisons(profiles));
	return err;
}
