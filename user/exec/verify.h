/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a version beside the untouched function on inputs that no search has seen. */
#ifndef ORDO_EXEC_VERIFY_H
#define ORDO_EXEC_VERIFY_H

#include "exec/harness.h"

/*
 * Tries up to `most` kinds of input, and counts in `inputs` those that really differed and that the
 * untouched function takes. A failure is as from an instrument.
 */
int verify_version(struct harness *harness, const struct version *version, u32 most, u32 *inputs,
		   struct failure *failure);

#endif
