/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether two sets of samples belong in one run, as resuming and merging must know. */
#ifndef ORDO_RUN_COMPATIBILITY_H
#define ORDO_RUN_COMPATIBILITY_H

#include "run/run.h"

/* What must agree. All borrowed. */
struct run_compatibility {
	const struct header_record *header;
	const struct space_record *space;
	const struct program *program;
	const char *backend; /* NULL if any will do */
};

struct run_compatibility run_compatibility_of(const struct run *run);

/* Each is true if the two agree, and otherwise appends a phrase about `stored` to `why`. */
bool run_compatibility_check(const struct run_compatibility *stored,
			     const struct run_compatibility *other, struct buffer *why);
bool run_compatibility_check_cpu(const struct host *stored, const struct host *other,
				 struct buffer *why);
/* The one thing that run_compatibility_check leaves out. */
bool run_compatibility_check_shard(const struct header_record *stored,
				   const struct header_record *other, struct buffer *why);

/* Whether the run's objects stand for those of `program`, though their bytes may differ. */
bool run_has_older_build_of(const struct run_compatibility *stored, const struct program *program);

/* Whether equal ranks are equal orders. Another version of ordo may count differently. */
bool run_same_ranks(const struct space_record *a, const struct space_record *b);

#endif
