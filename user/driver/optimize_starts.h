/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the starts of `ordo optimize`, and describing them. */
#ifndef ORDO_DRIVER_OPTIMIZE_STARTS_H
#define ORDO_DRIVER_OPTIMIZE_STARTS_H

#include "contest/starts.h"
#include "driver/session.h"
#include "search/tune_options.h"

/*
 * Gives up to MOST_TUNE_STARTS that are worth searching before `deadline`, the fastest first, and
 * returns how many. None means that the baseline is the only one. The caller frees `starts`.
 */
size_t optimize_find_starts(struct session *session, const struct tune_options *options,
			    struct starts *starts, struct start **chosen);
/* Fills the record's list of starts, the fastest first, and its flags. */
void optimize_describe_starts(const struct starts *starts, struct starts_record *record);

#endif
