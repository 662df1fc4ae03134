/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code whose behaviour is known, with which `ordo doctor` tries a backend on real hardware. */
#ifndef ORDO_TARGET_EXERCISES_H
#define ORDO_TARGET_EXERCISES_H

#include "base/base.h"

#define EXERCISE_RESULT 42

struct exercise {
	const char *name;
	const char *assembly; /* of a function without arguments */
	const char *fault;    /* the kind that it ends in, or NULL if it returns EXERCISE_RESULT */
	const char *needs;    /* a flag of /proc/cpuinfo, or NULL */
};

/* Ends with an empty one. */
extern const struct exercise exercises[];

/* The body of a function that only goes on to the symbol `body`. */
extern const char exercise_entry[];
extern const char exercise_endless_loop[];
/* Reads the clock for 2^26 ticks, and returns the longest time between two readings. */
extern const char exercise_longest_pause[];
/* Makes indirect calls, which are slow only where their prediction is restricted. */
extern const char exercise_indirect_calls[];

#endif
