/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One turn of a search: the order, registers and placement of one block of the incumbent. */
#ifndef ORDO_SEARCH_BLOCK_SEARCH_H
#define ORDO_SEARCH_BLOCK_SEARCH_H

#include "search/incumbent.h"
#include "search/strategy.h"

struct block_search_options {
	u32 block; /* of the input */
	const struct strategy *strategy;
	double deadline;
	bool renames;
	bool is_opening; /* the block has not been searched yet, so other starting points are tried
			  */
	/* The function as other schedulers compiled it, for starting points. */
	struct function *const *models;
	size_t model_count;
};

int block_search(struct incumbent *incumbent, const struct block_search_options *options);

#endif
