/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeping constant-time code so. Nobody says what is secret, so the baseline does: all of the input
 * is, but for the words that it branches on or makes addresses of, such as lengths and pointers.
 */
#ifndef ORDO_EXEC_LEAKAGE_H
#define ORDO_EXEC_LEAKAGE_H

#include "exec/exposure.h"

/* The baseline on one input. */
struct leakage_example {
	struct stimulus stimulus;
	struct table public;
	struct exposure exposure;
};

/* What a baseline gives away. */
struct leakage {
	double timeout;
	bool has_variable_time; /* among its instructions */
	bool is_open; /* it is long and hides nothing, so that nothing is asked of others */
	struct buffer failure; /* why it cannot be followed, if so */
	VEC(struct leakage_example) examples;
};

/* Follows the baseline. If that fails, nothing may replace it. */
void leakage_study(struct leakage *leakage, const struct workload *baseline, double timeout);
void leakage_free(struct leakage *leakage);

/*
 * Whether another build of the same kernel gives away no more. If not, this appends a phrase such
 * as "a branch at f+0x3c depends on data that the baseline keeps secret".
 */
bool leakage_allows(const struct leakage *leakage, const struct workload *version,
		    struct buffer *why);

/* Whether the baseline was followed to its end, and no branch or address depended on its input. */
bool leakage_is_constant_time(const struct leakage *leakage);
/* Appends a phrase that says so, or else what does hold. */
void leakage_describe(const struct leakage *leakage, struct buffer *text);

#endif
