// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/leg.h"

#include "target/semantics.h"
#include "verify/segment.h"

#define MOST_BRANCHES 4096 /* that the source takes along one path */
#define MOST_FORKS 12
#define MOST_REPLAYS 32
#define MOST_AHEAD 8
#define UNSURE_ITERATION "the second begins an iteration that the first may not"
/* One is enough to fail, but the paths that go well may still mend the invariant. */
#define MOST_FAILURES 16

/* A part of the other's path that lies in one block. */
struct stage {
	struct position from;
	struct route route;
	bool takes; /* its branch */
};

struct leg {
	struct guide *guide;
	struct world *world;
	const struct machine *start;
	struct arrivals *arrivals;
	struct buffer *failure;
	bool *all_blocks;

	VEC(struct stage) path;
	bool *is_goal; /* by block of the source, which stops at one after `laps` rounds */
	u32 laps, ahead;
	size_t inherited; /* assumptions */
	u32 forks, failures;
	bool may_ask; /* the solver, which is slow to say that a premise shows nothing */
};

struct replay {
	struct arrival arrival;
	struct buffer objection;
	enum stop stop; /* the source's */
	term open;	/* the condition that it stopped at, or none */
	bool is_impossible;
};

static const struct function *function_of(const struct guide *guide, int side)
{
	return guide->agreement->world->sides[side].function;
}

void guide_init(struct guide *guide, struct agreement *agreement, struct waypoints waypoints)
{
	*guide = (struct guide){ agreement,
				 waypoints,
				 route_find_joins(agreement->world->sides[OTHER].function),
				 { agreement } };
	vec_for_each(waypoint, &waypoints)
		guide->runs_ahead |= waypoint->ahead > 0;
}

void guide_free(struct guide *guide)
{
	implications_free(&guide->implications);
	free(guide->is_join);
}

const struct waypoint *guide_find(const struct guide *guide, struct position at)
{
	vec_for_each(waypoint, &guide->waypoints)
		if (!at.index && guide->is_join[at.block] &&
		    waypoint->offset == function_of(guide, OTHER)->blocks.at[at.block].origin)
			return waypoint;
	return NULL;
}

/* Returns false if the branch leads out of the function, or past its end. */
static bool take_branch(const struct function *function, struct position *at, bool takes)
{
	s64 next = takes ? insn_target_block(block_last(&function->blocks.at[at->block]))
			 : (s64)at->block + 1;

	*at = (struct position){ next };
	return next >= 0 && next < (s64)function->blocks.count;
}

static term condition_of(struct machine *machine)
{
	return semantics_condition(&machine->cpu, block_last(machine_block(machine)));
}

static void assume(struct world *world, term condition, bool holds, bool is_premise)
{
	*vec_add(&world->assumptions) = (struct assumption){ condition, holds, is_premise };
}

/* 1 if it holds, 0 if it fails, and -1 if both may be. */
static int settle(struct leg *leg, term condition)
{
	struct terms *terms = &leg->world->terms;
	int holds;

	if (term_is_constant(terms, condition))
		return (int)term_node(terms, condition)->constant;
	holds = leg->may_ask ? implications_settle(&leg->guide->implications, condition) : -1;
	if (holds >= 0)
		assume(leg->world, condition, holds, false);
	return holds;
}

/*
 * Each lap goes as far as a branch, which must lead back. With a leg that has to be certain, and a
 * condition that is still open is returned.
 */
static term run_ahead(struct guide *guide, struct leg *leg, const struct machine *source, u32 laps,
		      struct trace *trace)
{
	const struct function *function = function_of(guide, SOURCE);
	struct route route = route_find(function, NULL, source->at, false);
	struct world *world = source->world;
	u32 faults_owed = world->faults_owed;
	struct machine scout;
	term open = 0;

	if (laps > (route.stop == STOP_BRANCH ? MOST_AHEAD : 1))
		world_fail(world, UNSURE_ITERATION);
	machine_copy(&scout, source);
	scout.trace = trace;
	for (u32 lap = 1; lap <= laps && !open && !world_has_failed(world); lap++) {
		int takes;

		scout.at = source->at;
		route_follow(guide->agreement, &scout, &route, route.blocks + 1);
		if (lap == laps || !leg || world_has_failed(world))
			continue;
		open = condition_of(&scout);
		takes = open ? settle(leg, open) : -1;
		if (!open || (takes >= 0 && (!take_branch(function, &scout.at, takes) ||
					     scout.at.block != source->at.block)))
			world_fail(world, UNSURE_ITERATION);
		open *= takes < 0;
	}
	world->faults_owed = faults_owed;
	machine_free(&scout);
	return open;
}

