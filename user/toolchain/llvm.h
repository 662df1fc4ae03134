/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LLVM, always in a child process: it exits on some bad inputs, and its options stick. The results
 * are those of process_call, with the product as output and LLVM's complaints as errors.
 */
#ifndef ORDO_TOOLCHAIN_LLVM_H
#define ORDO_TOOLCHAIN_LLVM_H

#include "base/process.h"
#include "base/words.h"

#define COMPILE_SECONDS 300

struct llvm_job {
	const char *name;	    /* of the user's file */
	const struct buffer *input; /* IR as text or bitcode; or assembly */
	int level;		    /* of code generation, 0 to 3 */
	const char *march;	    /* replaces each function's CPU, unless NULL */
	bool fixed_address;	    /* generate code that is not position-independent */
	const struct words *flags;  /* LLVM's own options, or NULL */
	const char *passes;	    /* a pipeline to run first, or NULL */
};

/* IR to an object that carries its functions' signatures. */
bool llvm_compile(const struct llvm_job *job, struct process_result *result);
/* Assembly to an object. */
bool llvm_assemble(const struct llvm_job *job, struct process_result *result);
/* IR to assembly directives with the signatures that hold for any compiler's code. */
bool llvm_describe(const struct llvm_job *job, struct process_result *result);

#endif
