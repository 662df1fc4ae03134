// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/pipeline.h"

#include "sched/flow.h"
#include "target/target.h"

struct split {
	const struct block *loop;
	struct dag dag;
	regset *live;
	bool *is_early;
	struct block early, late; /* the stages; the early one ends in the branch */
};

static bool is_suitable(const struct function *function, u32 index)
{
	const struct block *loop = &function->blocks.at[index];
	struct insn branch = *block_last(loop);

	if (function->pinned || branch.flow != FLOW_BRANCH || insn_target_block(&branch) != index ||
	    (loop->live_out & ANY_FLAG) || !isa.invert_branch(&branch))
		return false;
	vec_for_each(insn, &loop->insns)
		if (insn->barrier || insn->rule_count)
			return false;
	vec_for_each(inbound, &function->inbound)
		if (!inbound->is_entry)
			return false;
	return true;
}

/*
 * An access that comes before `add $8, %rsi` can follow it instead, with 8 less in its
 * displacement. Without that, the loop counter would drag every store into the early stage.
 */
static bool follow_increment(struct insn *access, const struct insn *increment)
{
	const struct address *sum = &increment->address;
	s64 weight = 0;

	if (!increment->is_sum || increment->fixup_count || sum->base != increment->uses[0].reg ||
	    sum->index != REG_NONE || !insn_accesses_memory(access) || access->address.is_vague)
		return false;
	for (int i = 0; i < access->use_count; i++)
		if (access->uses[i].reg == sum->base && !(access->uses[i].role & USE_ADDRESS))
			return false;
	weight += access->address.base == sum->base;
	weight += access->address.index == sum->base ? access->address.scale : 0;
	return weight && llabs(sum->offset) < INT32_MAX / 16 &&
	       isa.displace(access, (s32)(-weight * sum->offset));
}

static bool is_increment_edge(const struct split *split, const struct edge *edge)
{
	struct insn trial = split->loop->insns.at[edge->from];

	return edge->kind == EDGE_ANTI &&
	       follow_increment(&trial, &split->loop->insns.at[edge->to]);
}

/*
 * The graph leaves out edges that others imply, and those others may be the ones given up here. So
 * any two accesses with a store among them, or ordered ones, count as dependent unless they are of
 * different objects or the graph has no path between them.
 */
static bool must_stay_before(const struct split *split, u32 first, u32 second, bool ordered_memory)
{
	const struct insn *a = &split->loop->insns.at[first], *b = &split->loop->insns.at[second];

	if (!insn_accesses_memory(a) || !insn_accesses_memory(b) ||
	    !dag_precedes(&split->dag, first, second))
		return false;
	return ordered_memory || ((a->stores || b->stores) && (a->reach & b->origins));
}

static bool may_carry_flags(const struct split *split, const struct edge *edge)
{
	const struct insn *reader = &split->loop->insns.at[edge->to];

	return split->loop->insns.at[edge->from].writes & ANY_FLAG &
	       (reader->reads | (reader->merges & split->live[edge->to + 1]));
}

static bool mark_early(struct split *split, u32 index)
{
	bool is_new = !split->is_early[index];

	split->is_early[index] = true;
	return is_new;
}

/* The early stage takes all that it depends on, and every live range of the flags as a whole. */
static void close_early_stage(struct split *split, bool ordered_memory)
{
	size_t branch = split->loop->insns.count - 1;

	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = split->dag.edges.count; i--;) {
			const struct edge *edge = &split->dag.edges.at[i];

			if (split->is_early[edge->to] && !is_increment_edge(split, edge) &&
			    !(edge->to == branch && edge->kind == EDGE_BARRIER))
				grew |= mark_early(split, edge->from);
			if (split->is_early[edge->from] && may_carry_flags(split, edge))
				grew |= mark_early(split, edge->to);
		}
		for (u32 second = 0; second < branch; second++)
			for (u32 first = 0; first < second && split->is_early[second]; first++)
				if (!split->is_early[first] &&
				    must_stay_before(split, first, second, ordered_memory))
					grew |= mark_early(split, first);
	}
}

/* Returns false if a late instruction cannot follow an early one that overwrites its input. */
static bool form_stages(struct split *split)
{
	const struct insn *insns = split->loop->insns.at;

	for (size_t i = 0; i < split->loop->insns.count; i++) {
		struct insn insn = insns[i];

		for (size_t later = i + 1; later < split->loop->insns.count && !split->is_early[i];
		     later++)
			if (split->is_early[later] &&
			    (insns[later].writes & insn.reads & ANY_REGISTER) &&
			    !follow_increment(&insn, &insns[later]))
				return false;
		vec_push(split->is_early[i] ? &split->early.insns : &split->late.insns, insn);
	}
	return split->late.insns.count > 0;
}

/* Whatever led to the loop now leads to the first block, which has its old index. */
static void make_room(struct function *function, u32 index)
{
	struct block *blocks;

	vec_for_each(block, &function->blocks) {
		vec_for_each(successor, &block->successors)
			*successor += *successor > index ? 2 : 0;
		if (insn_target_block(block_last(block)) > index)
			vec_last(&block->insns)->fixups[0].target += 2;
	}
	vec_reserve(&function->blocks, function->blocks.count + 2);
	blocks = function->blocks.at;
	memmove(blocks + index + 3, blocks + index + 1,
		(function->blocks.count - index - 1) * sizeof(*blocks));
	function->blocks.count += 2;
}

static void rebuild(struct function *function, u32 index, struct split *split)
{
	struct block *first, *loop, *rest;

	make_room(function, index);
	first = &function->blocks.at[index];
	loop = first + 1;
	rest = first + 2;
	*loop = *first;
	*first = (struct block){ .origin = loop->origin,
				 .alignment = 1,
				 .is_entry = loop->is_entry,
				 .loop_depth = loop->loop_depth - 1 };
	*rest = (struct block){ .origin = loop->origin + 1,
				.alignment = 1,
				.loop_depth = first->loop_depth };
	loop->is_entry = false;
	loop->insns.count = loop->successors.count = 0;

	vec_for_each(insn, &split->late.insns)
		vec_push(&loop->insns, *insn);
	vec_for_each(insn, &split->early.insns)
		vec_push(&loop->insns, *insn);
	SWAP(first->insns, split->early.insns);
	SWAP(rest->insns, split->late.insns);
	isa.invert_branch(vec_last(&first->insns));
	vec_last(&first->insns)->fixups[0].target = index + 2;
	vec_last(&loop->insns)->fixups[0].target = index + 1;
	for (u32 next = index + 1; next <= index + 2; next++) {
		vec_push(&first->successors, next);
		vec_push(&loop->successors, next);
	}
	vec_push(&rest->successors, index + 3);
	flow_find_liveness(function);
}

bool pipeline_loop(struct function *function, u32 index, u32 cut, struct dag_rules rules)
{
	struct split split = { &function->blocks.at[index] };
	size_t count = split.loop->insns.count;
	bool is_split;

	if (!is_suitable(function, index))
		return false;
	rules.ignore_flags = true;
	dag_build(split.loop, rules, NULL, &split.dag);
	split.live = flow_live_in_block(split.loop);
	split.is_early = xcalloc(count, sizeof(bool));
	for (size_t i = 0; i < count; i++)
		split.is_early[i] = i < cut || i == count - 1;
	close_early_stage(&split, rules.strict_memory);
	is_split = form_stages(&split);
	if (is_split)
		rebuild(function, index, &split);
	block_free(&split.early);
	block_free(&split.late);
	dag_free(&split.dag);
	free(split.live);
	free(split.is_early);
	return is_split;
}
