/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LLVM, always in a child process: it exits on some bad inputs, and its options stick. The results
 * are those of process_call, with the product as output and LLVM's complaints as errors.
 */
#ifndef ORDO_TOOLCHAIN_LLVM_H
#define ORDO_TOOLCHAIN_LLVM_H

#include "code/routine.h"
#include "toolchain/tool.h"

/* How the line begins that says which LLVM some IR needs. */
#define LLVM_TOO_OLD "ordo reads the IR of LLVM"

struct llvm_job {
	const char *name;	    /* of the user's file */
	const struct buffer *input; /* IR as text or bitcode; or assembly */
	int level;		    /* of code generation, 0 to 3 */
	const char *march;	    /* replaces each function's CPU, unless NULL */
	bool fixed_address;	    /* generate code that is not position-independent */
	const struct words *flags;  /* LLVM's own options, or NULL */
	const char *passes;	    /* a pipeline to run first, or NULL */
	const char *function;	    /* to read, or whose body to replace */
	const char *body;	    /* assembly that llvm_compile puts in its place, or NULL */
	bool renames_fitted; /* what is described has no static function with other parameters */
};

struct llvm_prepared {
	const char *cpu;	/* of the first function */
	const char *code_model; /* clang's flag for the one that the IR asks for, or empty */
	const char *signatures;
	struct buffer bitcode;
};

/* How the code that is to be described relates to the IR. */
enum llvm_trust {
	LLVM_SAME_CODE,	     /* it is generated from it */
	LLVM_SAME_SOURCE,    /* it is another compiler's, and the IR is not yet optimised */
	LLVM_SIMILAR_SOURCE, /* the same, but that compiler may have seen other statements */
};

/* IR to IR that a compiler is to generate code from. `prepared` borrows from the result. */
bool llvm_prepare(const struct llvm_job *job, struct process_result *result,
		  struct llvm_prepared *prepared);
/*
 * IR to an object that carries its functions' signatures, at once. It is for measuring and not for
 * shipping, since LLVM-C leaves out what a compiler's driver would set.
 */
bool llvm_compile(const struct llvm_job *job, struct process_result *result);
/* One function of the IR as a routine. Call routine_free even if it fails. */
bool llvm_read_routine(const struct llvm_job *job, struct process_result *result,
		       struct routine *routine);
/* Assembly to an object. */
bool llvm_assemble(const struct llvm_job *job, struct process_result *result);
/* IR to the lines of the signature section. */
bool llvm_describe(const struct llvm_job *job, enum llvm_trust trust,
		   struct process_result *result);

#endif
