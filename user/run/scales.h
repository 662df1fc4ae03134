/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Jobs and shards measure on different cores and machines, so each is a "part" of its run, with a
 * factor that brings its own baseline to the mean of them all. The log keeps the samples as taken.
 */
#ifndef ORDO_RUN_SCALES_H
#define ORDO_RUN_SCALES_H

#include "run/recording.h"

#define MOST_PARTS (1 << 20)

/* Works out the factors from the folder's log, and appends them to it if it has several parts. */
int scales_record(const char *folder, struct log *log);
/* Scales the samples that `record` holds by the factor of its part. */
void scales_apply(const struct scales_record *scales, const struct record *record,
		  struct samples *samples);
/* A sample's ticks or count times a factor. One that makes no sense changes nothing. */
static inline u64 scale_total(u64 total, double factor)
{
	double scaled = (double)total * factor + 0.5;

	return factor > 0 && scaled < 0x1p63 ? (u64)scaled : total;
}

#endif
