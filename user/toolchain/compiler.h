/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A compiler driver, and what it says of itself. */
#ifndef ORDO_TOOLCHAIN_COMPILER_H
#define ORDO_TOOLCHAIN_COMPILER_H

#include "toolchain/tool.h"

enum compiler_family {
	COMPILER_OTHER,
	COMPILER_GCC,
	COMPILER_CLANG
};

struct compiler {
	const char *name;     /* as the user gave it; borrowed */
	struct words command; /* as in make's CC, a launcher may come first and flags last */
	/* The rest is from compiler_identify, and is zero where the driver does not tell. */
	enum compiler_family family;
	int major;
	char version[160], cpu[64];
	struct words effective; /* the flags after wrappers, response files and defaults */
};

/* NULL and "clang" mean the clang of the LLVM in use. */
void compiler_init(struct compiler *compiler, const char *name);
/* Asks what it would run with these flags. A failure is left for the real command to report. */
void compiler_identify(struct compiler *compiler, const struct words *flags);
void compiler_free(struct compiler *compiler);

/*
 * Runs it with `flags`, then the words of `mode`, so that the flags yield, and then `path`, or else
 * `input` on standard input. The product is the result's output.
 */
bool compiler_run(const struct compiler *compiler, const struct words *flags, const char *mode,
		  const char *path, const struct buffer *input, struct process_result *result);

/* Says, once in a process, if -march=native came to `cpu` only because `who` is too old. */
void compiler_check_native(const char *who, const char *cpu, bool is_for_ir);

#endif
