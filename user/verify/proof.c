// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/proof.h"

#include "sched/flow.h"
#include "target/semantics.h"
#include "target/stack.h"
#include "verify/guided.h"
#include "verify/lemmas.h"
#include "verify/lockstep.h"
#include "verify/product.h"

/* Of the time, if the solver is to get the rest. */
#define CUT_POINTS_SHARE 0.3

enum {
	NAME_OF_STACK = 2,
	NAME_OF_OTHER_STACK
};

enum method {
	METHOD_LEVEL,
	METHOD_LEADING,
	METHOD_GUIDED,
};

struct prover {
	const struct proof_options *options;
	struct side sides[SIDES];
	struct stack_use stacks[SIDES];
	struct buffer *why;
	size_t told; /* of that, before the proof */
	struct waypoints waypoints;
};

/* What the source leaves is live in the other too. */
static struct function *prepare_other(const struct function *source, const struct function *other)
{
	struct function *copy = function_clone(other);

	vec_for_each(block, &copy->blocks)
		vec_for_each(own, &source->blocks)
			if (block_last(own)->flow == FLOW_RETURN &&
			    block_last(block)->flow == FLOW_RETURN)
				block->leaves |= own->leaves;
	copy->reserved |= source->reserved;
	flow_find_liveness(copy);
	return copy;
}

static struct side side_for(const struct function *function, const struct stack_use *stack)
{
	struct side side = { function, xcalloc(function->blocks.count, sizeof(regset *)),
			     .frame_pointer = stack->problem ? REG_NONE : stack->frame_pointer };

	for (size_t i = 0; i < function->blocks.count; i++)
		side.live[i] = flow_live_in_block(&function->blocks.at[i]);
	return side;
}

/*
 * With shared frames, the other is entered as much higher as its frame is deeper, so that what
 * callees and pointers reach is at one address in both.
 */
static void place_frames(const struct prover *prover, struct world *world)
{
	for (int side = 0; side < SIDES; side++) {
		struct side *own = &world->sides[side];
		bool is_shared = world->frames == FRAMES_SHARED;

		*own = prover->sides[side];
		own->stack = term_stable(
			&world->terms,
			is_shared || side == SOURCE ? NAME_OF_STACK : NAME_OF_OTHER_STACK, 64);
		own->shift = is_shared ? (prover->stacks[SOURCE].deepest ?: -STACK_WORD) -
						 (prover->stacks[side].deepest ?: -STACK_WORD)
				       : 0;
		own->private_low =
			is_shared ? prover->stacks[SOURCE].saves_end - own->shift : INT64_MIN;
		if (own->private_low > 0)
			world_fail(
				world,
				"the second's frame is too small for what the first keeps in its own");
	}
}

static bool attempt(const struct prover *prover, enum frame_model frames, enum method method,
		    bool is_telling)
{
	struct world world = { .options = prover->options, .frames = frames };
	struct agreement agreement;
	bool is_proved;

	world.names = (struct names){ &world.terms, prover->options->is_same_unit };
	place_frames(prover, &world);
	agreement_init(&agreement, &world);
	if (frames == FRAMES_FLAT)
		lockstep_prove(&agreement);
	else if (method == METHOD_GUIDED)
		guided_prove(&agreement, prover->waypoints);
	else
		product_prove(&agreement, method == METHOD_LEADING);
	is_proved = !world_has_failed(&world);
	if (is_telling || is_proved) {
		buffer_truncate(prover->why, prover->told);
		buffer_append(prover->why, world.failure.bytes, world.failure.size);
	}
	agreement_free(&agreement);
	world_free(&world);
	return is_proved;
}

static bool is_entered_by_calls_alone(const struct function *function)
{
	for (size_t i = 1; i < function->blocks.count; i++)
		if (function->blocks.at[i].is_entry)
			return false;
	return !function->frozen && !function->has_side_entries && !function->has_unknown_entries;
}

