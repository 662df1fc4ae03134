/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why some orders are faster than others, in figures and in words. */
#ifndef ORDO_ANALYZE_FINDINGS_H
#define ORDO_ANALYZE_FINDINGS_H

#include "analyze/profile.h"

/* An object with "findings", "model" and "mechanisms". */
json_t *findings_of(const struct profile *profile);

#endif
