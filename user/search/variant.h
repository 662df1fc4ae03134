/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The graphs that a search draws on, and recipes that make a trial of one again. */
#ifndef ORDO_SEARCH_VARIANT_H
#define ORDO_SEARCH_VARIANT_H

#include "search/trial.h"
#include "synth/synthesis.h"

struct variants {
	VEC(struct variant *) all;   /* the input's own first */
	struct synthesis *synthesis; /* of the input's graph */
};

/* Returns why the function has no graph, or NULL. */
const char *variants_init(struct variants *variants, const struct workshop *workshop,
			  struct graph_options options, const double *block_shares);
void variants_free(struct variants *variants);
/* The input's graph with those rewrites, which may be none. */
const struct variant *variants_rewrite(struct variants *variants, const struct workshop *workshop,
				       const struct rewrites *rewrites);
/* One that variants_rewrite gave with a region pipelined, or itself for region 0. NULL if it cannot
 * be. */
const struct variant *variants_get(struct variants *variants, const struct workshop *workshop,
				   const struct variant *base, u32 region, u32 cut);
/* NULL if the move does not apply. */
const struct variant *variants_reshape(struct variants *variants, const struct workshop *workshop,
				       const struct variant *parent, struct reshaping move);
/* Frees those that were made since there were `count`. Nothing may still use them. */
void variants_drop_since(struct variants *variants, size_t count);
const struct variant *variants_find(const struct variants *variants, const struct trial *trial);

void recipe_write(const struct variant *variant, const struct trial *trial, struct buffer *recipe);
/* The options that a recipe's graph was lifted with. Returns false if it is none. */
bool recipe_read_options(const struct buffer *recipe, struct graph_options *options);
/* NULL if it is not for these graphs. */
struct trial *recipe_follow(struct variants *variants, const struct workshop *workshop,
			    const struct buffer *recipe, u32 placement);

#endif
