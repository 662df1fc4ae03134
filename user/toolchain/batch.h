/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One file compiled in several ways at once. */
#ifndef ORDO_TOOLCHAIN_BATCH_H
#define ORDO_TOOLCHAIN_BATCH_H

#include "toolchain/compile.h"

#define MOST_BATCHED 8

struct compilation {
	struct compile_options options;
	struct object *object; /* NULL if it failed */
	bool is_late;	       /* it was ended at the deadline, or by Ctrl-C */
};

/* How many are worth running at once here. */
size_t batch_width(void);
/* All have ended when it returns, so none disturbs what is timed next. */
void batch_compile(const char *path, struct compilation *compilations, size_t count,
		   double deadline);

#endif
