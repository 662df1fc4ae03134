/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job of `ordo contest`. */
#ifndef ORDO_DRIVER_CONTEST_H
#define ORDO_DRIVER_CONTEST_H

#include "contest/compare.h"
#include "driver/tune.h"

struct contest_options {
	struct words own;	       /* the user's contenders, as for --with */
	const char *only;	       /* as for --only, or NULL */
	struct tolerance tolerance;    /* taken over */
	const struct run *old;	       /* that the result is added to, or NULL */
	const struct strategy *passes; /* that searches for a pipeline, or NULL */
	bool tunes;		       /* the winner, in the session's folder */
	struct tune_options tune;      /* its deadline is for all searches */
};

/*
 * Once the contenders are ranked it fills `record`, even if storing that then fails. The caller
 * frees it with its schema.
 */
int contest_job(const struct session_options *session_options, struct contest_options *options,
		struct contest_record *record);

#endif
