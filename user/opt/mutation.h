/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random changes to a candidate's order, forms and allocation. */
#ifndef ORDO_OPT_MUTATION_H
#define ORDO_OPT_MUTATION_H

#include "opt/lowering.h"

struct mutator {
	struct random *random;
	const double *weights; /* by region: how often to change each */
	bool orders;	       /* may change; forms and allocation always may */
};

u32 mutation_choose_region(const struct mutator *mutator, const struct graph *graph);
/* Each leaves the candidate to be lowered, and may happen to change nothing. */
void mutate_candidate(const struct mutator *mutator, struct candidate *candidate);
void mutate_order(const struct mutator *mutator, struct candidate *candidate, u32 region);
/* Sorts a whole region by when its operations could start, or had better. */
void mutate_to_list_schedule(const struct mutator *mutator, struct candidate *candidate,
			     u32 region);
/* Gives a stretch of a region the order and the choices that it has in another of the same graph.
 */
void mutate_towards(const struct mutator *mutator, struct candidate *candidate,
		    const struct candidate *other);
/* Moves the `choice`th node that could come at `place` there. False if there is none. */
bool mutate_decision(struct candidate *candidate, u32 region, size_t place, size_t choice);

/* Replaces the candidate with a lowered one that is so many changes away, whatever they cost. */
void mutate_at_random(const struct mutator *mutator, struct lowering *lowering,
		      struct candidate **candidate, size_t changes);

/* From 1 to `most`, each doubling as likely as the next. */
size_t mutation_draw_scale(const struct mutator *mutator, size_t most);

#endif
