/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joining the shards of an exploration into one run. */
#ifndef ORDO_RUN_MERGE_H
#define ORDO_RUN_MERGE_H

#include "base/words.h"

struct merge_options {
	bool replace; /* a run that is already in the output's folder */
	bool partial; /* take what there is, though shards are missing or unfinished */
};

/* Nothing is written unless the shards belong together. */
int merge_shards(const struct words *folders, const char *output,
		 const struct merge_options *options);

#endif