void guide_look_ahead(struct guide *guide, const struct machine *source, u32 laps,
		      struct trace *trace)
{
	struct world *world = source->world;

	world_forget_accesses(world);
	do {
		world->has_new_fact = false;
		trace->count = 0;
		run_ahead(guide, NULL, source, laps, trace);
	} while (world->has_new_fact && !world_has_failed(world));
}

static void run_source(struct leg *leg, struct replay *replay)
{
	const struct function *function = function_of(leg->guide, SOURCE);
	struct machine *source = &replay->arrival.machines[SOURCE];
	bool has_entered = !source->at.index;
	u32 laps = leg->laps;

	replay->open = 0;
	for (u32 i = 0; i < MOST_BRANCHES && !world_has_failed(leg->world); i++) {
		struct route route = route_find(function, leg->is_goal, source->at, has_entered);
		term condition;
		int takes;

		route_follow(leg->guide->agreement, source, &route, route.blocks + 1);
		replay->stop = route.stop;
		replay->arrival.is_idle = !i && route.stop == STOP_JOIN && !route.blocks;
		has_entered = route.stop == STOP_BRANCH;
		if (route.stop == STOP_JOIN && laps--)
			continue;
		if (route.stop == STOP_JOIN && leg->ahead)
			replay->open = run_ahead(leg->guide, leg, source, leg->ahead,
						 &replay->arrival.ahead);
		else if (route.stop == STOP_JOIN && leg->guide->runs_ahead)
			run_ahead(leg->guide, leg, source, 1, NULL);
		condition = route.stop == STOP_BRANCH ? condition_of(source) : 0;
		if (!condition)
			return;
		takes = settle(leg, condition);
		if (takes < 0) {
			replay->open = condition;
			return;
		}
		if (!take_branch(function, &source->at, takes))
			break;
	}
	world_fail(leg->world, "the first does not come to where the second is");
}

static bool passes(const struct leg *leg, const struct stage *stage,
		   const struct waypoint *waypoint)
{
	const struct block *block = &function_of(leg->guide, OTHER)->blocks.at[stage->from.block];

	return stage->from.index < block->insns.count &&
	       (stage->route.stop != STOP_JOIN || stage->route.blocks) &&
	       waypoint->offset >= block->insns.at[stage->from.index].origin &&
	       waypoint->offset <= block_last(block)->origin;
}

static bool has_new_test(const struct leg *leg, const struct stage *stage)
{
	vec_for_each(waypoint, &leg->guide->waypoints)
		if (waypoint->has_new_test && passes(leg, stage, waypoint))
			return true;
	return false;
}

static void run_other(struct leg *leg, struct replay *replay)
{
	struct machine *other = &replay->arrival.machines[OTHER];
	struct terms *terms = &leg->world->terms;

	other->objection = &replay->objection;
	vec_for_each(stage, &leg->path) {
		term condition;

		other->at = stage->from;
		route_follow(leg->guide->agreement, other, &stage->route, stage->route.blocks + 1);
		if (stage->route.stop != STOP_BRANCH || world_has_failed(leg->world))
			continue;
		condition = condition_of(other);
		if (!condition)
			world_fail(leg->world, "the second has a branch that flags do not decide");
		else if (term_is_constant(terms, condition))
			replay->is_impossible |=
				term_node(terms, condition)->constant != stage->takes;
		/* Anything would follow from such a premise, and the source might never stop. */
		else if (has_new_test(leg, stage) &&
			 implications_rule_out(&leg->guide->implications, condition, stage->takes))
			replay->is_impossible = true;
		else
			assume(leg->world, condition, stage->takes, has_new_test(leg, stage));
	}
	other->objection = NULL;
}

static void arrival_free(struct arrival *arrival)
{
	for (int side = 0; side < SIDES; side++)
		machine_free(&arrival->machines[side]);
	heritage_free(&arrival->heritage);
	vec_free(&arrival->ahead);
}

