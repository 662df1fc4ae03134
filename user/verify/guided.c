// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Meetings take turns. The first arrival at one gives the terms that it may keep, so those are made
 * of earlier meetings' variables alone. An arrival that weakens a meeting after its turn takes that
 * turn back, with all later ones. When none is left to take, every arrival has kept its invariant.
 */
#include "verify/guided.h"

#include "verify/invariant.h"
#include "verify/leg.h"

/* Of legs in a row on which only the other moves. More may be a circle that never ends. */
#define MOST_IDLE_LEGS 8
#define MOST_TURNS_EACH 200
#define UNLIKE_ITERATIONS "the first's next iterations are not alike"

struct meeting_key {
	struct position at[SIDES];
};

struct meeting {
	struct invariant invariant;
	struct heritage heritage;
	size_t ahead_count;
	term memory;
	bool is_reached;
	u32 reached_in, turn; /* turns count from 1 */
	struct buffer failure;
	VEC(u32) idle_legs;
};

struct tour {
	struct guide guide;
	struct world *world;
	struct table keys;
	VEC(struct meeting) meetings;
	u32 turns;
};

static struct meeting_key key_of(const struct tour *tour, u32 number)
{
	return *(const struct meeting_key *)table_key(&tour->keys, number);
}

static u32 find_meeting(struct tour *tour, const struct arrival *arrival)
{
	struct meeting_key key = { { arrival->machines[SOURCE].at, arrival->machines[OTHER].at } };
	const struct waypoint *waypoint = guide_find(&tour->guide, key.at[OTHER]);
	u32 number = table_add(&tour->keys, &key);

	/* A callee may change the rounding, and with it what an unknown function gives. */
	if (number == tour->meetings.count)
		*vec_add(&tour->meetings) =
			(struct meeting){ { .keeps_any_term = !arrival->is_after_event,
					    .stride = waypoint ? waypoint->stride : 0 },
					  .ahead_count = arrival->ahead.count,
					  .memory = term_fresh(&tour->world->terms, 64) };
	return number;
}

/* Returns whether what the meeting keeps has changed. A failure goes to the world. */
static bool arrive(struct tour *tour, struct meeting *meeting, struct arrival *arrival)
{
	bool has_changed;

	if (arrival->ahead.count != meeting->ahead_count) {
		world_fail(tour->world, UNLIKE_ITERATIONS);
		return false;
	}
	if (!meeting->is_reached) {
		meeting->is_reached = meeting->invariant.is_stale = true;
		meeting->reached_in = tour->turns;
		heritage_copy(&meeting->heritage, &arrival->heritage);
	}
	has_changed = heritage_meet(&meeting->heritage, &arrival->heritage, tour->world);
	return invariant_meet(&meeting->invariant,
			      (struct machine *[]){ &arrival->machines[SOURCE],
						    &arrival->machines[OTHER] },
			      &arrival->ahead) ||
	       has_changed;
}

static void take_back(struct tour *tour, u32 turn)
{
	vec_for_each(meeting, &tour->meetings) {
		meeting->is_reached &= meeting->reached_in < turn;
		meeting->turn *= meeting->turn < turn;
	}
	tour->turns = turn - 1;
}

/* Those that close a loop come first, since the others are void if one changes anything. */
static void deliver(struct tour *tour, u32 from, struct arrivals *arrivals)
{
	for (int closes = 1; closes >= 0; closes--) {
		vec_for_each(arrival, arrivals) {
			u32 number = find_meeting(tour, arrival);
			struct meeting *meeting = &tour->meetings.at[number];

			if (closes != !!meeting->turn || (arrival->is_faulty && !closes))
				continue;
			if (arrival->is_idle)
				vec_push(&tour->meetings.at[from].idle_legs, number);
			/* One that only changes a guess at the paces has not been met in full. */
			while (arrive(tour, meeting, arrival)) {
				if (!closes)
					continue;
				take_back(tour, meeting->turn);
				return;
			}
		}
	}
}

