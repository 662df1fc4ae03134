/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The second opinion on every schedule that leaves the tool. It knows nothing of webs or of the
 * dependency graph: it runs both blocks on symbolic values and compares what they leave.
 */
#ifndef ORDO_SCHED_EQUIVALENCE_H
#define ORDO_SCHED_EQUIVALENCE_H

#include "code/function.h"

/*
 * Returns NULL if `candidate` performs the same operations on the same values as `original` and
 * leaves the same live registers, flags and memory; otherwise what differs. Since operations and
 * their operands are the same, so are all addresses, branches and variable-time instructions.
 */
const char *equivalence_compare(const struct block *original, const struct block *candidate,
				bool ordered_memory);

/* Compares all blocks, and reports a difference as the fault of ordo that it is. */
int equivalence_check(const struct function *original, const struct function *candidate,
		      bool ordered_memory);

#endif
