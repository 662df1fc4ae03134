/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing a function's instructions from its IR, so that its carry chains stay whole. */
#ifndef ORDO_SELECT_SELECTOR_H
#define ORDO_SELECT_SELECTOR_H

#include "target/operation.h"
#include "toolchain/options.h"
#include "verify/meaning.h"
#include "verify/routine_proof.h"

/* What only measuring can decide. */
enum selector_style {
	STYLE_TWO_CHAINS = 1,
	STYLE_LOADED_CONSTANTS = 2,
	STYLE_SPLIT_FUNNELS = 4,
	SELECTOR_STYLES = 8,
};

/* Assembly that keeps every value in a slot. */
struct listing {
	struct buffer text;
	struct slot_hints hints;
};

struct selector {
	const char *path, *function; /* borrowed */
	feature_set features;
	struct buffer ir;
	struct routine routine;
	struct meaning meaning;
	VEC(struct listing) listings; /* of the styles so far */
};

/*
 * Reads a function of a C, C++ or IR file. `features` are those that its code may use. Returns
 * false, and says why, if it has anything but integer code. Call selector_free in either case.
 */
bool selector_open(struct selector *selector, const char *path, const char *function,
		   const struct compile_options *options, feature_set features, struct buffer *why);
/*
 * The file's object with the function in one style, proved against its IR. NULL, with no reason, if
 * it would be an earlier style's over again.
 */
struct object *selector_build(struct selector *selector, unsigned int style, struct buffer *why);
/* The last steps of that: it assembles a listing, proves it, and gives its values registers. */
struct object *selector_finish(const struct selector *selector, const struct listing *listing,
			       struct buffer *why);
/* Appends what tells a style from the plain one. */
void selector_describe(unsigned int style, struct buffer *text);
void selector_free(struct selector *selector);

#endif
