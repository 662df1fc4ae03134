/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a build asks of its compiler, read from a command line in gcc's style. */
#ifndef ORDO_STORE_COMPILATION_H
#define ORDO_STORE_COMPILATION_H

#include "base/words.h"

enum product {
	PRODUCT_PROGRAM, /* or a shared library */
	PRODUCT_OBJECT,
	PRODUCT_OTHER, /* text, or nothing */
};

struct compilation {
	struct words words;    /* all, with response files read */
	struct words compiler; /* a launcher may come first */
	struct words flags; /* without files, the linker's, and what says what to write and where */
	struct words debugging; /* the flags that ask for such information */
	struct words sources;
	const char *output; /* of -o, or NULL */
	enum product product;
	bool is_for_lto;
};

void compilation_parse(char *const *argv, struct compilation *compilation);
/* The object or program that one of its sources goes into. The caller frees it. */
char *compilation_output(const struct compilation *compilation, const char *source);
/* The command for one source alone. It makes the same code only if all options were understood. */
void compilation_isolate(const struct compilation *compilation, const char *source,
			 const char *object, struct compilation *alone);
/* Adds its words, but for those that ask for a list of headers. */
void compilation_add_words_without_lists(const struct compilation *compilation, struct words *argv);
/* As --cc and --cflags take them. The caller frees them. */
char *compilation_quote_compiler(const struct compilation *compilation);
char *compilation_quote_flags(const struct compilation *compilation);
void compilation_free(struct compilation *compilation);

#endif
