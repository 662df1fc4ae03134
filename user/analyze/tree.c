// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/tree.h"

struct path {
	const struct tree_source *source;
	struct tree_node *nodes; /* by depth */
	u32 *children;
	u32 depth;
	u64 last_id;
	int (*visit)(const struct tree_node *, void *);
	void *context;
};

static size_t shared_length(const struct run *run, u32 a, u32 b)
{
	const u16 *first = run_order(run, a), *second = run_order(run, b);
	size_t length = run_order_length(run), place = 0;

	while (place < length && first[place] == second[place])
		place++;
	return place;
}

static int by_order(const void *left, const void *right, void *context)
{
	const struct run *run = context;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	size_t place = shared_length(run, a, b);

	return place == run_order_length(run)
		       ? 0
		       : COMPARE(run_order(run, a)[place], run_order(run, b)[place]);
}

/* Finishes the deepest node, and adds it to its parent. */
static int ascend(struct path *path)
{
	struct tree_node *node = &path->nodes[path->depth];

	for (size_t i = 0; i < path->source->width; i++)
		node->values[i] /= path->children[path->depth];
	if (path->depth) {
		struct tree_node *parent = &path->nodes[--path->depth];

		for (size_t i = 0; i < path->source->width; i++)
			parent->values[i] += node->values[i];
		parent->schedules += node->schedules;
		path->children[path->depth]++;
	}
	return path->visit(node, path->context);
}

static void descend_to(struct path *path, u32 schedule)
{
	const struct profile *profile = path->source->profile;

	while (path->depth < profile->insns.count) {
		u32 insn = profile_insn_at(profile, schedule, path->depth);
		struct tree_node *node = &path->nodes[++path->depth];

		*node = (struct tree_node){ ++path->last_id, node[-1].id, path->depth, insn,
					    .values = node->values };
		memset(node->values, 0, path->source->width * sizeof(double));
		path->children[path->depth] = 0;
	}
	for (size_t i = 0; i < path->source->width; i++)
		path->nodes[path->depth].values[i] += path->source->columns[i][schedule];
	path->nodes[path->depth].schedules++;
	path->children[path->depth]++;
}

static int walk(struct path *path, const u32 *schedules, size_t count)
{
	const struct run *run = path->source->profile->run;
	int err = 0;

	for (size_t i = 0; i < count && !err; i++) {
		size_t shared =
			i + 1 < count ? shared_length(run, schedules[i], schedules[i + 1]) : 0;

		descend_to(path, schedules[i]);
		while (path->depth > shared && !err)
			err = ascend(path);
	}
	return err ?: ascend(path);
}

int tree_visit(const struct tree_source *source, int (*visit)(const struct tree_node *, void *),
	       void *context)
{
	const struct profile *profile = source->profile;
	size_t count = profile->ranking.by_cost.count, levels = profile->insns.count + 1;
	struct path path = { source, .visit = visit, .context = context };
	double *values;
	u32 *schedules;
	int err;

	if (!count)
		return 0;
	schedules = xmemdup(profile->ranking.by_cost.at, count * sizeof(u32));
	qsort_r(schedules, count, sizeof(u32), by_order, profile->run);
	values = xcalloc(levels * source->width, sizeof(double));
	path.nodes = xcalloc(levels, sizeof(*path.nodes));
	path.children = xcalloc(levels, sizeof(u32));
	for (size_t depth = 0; depth < levels; depth++)
		path.nodes[depth].values = values + depth * source->width;
	err = walk(&path, schedules, count);
	free(path.nodes);
	free(path.children);
	free(values);
	free(schedules);
	return err;
}

int tree_visit_profile(const struct profile *profile,
		       int (*visit)(const struct tree_node *, void *), void *context)
{
	double *costs = xcalloc(profile->run->schedules.count, sizeof(double));
	VEC(const double *) columns = { 0 };
	int err;

	vec_for_each(schedule, &profile->ranking.by_cost)
		costs[*schedule] = profile_cost(profile, *schedule);
	vec_push(&columns, costs);
	vec_for_each(counter, &profile->counters)
		vec_push(&columns, counter->means);
	err = tree_visit(&(struct tree_source){ profile, columns.count, columns.at }, visit,
			 context);
	vec_free(&columns);
	free(costs);
	return err;
}
