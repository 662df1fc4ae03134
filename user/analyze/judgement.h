/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the experiments' figures to the one limit that they show, if they show one. */
#ifndef ORDO_ANALYZE_JUDGEMENT_H
#define ORDO_ANALYZE_JUDGEMENT_H

#include "run/records.h"

/* With less headroom, code is at its limit. */
#define SMALL_HEADROOM 0.1

struct judgement {
	const struct limits_record *limits;
	const char *limit; /* a bound's name; NULL if the experiments cannot tell */
	const char *also;  /* one that is as near, or NULL */
	double headroom;   /* the most that another order could gain; NaN if it is not known */
	char *text;
};

/* It borrows the limits. The caller frees it with its schema. */
struct judgement judgement_of(const struct limits_record *limits);
const struct schema *judgement_schema(void);

/* As in "limited by ...". */
const char *limit_in_words(const char *name);

static inline bool judgement_is(const struct judgement *judgement, const char *limit)
{
	return judgement->limit && equals(judgement->limit, limit);
}

#endif
