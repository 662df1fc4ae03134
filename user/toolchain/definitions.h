/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions and variables that preprocessed C defines at its top level. */
#ifndef ORDO_TOOLCHAIN_DEFINITIONS_H
#define ORDO_TOOLCHAIN_DEFINITIONS_H

#include "toolchain/scanner.h"

struct definition {
	const char *start, *end; /* the second is at its last token */
	const char *body;	 /* a function's opening brace, or NULL */
	u64 name;		 /* as token_hash gives it */
	bool is_private_state;	 /* a static variable that is not known to be constant */
};

struct definitions {
	struct definition *at;
	size_t count, room;
};

/*
 * A variable gets one for each word that may be its name, so there may be too many. False if there
 * is a function with a declarator that is not understood.
 */
bool definitions_list(const char *text, struct definitions *definitions);
/* Whether a function has a static variable of its own that is not known to be constant. */
bool definition_has_state(const struct definition *function);

#endif