static void replay_free(struct replay *replay)
{
	arrival_free(&replay->arrival);
	buffer_free(&replay->objection);
	*replay = (struct replay){ 0 };
}

/*
 * The other's conditions steer the source, and the source's accesses say what the other may do and
 * what it loads. So they take turns until the conditions are all known.
 */
static void run_both(struct leg *leg, struct replay *replay)
{
	struct world *world = leg->world;

	leg->may_ask = false;
	world_forget_accesses(world);
	machine_copy(&replay->arrival.machines[OTHER], &leg->start[OTHER]);
	run_other(leg, replay);
	if (replay->is_impossible)
		return;
	for (int i = 0; i < MOST_REPLAYS; i++) {
		size_t known;

		world_forget_accesses(world);
		do {
			world->has_new_fact = false;
			replay_free(replay);
			machine_copy(&replay->arrival.machines[SOURCE], &leg->start[SOURCE]);
			run_source(leg, replay);
		} while (world->has_new_fact && !world_has_failed(world));
		if (world_has_failed(world))
			return;
		known = world->assumptions.count;
		machine_copy(&replay->arrival.machines[OTHER], &leg->start[OTHER]);
		run_other(leg, replay);
		if (replay->is_impossible || world_has_failed(world) ||
		    (known == world->assumptions.count && (leg->may_ask || !replay->open)))
			return;
		leg->may_ask |= known == world->assumptions.count;
	}
	world_fail(world, "the second's branches do not settle the first's");
}

/* An early stage may have a synthesised rule, whose result the source has yet to compute. */
static void match_ahead(struct guide *guide, struct arrival *arrival)
{
	struct machine *other = &arrival->machines[OTHER];

	regset_for_each(reg, arrival->ahead.count ? machine_live(other) & ANY_REGISTER : 0)
		for (unsigned int word = 0; word < register_words(reg); word++)
			other->cpu.registers[reg][word] = implications_find_equal(
				&guide->implications, symbolic_word(&other->cpu, reg, word),
				&arrival->ahead);
	vec_for_each(cell, &other->cells)
		cell->value =
			implications_find_equal(&guide->implications, cell->value, &arrival->ahead);
}

static void compare(struct leg *leg, struct replay *replay)
{
	struct arrival *arrival = &replay->arrival;
	struct machine *const machines[SIDES] = { &arrival->machines[SOURCE],
						  &arrival->machines[OTHER] };
	struct agreement *agreement = leg->guide->agreement;
	enum stop stop = vec_last(&leg->path)->route.stop;

	if (replay->objection.size)
		world_fail(leg->world, "%s", buffer_text(&replay->objection));
	heritage_gather(&arrival->heritage, machines, leg->guide->runs_ahead);
	if (stop != STOP_JOIN && memos_have_debt(&arrival->heritage.memos))
		world_fail(leg->world, UNPAID_LOAD);
	if (stop != STOP_JOIN)
		heritage_free(&arrival->heritage);
	if (replay->stop != stop ||
	    (stop == STOP_INDIRECT && (machine_block(machines[SOURCE])->successors.count ||
				       machine_block(machines[OTHER])->successors.count))) {
		world_fail(
			leg->world,
			"their branches and calls do not correspond at +%#x of the first and +%#x of the second",
			machine_block(machines[SOURCE])->origin,
			machine_block(machines[OTHER])->origin);
	} else if (stop == STOP_EXIT || stop == STOP_INDIRECT) {
		agreement_on_exit(agreement, machines);
	} else if (stop == STOP_END) {
		if (block_last(machine_block(machines[SOURCE]))->flow != FLOW_CALL)
			world_fail(leg->world, "the first runs on into the code after it");
	} else {
		arrival->is_after_event = stop == STOP_EVENT;
		if (arrival->is_after_event)
			agreement_on_event(agreement, machines);
		for (int side = 0; side < SIDES; side++)
			machines[side]->at.index += arrival->is_after_event;
		agreement_on_memory(agreement, machines);
		if (leg->world->options->finds_cut_points)
			match_ahead(leg->guide, arrival);
		arrival->is_faulty = world_has_failed(leg->world);
		vec_push(leg->arrivals, *arrival);
		*arrival = (struct arrival){ 0 };
	}
}

