/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ordinary programs around a version: the object that would be shipped, compiled callers and the
 * system's C library, put together by `cc`. All files are in memory, so none is ever left behind.
 */
#ifndef ORDO_EXEC_HOSTED_BUILD_H
#define ORDO_EXEC_HOSTED_BUILD_H

#include "exec/version.h"
#include "exec/workload.h"

enum hosted_link {
	HOSTED_PIE,
	HOSTED_LIBRARY, /* the user's objects are a shared library */
	HOSTED_FIXED,
	HOSTED_LINKS,
};

/* Open files, which stay their builder's. */
struct hosted_program {
	int executable;
	int library; /* to preload, or -1 */
};

/* By which a child can open a file that it inherits. The caller frees it. */
static inline char *hosted_path_of(int file)
{
	return xasprintf("/proc/self/fd/%d", file);
}

struct hosted_builder;

/* Borrows the workload. */
struct hosted_builder *hosted_builder_create(const struct workload *workload);
void hosted_builder_free(struct hosted_builder *builder);

/*
 * Links a version only once in each way, which also has other addresses. -ENOEXEC is explained in
 * `why`, and not reported.
 */
int hosted_builder_link(struct hosted_builder *builder, const struct version *version,
			enum hosted_link link, struct hosted_program *program, struct buffer *why);

#endif
