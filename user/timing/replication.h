/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One experiment repeated in several layouts. What holds in one process, with one caller and one
 * set of addresses, may not hold in the next, so every interval that ordo claims comes from here.
 */
#ifndef ORDO_TIMING_REPLICATION_H
#define ORDO_TIMING_REPLICATION_H

#include "timing/sampler.h"

#define MOST_LAYOUTS 32
#define LAYOUTS_FOR_INTERVAL 3 /* with fewer, it is too wide to be of use */

struct replication {
	/* Set by the caller. */
	struct experiment experiment; /* without results; `arrange` may change its entrants */
	int (*arrange)(void *context, u32 layout);
	u32 layouts;	  /* that are wanted on a quiet core */
	double seconds;	  /* for sampling those */
	double deadline;  /* until which further ones make up for slow spells */
	bool is_required; /* so Ctrl-C does not cut it short */

	u32 taken;
	u32 least_samples; /* with which a layout counts for a state */
	struct result *results[MOST_LAYOUTS];
};

/* Call replication_free even if it fails. It fails as sampler_run does. */
int replication_run(struct sampler *sampler, struct replication *replication);
void replication_free(struct replication *replication);

/* The layouts in which all entrants were seen in that state. */
u32 replication_count(const struct replication *replication, enum core_state state);
/* The best state that enough layouts were seen in. */
enum core_state replication_best_state(const struct replication *replication);
u64 replication_samples(const struct replication *replication, size_t entrant,
			enum core_state state);

/* Geometric means. Ratios are taken layout by layout, so that what slows a whole one drops out. */
struct interval replication_cost(const struct replication *replication, size_t entrant,
				 enum core_state state);
struct interval replication_ratio(const struct replication *replication, size_t entrant,
				  size_t reference, enum core_state state);

/* Less than this is within what another program's surroundings would change. */
#define SMALLEST_GAIN 0.005

static inline struct interval gain_from_ratio(struct interval ratio)
{
	return (struct interval){ 1 - ratio.mean, 1 - ratio.high, 1 - ratio.low };
}

#endif
