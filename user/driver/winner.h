/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run's proved winner, in the form in which it can go into a build. */
#ifndef ORDO_DRIVER_WINNER_H
#define ORDO_DRIVER_WINNER_H

#include "run/run.h"

struct winner {
	struct run *run;
	const struct object *baseline;
	const char *function; /* its symbol */
	char *key, *promises; /* of the baseline, as the store has them */
	/* The unit that was proved, and the function out of it. NULL without a confirmed gain. */
	struct object *unit, *cutting;
};

/* Call winner_close even if it fails. */
int winner_open(const char *folder, struct winner *winner);
/* Reports a reason about the function, of the form "it ...". */
int winner_refuse(const struct winner *winner, const struct buffer *why_not);
void winner_close(struct winner *winner);

#endif
