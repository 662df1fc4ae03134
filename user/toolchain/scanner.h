/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tokens of C or C++ as the preprocessor leaves it. A scanner starts as `{ text }`. */
#ifndef ORDO_TOOLCHAIN_SCANNER_H
#define ORDO_TOOLCHAIN_SCANNER_H

#include "base/buffer.h"

struct scanner {
	const char *token; /* the current one; a literal includes its quotes */
	size_t length;
	int braces;	  /* that are open, apart from those of namespaces and extern "C" */
	bool opens_scope; /* the next brace is one of those */
	bool in_system_header;
	bool is_system_text; /* also where gcc expands a system header's macro */
	size_t omp_pragmas;  /* so far, outside system headers */
};

/* False at the end. */
bool scanner_advance(struct scanner *scanner);
bool is_word_letter(char letter);
u64 token_hash(const struct scanner *scanner);
bool token_is(const struct scanner *scanner, const char *word);
/* `words` ends with NULL. Each also stands for its forms with underscores, such as __asm__. */
bool token_among(const struct scanner *scanner, const char *const *words);

#define TOKEN_AMONG(scanner, ...) token_among(scanner, (const char *const[]){ __VA_ARGS__, NULL })

#endif
