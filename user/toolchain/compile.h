/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a user's file of any kind to an object. */
#ifndef ORDO_TOOLCHAIN_COMPILE_H
#define ORDO_TOOLCHAIN_COMPILE_H

#include "base/words.h"
#include "object/object.h"
#include "target/operation.h"
#include "toolchain/options.h"

/*
 * Adds an object for each of the user's files, and after them the members of archives that the job
 * needs. A path may be "lib.a(member.o)".
 */
int compile_inputs(const struct words *paths, const struct compile_options *options,
		   struct program *program);
/* Of an archive, this gives only the member that is named, or that has the function. */
int compile_file(const char *path, const struct compile_options *options, struct object **object);
/* Assembles ordo's own text, in either syntax, without starting a compiler. `name` is for messages.
 */
int compile_assembly(const char *name, const char *text, struct object **object);

/* C or C++ as the LLVM in use optimises it without vectors, or IR as it is. Nothing is reported. */
bool compile_to_scalar_ir(const char *path, const struct compile_options *options,
			  struct buffer *ir);

/* Appends the macros that the compiler predefines with these options; nothing if it fails. */
void compile_list_macros(const struct compile_options *options, struct buffer *macros);

/*
 * What new code for a file may use. Inputs other than source have only what their instructions
 * show, unless the user names a processor.
 */
feature_set compile_features(const char *path, const struct compile_options *options);
/* Whether the flags ask more of code than the platform does, such as hardening or fixed registers.
 */
bool compile_constrains_code(const struct compile_options *options);

/* By its name: whether it is C or C++; whether it is IR; and whether LLVM generates its code. */
bool compile_is_source(const char *path);
bool compile_is_ir(const char *path);
bool compile_is_llvms(const char *path, const struct compile_options *options);

#endif
