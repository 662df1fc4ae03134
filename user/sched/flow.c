// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/flow.h"

void flow_find_liveness(struct function *function)
{
	vec_for_each(block, &function->blocks)
		block->live_in = 0;
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = function->blocks.count; i--;) {
			struct block *block = &function->blocks.at[i];
			regset live = block->leaves | function->reserved;

			vec_for_each(successor, &block->successors)
				live |= function->blocks.at[*successor].live_in;
			block->live_out = live;
			for (size_t j = block->insns.count; j--;)
				live = insn_live_before(&block->insns.at[j], live);
			changed |= live != block->live_in;
			block->live_in = live;
		}
	}
}

regset *flow_live_in_block(const struct block *block)
{
	regset *live = xcalloc(block->insns.count + 1, sizeof(*live));

	live[block->insns.count] = block->live_out;
	for (size_t i = block->insns.count; i--;)
		live[i] = insn_live_before(&block->insns.at[i], live[i + 1]);
	return live;
}

struct node {
	VEC(u32) predecessors;
	u32 entered, left; /* the times of a depth-first search, from 1 */
	u32 next_successor;
	u32 last_header; /* plus one: the loop that it was last counted in */
};

static void search_from(const struct function *function, struct node *nodes, u32 root, u32 *time)
{
	VEC(u32) path = { 0 };

	nodes[root].entered = ++*time;
	vec_push(&path, root);
	while (path.count) {
		u32 index = *vec_last(&path), next;
		const struct block *block = &function->blocks.at[index];

		if (nodes[index].next_successor == block->successors.count) {
			nodes[index].left = ++*time;
			path.count--;
			continue;
		}
		next = block->successors.at[nodes[index].next_successor++];
		vec_push(&nodes[next].predecessors, index);
		if (!nodes[next].entered) {
			nodes[next].entered = ++*time;
			vec_push(&path, next);
		}
	}
	vec_free(&path);
}

/* A header's loop is those of its descendants in the search that lead back to it. */
static void count_loop(struct function *function, struct node *nodes, u32 header)
{
	VEC(u32) pending = { 0 };

	vec_push(&pending, header);
	while (pending.count) {
		const struct node *node = &nodes[pending.at[--pending.count]];

		vec_for_each(index, &node->predecessors) {
			struct node *before = &nodes[*index];

			if (before->entered < nodes[header].entered ||
			    before->left > nodes[header].left || before->last_header == header + 1)
				continue;
			before->last_header = header + 1;
			function->blocks.at[*index].loop_depth++;
			vec_push(&pending, *index);
		}
	}
	vec_free(&pending);
}

void flow_find_loops(struct function *function)
{
	size_t count = function->blocks.count;
	struct node *nodes = xcalloc(count, sizeof(*nodes));
	u32 time = 0;

	for (u32 i = 0; i < count; i++) {
		function->blocks.at[i].loop_depth = 0;
		if (function->blocks.at[i].is_entry && !nodes[i].entered)
			search_from(function, nodes, i, &time);
	}
	for (u32 i = 0; i < count; i++)
		count_loop(function, nodes, i);
	for (u32 i = 0; i < count; i++)
		vec_free(&nodes[i].predecessors);
	free(nodes);
}

u32 flow_hottest_block(const struct function *function, const bool *eligible)
{
	u64 most_heat = 0;
	u32 hottest = 0;

	for (u32 i = 0; i < function->blocks.count; i++) {
		const struct block *block = &function->blocks.at[i];
		u64 heat = (u64)block->loop_depth << 32 | block->insns.count;

		if (heat > most_heat && (!eligible || eligible[i])) {
			most_heat = heat;
			hottest = i;
		}
	}
	return hottest;
}
