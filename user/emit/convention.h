/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the functions of one unit assume of each other beyond the platform's rules. Each check
 * returns false after appending its reason to `why_not`.
 */
#ifndef ORDO_EMIT_CONVENTION_H
#define ORDO_EMIT_CONVENTION_H

#include "emit/reach.h"

/* Whether two compilations of a function take their arguments and give their results alike. */
bool convention_is_shared(const struct reach *host, const struct reach *donor,
			  struct buffer *why_not);
/* Whether the calls that the unit of `old` makes to that function would do for `new`. */
bool convention_suits_callers(const struct reach *old, const struct reach *new,
			      struct buffer *why_not);

#endif
