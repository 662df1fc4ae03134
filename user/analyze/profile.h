/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run, reduced to the few figures for each schedule that all analyses start from. */
#ifndef ORDO_ANALYZE_PROFILE_H
#define ORDO_ANALYZE_PROFILE_H

#include "analyze/statistics.h"
#include "run/ranking.h"

/* An instruction of a selected block. Its number is its place in rank 0's schedule. */
struct listed_insn {
	const struct block_record *block;
	u32 first; /* the number of its block's first instruction */
	u32 size;  /* in bytes */
	const char *text;
};

struct counter {
	const char *name;
	double *means; /* by schedule, per call */
	struct anova anova;
};

struct profile {
	struct run *run;
	struct ranking ranking;
	VEC(struct listed_insn) insns;
	VEC(struct counter) counters;
	u8 *modes;	    /* by schedule */
	double *means;	    /* by schedule, of its undisturbed costs */
	VEC(u32) analyzed;  /* the schedules that have undisturbed samples, fastest first */
	struct welch welch; /* these three: of the schedules whose undisturbed costs vary */
	struct anova costs, spreads; /* a spread is a cost's distance from its schedule's median */
};

struct profiles {
	struct profile *at;
	size_t count;
};

/* Call profile_close even if it fails. */
int profile_open(const char *folder, struct profile *profile);
void profile_close(struct profile *profile);
/* The same for several runs. */
int profiles_open(const struct words *folders, struct profiles *profiles);
void profiles_close(struct profiles *profiles);

static inline double profile_cost(const struct profile *profile, u32 schedule)
{
	return profile->ranking.schedules[schedule].cost;
}

/* The number of the instruction that a schedule has at a place. */
static inline u32 profile_insn_at(const struct profile *profile, u32 schedule, size_t place)
{
	return profile->insns.at[place].first + run_order(profile->run, schedule)[place];
}

#endif