static void assume(struct tour *tour, const struct meeting *meeting, struct machine start[SIDES],
		   term *values)
{
	struct trace ahead = { 0 };

	heritage_assume(&meeting->heritage, tour->world);
	invariant_assume(&meeting->invariant, &start[SOURCE], NULL, false, values);
	if (meeting->ahead_count)
		guide_look_ahead(&tour->guide, &start[SOURCE],
				 guide_find(&tour->guide, start[OTHER].at)->ahead, &ahead);
	if (ahead.count == meeting->ahead_count)
		invariant_assume(&meeting->invariant, &start[OTHER], &ahead, false, values);
	else
		world_fail(tour->world, UNLIKE_ITERATIONS);
	vec_free(&ahead);
}

static void take_turn(struct tour *tour, u32 number)
{
	struct meeting *meeting = &tour->meetings.at[number];
	term *values = xcalloc(meeting->invariant.class_count, sizeof(term));
	struct arrivals arrivals = { 0 };
	struct machine start[SIDES];

	meeting->turn = ++tour->turns;
	meeting->idle_legs.count = 0;
	buffer_truncate(&meeting->failure, 0);
	for (int side = 0; side < SIDES; side++)
		machine_init(&start[side], tour->world, side, key_of(tour, number).at[side],
			     meeting->memory);
	invariant_choose_values(&meeting->invariant, &tour->world->terms, values);
	assume(tour, meeting, start, values);
	if (!world_has_failed(tour->world))
		leg_follow(&tour->guide, start, &arrivals, &meeting->failure);
	deliver(tour, number, &arrivals);
	/* Like those of its leg, it stands only if the turn is not taken back. */
	if (!tour->meetings.at[number].failure.size)
		SWAP(tour->meetings.at[number].failure, tour->world->failure);
	buffer_truncate(&tour->world->failure, 0);
	arrivals_free(&arrivals);
	for (int side = 0; side < SIDES; side++)
		machine_free(&start[side]);
	free(values);
}

/* The source's order mostly settles a loop before what follows it. Returns -1 for none. */
static s64 choose_meeting(const struct tour *tour)
{
	s64 first = -1;

	for (u32 i = 0; i < tour->meetings.count; i++)
		if (tour->meetings.at[i].is_reached && !tour->meetings.at[i].turn &&
		    (first < 0 ||
		     key_of(tour, i).at[SOURCE].block < key_of(tour, first).at[SOURCE].block))
			first = i;
	return first;
}

static bool may_idle_for_ever(const struct tour *tour, const struct meeting *meeting, u32 legs)
{
	vec_for_each(next, &meeting->idle_legs)
		if (legs == MOST_IDLE_LEGS ||
		    may_idle_for_ever(tour, &tour->meetings.at[*next], legs + 1))
			return true;
	return false;
}

static void enter(struct tour *tour)
{
	struct arrival entry = { 0 };
	u32 number;

	agreement_on_entry(tour->guide.agreement,
			   (struct machine *[]){ &entry.machines[SOURCE], &entry.machines[OTHER] });
	number = find_meeting(tour, &entry);
	arrive(tour, &tour->meetings.at[number], &entry);
}

void guided_prove(struct agreement *agreement, struct waypoints waypoints)
{
	struct world *world = agreement->world;
	struct tour tour = { .world = world, .keys = { sizeof(struct meeting_key) } };
	size_t spent = 0;
	s64 next;

	world->terms.has_bitwise_borrows = true;
	world->lends = !world->options->ordered_memory;
	guide_init(&tour.guide, agreement, waypoints);
	enter(&tour);
	while (!world_has_failed(world) && (next = choose_meeting(&tour)) >= 0) {
		take_turn(&tour, next);
		world_check_limits(world);
		if (++spent > MOST_TURNS_EACH * tour.meetings.count)
			world_fail(world, "the invariants of its loops do not settle");
	}
	vec_for_each(meeting, &tour.meetings) {
		if (meeting->turn && meeting->failure.size)
			world_fail(world, "%s", buffer_text(&meeting->failure));
		if (meeting->turn && may_idle_for_ever(&tour, meeting, 0))
			world_fail(world, "the second may loop where the first does not");
	}
	vec_for_each(meeting, &tour.meetings) {
		buffer_free(&meeting->failure);
		heritage_free(&meeting->heritage);
		vec_free(&meeting->idle_legs);
		vec_free(&meeting->invariant.observables);
	}
	vec_free(&tour.meetings);
	table_free(&tour.keys);
	guide_free(&tour.guide);
}
