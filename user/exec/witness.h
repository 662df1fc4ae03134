/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One call of a function on an example, in a child that can make no system call. Memory appears
 * where the example points, and a call to anything but a pure library function is only recorded.
 */
#ifndef ORDO_EXEC_WITNESS_H
#define ORDO_EXEC_WITNESS_H

#include "exec/witness_child.h"

/* Adds to the externals. Call witness_free even if it fails. */
int witness_prepare(struct witness *witness, const struct function *function,
		    const struct prototype *prototype, struct witness_names *names);
void witness_free(struct witness *witness);

/* `junk` decides what the frame holds before it is written. */
void witness_run(const struct witness *witness, const struct example *example, u64 junk);

#endif
