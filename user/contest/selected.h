/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts whose instructions ordo selects from the function's IR. */
#ifndef ORDO_CONTEST_SELECTED_H
#define ORDO_CONTEST_SELECTED_H

#include "contest/starts.h"
#include "target/operation.h"

/*
 * Enters one for each style that gives other code, until `deadline`. `flags` are for clang, after
 * the baseline's. `features` are those that the user's flags declare.
 */
void selected_enter(struct starts *starts, const char *flags, feature_set features,
		    double deadline);

#endif
