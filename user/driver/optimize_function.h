/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function, searched from several starts and confirmed against the baseline, as one run. */
#ifndef ORDO_DRIVER_OPTIMIZE_FUNCTION_H
#define ORDO_DRIVER_OPTIMIZE_FUNCTION_H

#include "driver/tune.h"

struct optimization {
	struct session session; /* the baseline's, which has the log */
	struct tune_options options;
	struct starts_record record;

	struct tune_start starts[MOST_TUNE_STARTS];
	struct session *followers[MOST_TUNE_STARTS]; /* NULL for the baseline */
	size_t chosen;
	struct words names,
		trusted; /* of the starts, and of what their winners are proved against */
};

/* Takes over `program` if it is given. Call optimization_close even if it fails. */
int optimization_open(struct optimization *optimization,
		      const struct session_options *session_options, struct program *program,
		      struct tune_options options);
/* Adds the starts that are worth searching; or, in a resumed run, the one that it chose. */
int optimization_find_starts(struct optimization *optimization);
void optimization_add_baseline(struct optimization *optimization);
/* Adds one that is made already, and takes over its object. */
int optimization_add_start(struct optimization *optimization, struct object *object,
			   const char *name, const char *against, double ratio);
/* Searches them, and writes the verdict, best.s and best.o. */
int optimization_search(struct optimization *optimization);
/* After that: the object that is shipped, with its signatures; or NULL if it is the baseline's. */
int optimization_read_winner(const struct optimization *optimization, struct object **winner);
int optimization_close(struct optimization *optimization, int err);

#endif
