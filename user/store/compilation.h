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
	struct words flags;    /* without files, and without what says what to write and where */
	struct words sources;
	const char *output; /* of -o, or NULL */
	enum product product;
	bool is_for_lto;
};

void compilation_parse(char *const *argv, struct compilation *compilation);
/* Where the object of one of its sources goes. The caller frees it. */
char *compilation_object(const struct compilation *compilation, const char *source);
/* As --cc and --cflags take them. The caller frees them. */
char *compilation_quote_compiler(const struct compilation *compilation);
char *compilation_quote_flags(const struct compilation *compilation);
void compilation_free(struct compilation *compilation);

#endif