static void keep_failure(struct leg *leg)
{
	leg->failures += world_has_failed(leg->world);
	if (!leg->failure->size)
		SWAP(*leg->failure, leg->world->failure);
	buffer_truncate(&leg->world->failure, 0);
}

static void follow_source(struct leg *leg)
{
	struct world *world = leg->world;
	struct replay replay = { 0 };
	size_t known;

	run_both(leg, &replay);
	known = world->assumptions.count;
	replay.open *= !replay.is_impossible;
	if (replay.open && leg->forks == MOST_FORKS)
		world_fail(world, "the first has too many branches that the second lacks");
	else if (!replay.open && !replay.is_impossible && !world_has_failed(world))
		compare(leg, &replay);
	keep_failure(leg);
	for (int holds = 0;
	     holds < 2 && replay.open && leg->forks < MOST_FORKS && leg->failures < MOST_FAILURES;
	     holds++) {
		world->assumptions.count = known;
		assume(world, replay.open, holds, false);
		leg->forks++;
		follow_source(leg);
		leg->forks--;
	}
	replay_free(&replay);
}

static u32 laps_in(const struct leg *leg, const struct stage *stage, u32 origin)
{
	u32 laps = 0;

	vec_for_each(waypoint, &leg->guide->waypoints)
		if (waypoint->origin == origin && passes(leg, stage, waypoint))
			laps += waypoint->laps;
	return laps;
}

static void follow_path(struct leg *leg)
{
	const struct route *last = &vec_last(&leg->path)->route;
	const struct waypoint *goal =
		last->stop == STOP_JOIN ? guide_find(leg->guide, last->end) : NULL;
	s64 block = goal ? function_block_at(function_of(leg->guide, SOURCE), goal->origin) : -1;

	leg->laps = 0;
	leg->ahead = goal ? goal->ahead : 0;
	vec_for_each(stage, &leg->path)
		leg->laps += goal ? laps_in(leg, stage, goal->origin) : 0;
	if (block >= 0)
		leg->is_goal[block] = true;
	leg->world->assumptions.count = leg->inherited;
	if (last->stop == STOP_JOIN && block < 0)
		world_fail(leg->world, "nothing says where the first is at +%#x of the second",
			   function_of(leg->guide, OTHER)->blocks.at[last->end.block].origin);
	else
		follow_source(leg);
	keep_failure(leg);
	if (block >= 0)
		leg->is_goal[block] = false;
}

/* Every circle has a join, so the paths are those of a tree. */
static void extend_path(struct leg *leg, struct position from)
{
	const struct function *function = function_of(leg->guide, OTHER);
	bool is_join = leg->path.count && leg->guide->is_join[from.block];
	struct route route = route_find(function, leg->all_blocks, from, is_join);

	*vec_add(&leg->path) = (struct stage){ from, route };
	if (route.stop == STOP_JOIN && !is_join)
		extend_path(leg, route.end);
	else if (route.stop != STOP_BRANCH)
		follow_path(leg);
	for (int takes = 0; takes < 2 && route.stop == STOP_BRANCH; takes++) {
		struct position next = route.end;

		vec_last(&leg->path)->takes = takes;
		if (take_branch(function, &next, takes))
			extend_path(leg, next);
		else
			world_fail(leg->world, "the second branches to other code");
		keep_failure(leg);
	}
	leg->path.count--;
}

void leg_follow(struct guide *guide, const struct machine start[SIDES], struct arrivals *arrivals,
		struct buffer *failure)
{
	size_t blocks = function_of(guide, OTHER)->blocks.count;
	struct leg leg = { guide,
			   guide->agreement->world,
			   start,
			   arrivals,
			   failure,
			   xcalloc(blocks, sizeof(bool)),
			   .is_goal =
				   xcalloc(function_of(guide, SOURCE)->blocks.count, sizeof(bool)),
			   .inherited = guide->agreement->world->assumptions.count };

	memset(leg.all_blocks, true, blocks);
	extend_path(&leg, start[OTHER].at);
	leg.world->assumptions.count = 0;
	vec_free(&leg.path);
	free(leg.all_blocks);
	free(leg.is_goal);
}

void arrivals_free(struct arrivals *arrivals)
{
	vec_for_each(arrival, arrivals)
		arrival_free(arrival);
	vec_free(arrivals);
}
