/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ordinary programs around a version: the object that would be shipped, compiled callers and the
 * system's C library, put together by `cc`. All files are in memory, so none is ever left behind.
 */
#ifndef ORDO_EXEC_HOSTED_BUILD_H
#define ORDO_EXEC_HOSTED_BUILD_H

#include "exec/version.h"
#include "exec/workload.h"

struct hosted_builder;

/* Borrows the workload. */
struct hosted_builder *hosted_builder_create(const struct workload *workload);
void hosted_builder_free(struct hosted_builder *builder);

/*
 * Gives an executable's file, which stays the builder's and is linked only once. Each `build` has
 * other addresses. -ENOEXEC is explained in `why`, and not reported.
 */
int hosted_builder_link(struct hosted_builder *builder, const struct version *version, u32 build,
			int *program, struct buffer *why);

#endif
