/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One file on its way to an object: what the steps inside this folder share. */
#ifndef ORDO_TOOLCHAIN_UNIT_H
#define ORDO_TOOLCHAIN_UNIT_H

#include "object/object.h"
#include "toolchain/compiler.h"
#include "toolchain/options.h"

/* A static function that the compiler is told to keep. */
struct kept_function {
	char *name;
	bool is_called; /* by the timed code, which therefore may not inline it */
};

struct unit {
	const char *path;
	const struct compile_options *options;
	struct buffer contents; /* each step replaces them with its product */
	struct words cflags;	/* the user's */
	struct words flags;	/* all that the compiler gets */
	struct compiler compiler;
	struct buffer original; /* the C source as read */
	struct buffer marked;	/* the same preprocessed, with `kept` marked; empty if none is */
	VEC(struct kept_function) kept;
	struct buffer signatures;      /* the lines of that section */
	struct buffer profile_warning; /* the compiler's, if it could not use a profile */
};

void unit_init(struct unit *unit, const char *path, const struct compile_options *options);
void unit_free(struct unit *unit);
/* Sets `flags` for generating code, for the CPU `march` unless that is NULL. */
void unit_choose_flags(struct unit *unit, const char *march);
/* Ends a step: its product becomes the contents, or its failure is reported. Frees the result. */
int unit_finish_step(struct unit *unit, const char *tool, struct process_result *result);
/* Removes what editors add and LLVM rejects: a byte order mark and carriage returns. */
void unit_clean_text(struct buffer *text);
/* The function that is timed, and the one that is reordered. */
const char *compile_entry(const struct compile_options *options);
const char *compile_function(const struct compile_options *options);

/* Each of these turns the contents into an object's bytes. */
int unit_compile_c(struct unit *unit);
int unit_compile_ir(struct unit *unit, const char *march);
int unit_assemble(struct unit *unit);
/* Turns C into bitcode instead. */
int unit_make_scalar_ir(struct unit *unit);
/* For the compiler's own output, and for ordo's. */
int unit_assemble_generated(struct unit *unit);
int unit_assemble_quickly(struct unit *unit);

/* Runs a compiler on the C source, or on `text`, preprocessed, unless that is NULL. */
bool unit_run_on_c(const struct unit *unit, const struct compiler *compiler,
		   const struct words *flags, const char *mode, const struct buffer *text,
		   struct process_result *result);
/* Gives what that compiler makes of the original C source, with the functions in `kept` marked. */
bool unit_preprocess(const struct unit *unit, const struct compiler *compiler,
		     const struct words *flags, struct process_result *result);
/* Fills `signatures` for C. Returns NULL, or why every memory access had to be put in order. */
const char *unit_describe_c(struct unit *unit);

#endif
