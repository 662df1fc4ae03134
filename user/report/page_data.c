// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/page_data.h"

#include <math.h>
#include <openssl/evp.h>

#include "analyze/analysis.h"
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

static size_t step_bytes(const struct profile *profile)
{
	return profile->steps.count > UINT8_MAX ? sizeof(u16) : sizeof(u8);
}

static size_t affordable_points(const struct profile *profile, size_t budget)
{
	const struct schedule_list *list = &profile->run->schedules;
	size_t packed = sizeof(float) + sizeof(u8) + (1 + profile->counters.count) * sizeof(u16) +
			profile->steps.count * step_bytes(profile);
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
		for (size_t place = 0; place < profile->steps.count; place++)
			buffer_append(&orders, run_order(profile->run, schedules[i]) + place,
				      step_bytes(profile));
	packed = pack_bytes(step_bytes(profile) == 1 ? "u8" : "u16", orders.bytes, orders.size);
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
struct crown {
	size_t *level_sizes;
	u32 depth;
	size_t width;
	struct column depths, steps, schedules, *values;
};

static int count_node(const struct tree_node *node, void *context)
{
	struct crown *crown = context;

	crown->level_sizes[node->depth]++;
	return 0;
}

static int keep_node(const struct tree_node *node, void *context)
{
	struct crown *crown = context;

	if (node->depth > crown->depth)
		return 0;
	vec_push(&crown->depths.values, node->depth);
	vec_push(&crown->steps.values, node->step);
	vec_push(&crown->schedules.values, node->schedules);
	for (size_t i = 0; i < crown->width; i++)
		vec_push(&crown->values[i].values, node->values[i]);
	return 0;
}

static json_t *describe_tree(const struct profile *profile, size_t budget)
{
	struct crown crown = { xcalloc(profile->steps.count + 1, sizeof(size_t)),
			       .width = 1 + profile->counters.count };
	double each = BASE64_GROWTH * (double)(3 * sizeof(float) + crown.width * sizeof(u16));
	size_t nodes_left = (size_t)((double)budget / each);
	json_t *values = json_array();

	crown.values = xcalloc(crown.width, sizeof(*crown.values));
	tree_visit_profile(profile, count_node, &crown);
	while (crown.depth < profile->steps.count &&
	       crown.level_sizes[crown.depth + 1] <= nodes_left)
		nodes_left -= crown.level_sizes[++crown.depth];
	tree_visit_profile(profile, keep_node, &crown);
	for (size_t i = 0; i < crown.width; i++)
		json_array_append_new(values, pack_roughly(&crown.values[i]));
	free(crown.values);
	free(crown.level_sizes);
	return json_pack("{sisosososo}", "deepest", crown.depth, "depth",
			 pack_exactly(&crown.depths), "step", pack_exactly(&crown.steps),
			 "schedules", pack_exactly(&crown.schedules), "values", values);
}

static int add_run(const struct profile *profile, size_t sharers, json_t *runs)
{
	const struct run *run = profile->run;
	json_t *analysis;
	int err = analysis_of(profile, DEFAULT_CLUSTERS, &analysis);
	char *count = terminal_count(analysis);

	json_array_append_new(
		runs, json_pack("{sososO?sO?sososo}", "folder", json_text(run->folder), "count",
				json_text(count), "header", run_record(run, "header"), "space",
				run_record(run, "space"), "analysis", analysis, "points",
				describe_points(profile, POINT_BYTES / sharers), "tree",
				describe_tree(profile, TREE_BYTES / sharers)));
	free(count);
	return err;
}

static json_t *describe_comparison(const struct comparison *comparison, size_t all_runs)
{
	size_t count = MIN(comparison->matched, COMPARISON_BYTES / all_runs / sizeof(float));
	json_t *described = comparison_to_json(comparison), *costs = json_array();
	json_t *front = json_object_get(described, "pareto");

	for (size_t run = 0; run < comparison->runs.count; run++) {
		struct column column = { 0 };

		for (size_t i = 0; i < count; i++)
			vec_push(&column.values,
				 comparison_cost(comparison, thinned(i, count, comparison->matched),
						 run));
		json_array_append_new(costs, pack_exactly(&column));
	}
	json_object_set_new(described, "costs", costs);
	json_object_set_new(described, "front", json_integer((json_int_t)json_array_size(front)));
	while (json_array_size(front) > FRONT_SHOWN)
		json_array_remove(front, json_array_size(front) - 1);
	return described;
}

/* Each run joins the first comparison with which it has schedules in common. */
static json_t *list_comparisons(const struct profile *profiles, size_t count)
{
	struct comparison *comparisons = xcalloc(count, sizeof(*comparisons));
	json_t *list = json_array();

	for (size_t run = 0; run < count && count > 1; run++)
		for (size_t i = 0; i <= run && !comparison_add(&comparisons[i], &profiles[run]);)
			i++;
	for (size_t i = 0; i < count; i++) {
		if (comparisons[i].runs.count > 1)
			json_array_append_new(list, describe_comparison(&comparisons[i], count));
		comparison_free(&comparisons[i]);
	}
	free(comparisons);
	return list;
}

int page_data_of(const struct profile *profiles, size_t count, json_t **data)
{
	json_t *runs = json_array();
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = add_run(&profiles[i], count, runs);
	*data = json_pack("{soso}", "runs", runs, "comparisons", list_comparisons(profiles, count));
	return err;
}