static bool has_own_loop(const struct function *function)
{
	for (u32 i = 0; i < function->blocks.count; i++)
		if (block_is_own_loop(function, i))
			return true;
	return false;
}

/*
 * An access that the machines do not see is only compared with its twin. So it must lie where both
 * frames are the same, and are compared.
 */
static bool hidden_accesses_are_shared(const struct function *function,
				       const struct stack_use *stack)
{
	vec_for_each(block, &function->blocks) {
		const struct stack_note *note = stack->notes[block - function->blocks.at];

		for (const struct insn *insn = block->insns.at; insn <= block_last(block);
		     insn++, note++)
			if (note->names_stack && semantics_hide_access(insn) &&
			    (insn_ends_block(insn)
				     ? note->position < 0 || note->top
				     : note->position + insn->access_size > stack->saves_end))
				return false;
	}
	return true;
}

static bool try_frames(const struct prover *prover, enum method method)
{
	const struct stack_use *stack = &prover->stacks[SOURCE];
	bool is_telling = method != METHOD_LEADING;

	return (!stack->is_shared && attempt(prover, FRAMES_PRIVATE, method, is_telling)) ||
	       (!stack->problem &&
		attempt(prover, FRAMES_SHARED, method, stack->is_shared && is_telling));
}

static bool try_all(const struct prover *prover)
{
	const struct function *source = prover->sides[SOURCE].function;

	if (attempt(prover, FRAMES_FLAT, METHOD_LEVEL, true))
		return true;
	if (!is_entered_by_calls_alone(source) || source->has_outward_table ||
	    !hidden_accesses_are_shared(source, &prover->stacks[SOURCE]))
		return false;
	if (!is_entered_by_calls_alone(prover->sides[OTHER].function)) {
		buffer_truncate(prover->why, prover->told);
		buffer_printf(prover->why, "not all ways into the second's blocks are known");
		return false;
	}
	return try_frames(prover, METHOD_LEVEL) ||
	       (has_own_loop(source) && try_frames(prover, METHOD_LEADING)) ||
	       (prover->waypoints.count && try_frames(prover, METHOD_GUIDED));
}

/* From the quickest to the slowest. */
static bool try_all_means(struct prover prover)
{
	struct proof_options asked = *prover.options, means = asked;
	bool is_proved;

	prover.options = &means;
	means.uses_solver &= !asked.finds_cut_points;
	means.finds_cut_points = false;
	if (try_all(&prover))
		return true;
	if (!asked.finds_cut_points)
		return false;
	means.finds_cut_points = true;
	if (asked.uses_solver && asked.deadline)
		means.deadline -= (1 - CUT_POINTS_SHARE) * (asked.deadline - seconds_now());
	means.lemmas = asked.lemmas ?: lemmas_create();
	is_proved = try_all(&prover);
	if (!asked.lemmas)
		lemmas_free(means.lemmas);
	means = asked;
	means.finds_cut_points = false;
	return is_proved || (asked.uses_solver && try_all(&prover));
}

bool proof_find(const struct function *source, const struct function *other,
		const struct proof_options *options, struct buffer *why)
{
	struct function *copy = prepare_other(source, other);
	const struct function *functions[SIDES] = { source, copy };
	struct prover prover = { options, .why = why, .told = why->size,
				 waypoints_load(other->object, other->name) };
	bool is_proved;

	for (int side = 0; side < SIDES; side++) {
		stack_use_find(functions[side], &prover.stacks[side]);
		prover.sides[side] = side_for(functions[side], &prover.stacks[side]);
	}
	is_proved = try_all_means(prover);
	for (int side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < functions[side]->blocks.count; i++)
			free(prover.sides[side].live[i]);
		free(prover.sides[side].live);
		stack_use_free(&prover.stacks[side]);
	}
	vec_free(&prover.waypoints);
	function_free(copy);
	return is_proved;
}
