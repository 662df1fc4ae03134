/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The function as LLVM's other schedulers compile it. They lend a search their order, no more. */
#ifndef ORDO_DRIVER_MODELS_H
#define ORDO_DRIVER_MODELS_H

#include "code/function.h"
#include "toolchain/compile.h"

struct models {
	struct program compiled;
	VEC(struct function *) functions;
};

/* As many as there is time for. There are none of code that LLVM did not generate. */
struct models models_compile(const struct function *function, struct compile_options options,
			     double deadline);
void models_free(struct models *models);

#endif
