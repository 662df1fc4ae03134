/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding out how two versions of a function are called, and how they call others. */
#ifndef ORDO_DRIVER_PROTOTYPES_H
#define ORDO_DRIVER_PROTOTYPES_H

#include "toolchain/options.h"
#include "verify/interface.h"

struct version_source {
	const char *path;
	const struct function *function;
};

/*
 * From their C or IR, or else from their code. It uses LLVM, so it belongs in a child process.
 * Returns false if the two have prototypes that do not agree.
 */
bool prototypes_find(const struct version_source versions[2], const struct compile_options *options,
		     double seconds, struct interface *interface);

#endif
