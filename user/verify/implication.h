/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one condition says of another, where their terms differ. */
#ifndef ORDO_VERIFY_IMPLICATION_H
#define ORDO_VERIFY_IMPLICATION_H

#include "verify/agreement.h"

struct implications {
	struct agreement *agreement;
	struct solver *solver; /* made at the first question */
	struct table asked;
	VEC(bool) answers;
	double seconds; /* that it has taken */
};

/* 1 or 0 if one of the world's premises shows that a condition holds or fails. Or else -1. */
int implications_settle(struct implications *implications, term condition);
/* Whether a condition is shown never to hold, or never to fail. */
bool implications_rule_out(struct implications *implications, term condition, bool holds);
/* The one of the trace's terms that is shown to equal a value, or else the value itself. */
term implications_find_equal(struct implications *implications, term value,
			     const struct trace *trace);
void implications_free(struct implications *implications);

#endif
