/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The C source of the loops that call the entry in a linked program. */
#ifndef ORDO_EXEC_HOSTED_CALLERS_H
#define ORDO_EXEC_HOSTED_CALLERS_H

#include "exec/workload.h"

/* They differ in their place in a cache line, and in whether they call through a pointer. */
void hosted_callers_print(const struct workload *workload, struct buffer *text);

#endif
