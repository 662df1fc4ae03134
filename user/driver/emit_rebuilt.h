/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing a unit whose functions are random candidates of their value graphs. */
#ifndef ORDO_DRIVER_EMIT_REBUILT_H
#define ORDO_DRIVER_EMIT_REBUILT_H

#include "driver/input.h"
#include "opt/wander.h"

enum rebuild_outcome {
	REBUILD_DONE,
	/* These two get a random order instead. */
	REBUILD_REFUSED,
	REBUILD_UNPROVED,
};

struct rebuilt_function {
	char *name;
	enum rebuild_outcome outcome;
	char *reason; /* unless it is done */
	struct wandering wandering;
	size_t rewrites; /* by synthesised rules */
};

struct rebuilt_unit {
	VEC(struct rebuilt_function) functions;
};

/* Of the one file. Without a function's name, it takes all. Free the unit even if it fails. */
int emit_rebuilt(const struct input_options *options, u64 seed, const char *path,
		 struct rebuilt_unit *unit);
void rebuilt_unit_free(struct rebuilt_unit *unit);

#endif
