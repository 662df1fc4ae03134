/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing a function's translation unit with one chosen schedule in it. */
#ifndef ORDO_DRIVER_EMIT_H
#define ORDO_DRIVER_EMIT_H

#include "driver/input.h"

enum choice_kind {
	CHOICE_BEST,
	CHOICE_BASELINE,
	CHOICE_RANDOM,
	CHOICE_RANK,
};

struct schedule_choice {
	enum choice_kind kind;
	char *rank; /* in decimal; the caller frees it */
	u64 seed;   /* of a random one */
};

/* What is at a place on the runs' Pareto front, and the index of the run to take it from. */
int emit_choose_from_front(const struct words *folders, u64 place, struct schedule_choice *choice,
			   size_t *run);
/* Only an input that is a run has a best schedule. */
int emit_schedule(const struct input *input, const struct schedule_choice *choice,
		  const char *path);

#endif
