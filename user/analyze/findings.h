/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why some orders are faster than others, in figures and in words. */
#ifndef ORDO_ANALYZE_FINDINGS_H
#define ORDO_ANALYZE_FINDINGS_H

#include "analyze/profile.h"

struct named_instruction {
	u32 block, index;
	const char *text;
};

struct correlated_mechanism {
	const char *name;
	double r;
};

struct correlated_counter {
	const char *name;
	double change, r;
};

/* That orders with one instruction before another cost less. */
struct finding {
	struct named_instruction first, second;
	double effect, relative_effect, r_squared, held_out_r_squared, log10_p;
	bool in_best;
	VEC(struct correlated_mechanism) mechanisms;
	VEC(struct correlated_counter) counters;
	char *text;
};

struct mechanism_effect {
	const char *name;
	double share; /* of the schedules for which it holds */
	double effect, r_squared, log10_p;
	bool explains;
	char *text;
};

struct model_fit {
	u64 fitted_on, held_out; /* schedules */
	double r_squared, held_out_r_squared;
};

struct findings {
	VEC(struct finding) decisions;
	VEC(struct mechanism_effect) mechanisms;
	struct model_fit model;
};

struct findings findings_of(const struct profile *profile);

#endif
