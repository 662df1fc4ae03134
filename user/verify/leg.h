/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All ways from one meeting to the next, for functions whose branches differ. The other runs along
 * each of its paths to a join, an event or an exit. The conditions on that path then steer the
 * source, and where they leave a branch open, the source goes both ways.
 */
#ifndef ORDO_VERIFY_LEG_H
#define ORDO_VERIFY_LEG_H

#include "verify/heritage.h"
#include "verify/implication.h"

struct guide {
	struct agreement *agreement;
	struct waypoints waypoints;
	bool *is_join; /* by block of the other */
	struct implications implications;
	bool runs_ahead; /* some waypoint says so */
};

struct arrival {
	struct machine machines[SIDES];
	struct heritage heritage;
	struct trace ahead; /* what the source goes on to compute, if the waypoint asks */
	bool is_after_event;
	bool is_idle; /* the source has not moved */
	bool is_faulty;
};

struct arrivals {
	struct arrival *at;
	size_t count, room;
};

void guide_init(struct guide *guide, struct agreement *agreement, struct waypoints waypoints);
void guide_free(struct guide *guide);
/* The waypoint of the place where the other is, if that is a join. Or else NULL. */
const struct waypoint *guide_find(const struct guide *guide, struct position at);

/* Fills the trace as it is for an arrival, without asking whether the source goes that way. */
void guide_look_ahead(struct guide *guide, const struct machine *source, u32 laps,
		      struct trace *trace);

/*
 * The world's assumptions hold from the start. Appends the first disagreement on any path to
 * `failure`, which must be empty.
 */
void leg_follow(struct guide *guide, const struct machine start[SIDES], struct arrivals *arrivals,
		struct buffer *failure);
void arrivals_free(struct arrivals *arrivals);

#endif
