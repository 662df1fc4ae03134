/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two sets of samples belong in one run, as resuming and merging must know. */
#ifndef ORDO_RUN_LIKENESS_H
#define ORDO_RUN_LIKENESS_H

#include "run/run.h"

/* All borrowed. */
struct likeness {
	const json_t *header, *space;
	const struct program *program;
	const char *backend; /* NULL if any will do */
};

struct likeness likeness_of(const struct run *run);

/* Each is true if the two agree, and otherwise appends a phrase about `stored` to `why`. */
bool likeness_check(const struct likeness *stored, const struct likeness *other,
		    struct buffer *why);
bool likeness_check_cpu(const struct likeness *stored, const struct likeness *other,
			struct buffer *why);
/* The one thing that likeness_check leaves out. */
bool likeness_check_shard(const struct likeness *stored, const struct likeness *other,
			  struct buffer *why);

#endif
