// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/segment.h"

#include "target/semantics.h"
#include "target/stack.h"

/* The block that follows without a decision, or -1. */
static s64 sole_successor(const struct block *block)
{
	enum flow flow = block_last(block)->flow;

	return flow == FLOW_BRANCH || flow == FLOW_INDIRECT || !block->successors.count
		       ? -1
		       : (s64)block->successors.at[0];
}

static bool find_stop(const struct block *block, struct route *route)
{
	for (; route->end.index < block->insns.count; route->end.index++) {
		const struct insn *insn = &block->insns.at[route->end.index];

		if (insn->flow == FLOW_JUMP && block->successors.count)
			return false;
		route->stop = insn->flow == FLOW_BRANCH	    ? STOP_BRANCH
			      : insn->flow == FLOW_INDIRECT ? STOP_INDIRECT
			      : insn_ends_block(insn)	    ? STOP_EXIT
							    : STOP_EVENT;
		if (insn_ends_block(insn) || !semantics_can_execute(insn))
			return true;
	}
	return false;
}

bool *route_find_joins(const struct function *function)
{
	bool *is_join = xcalloc(function->blocks.count, sizeof(bool)),
	     *is_reached = xcalloc(function->blocks.count, sizeof(bool));

	is_reached[0] = true;
	vec_for_each(block, &function->blocks) {
		vec_for_each(next, &block->successors) {
			is_join[*next] |= is_reached[*next];
			is_reached[*next] = true;
		}
	}
	free(is_reached);
	return is_join;
}

struct route route_find(const struct function *function, const bool *is_join, struct position from,
			bool has_entered)
{
	struct route route = { .end = from };

	while (route.blocks <= function->blocks.count) {
		const struct block *block = &function->blocks.at[route.end.block];

		if (is_join && is_join[route.end.block] && (route.blocks || has_entered))
			break;
		if (find_stop(block, &route))
			return route;
		/* After a call that never returns, or in code that runs on into the next. */
		if (sole_successor(block) < 0) {
			route.stop = STOP_END;
			return route;
		}
		route.end = (struct position){ sole_successor(block) };
		route.blocks++;
	}
	route.stop = STOP_JOIN;
	return route;
}

void route_follow(struct agreement *agreement, struct machine *machine, const struct route *route,
		  u32 blocks)
{
	for (u32 entered = 0; entered < blocks && !world_has_failed(agreement->world); entered++) {
		const struct block *block = machine_block(machine);
		bool is_last = entered == route->blocks;

		while (machine->at.index <
			       (is_last ? route->end.index : block_body_length(block)) &&
		       !world_has_failed(agreement->world))
			agreement_step(agreement, machine);
		if (is_last)
			return;
		machine->at = (struct position){ sole_successor(block) };
	}
}
