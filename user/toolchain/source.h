/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading C and C++ as the preprocessor leaves it, token by token. That is the one view of a source
 * file which every compiler gives, and in which its own macros and the user's flags have had
 * effect.
 */
#ifndef ORDO_TOOLCHAIN_SOURCE_H
#define ORDO_TOOLCHAIN_SOURCE_H

#include "base/buffer.h"

/* Appends the signature section's lines for global register variables. */
void source_print_reserved(const char *text, struct buffer *lines);
/* Counts, outside system headers, the words that may put memory accesses in order. */
size_t source_count_ordering(const char *text);
/* Whether the user's words in `text` all come, in their order, in another compiler's view of it. */
bool source_is_covered(const char *text, const char *other);
/* Whether it asks for a calling convention that is so new that an older clang would ignore it. */
bool source_names_new_convention(const char *text);

struct private_function {
	size_t offset; /* where an attribute can be inserted into its first declaration */
	bool is_always_inline, has_parameters;
};

/* Looks for a function that is declared static or inline. */
bool source_find_private(const char *text, const char *name, struct private_function *found);

#endif
