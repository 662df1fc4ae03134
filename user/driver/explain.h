/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds by experiment what limits a run's baseline and its winner. */
#ifndef ORDO_DRIVER_EXPLAIN_H
#define ORDO_DRIVER_EXPLAIN_H

#include "driver/session.h"

/*
 * The options' input is the run, which it takes over. `most_followed` is in instructions. The
 * caller frees the record with its schema, even if this fails.
 */
int explain_job(const struct session_options *options, u64 most_followed,
		struct explanation_record *record);
/* Gives the record to the run, and adds it to its log unless that is read-only or has changed. */
int explain_store(struct run *run, const struct explanation_record *record);

#endif
