/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the cheapest sequence that gives the right words on a set of tests. It proves nothing. */
#ifndef ORDO_SYNTH_ENUMERATE_H
#define ORDO_SYNTH_ENUMERATE_H

#include "synth/sequence.h"

#define TEST_WORDS 96
/* The first so many reject nearly all sequences and give the constants, so they must be random. */
#define QUICK_WORDS 4
#define MOST_HINTS 8

struct cost_model {
	u8 arrivals[SEQUENCE_INPUTS]; /* the cycle in which each is ready */
	bool is_critical;	      /* so a cycle is worth more than an instruction */
};

static inline unsigned int cost_from(const struct cost_model *model, unsigned int size,
				     unsigned int delay)
{
	return model->is_critical ? 2 * size + 3 * delay : 8 * size + delay;
}

struct enumeration {
	const struct vocabulary *vocabulary;
	struct cost_model model;
	u8 usable; /* a bit for each input that the goal depends on */
	u64 inputs[SEQUENCE_INPUTS][TEST_WORDS], goal[TEST_WORDS];
	/* Constants to try in steps that lie too deep to solve for. */
	struct hints {
		u64 at[MOST_HINTS];
		size_t count;
	} values, counts;

	unsigned int most_steps, most_size;
	unsigned int bound; /* only a lower cost will do */
	double deadline;
};

enum finding {
	FINDING_NONE,
	FINDING_BEST,
	FINDING_LATE, /* the deadline came first */
};

enum finding enumerate(const struct enumeration *task, struct sequence *best);

#endif
