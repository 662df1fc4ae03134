// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/placement.h"

#include <math.h>

#include "target/target.h"

/* Compilers align functions to this, so a linker can give an object any multiple of it. */
#define FUNCTION_ALIGNMENT 16
#define ENOUGH_SAMPLES 5
#define ATTEMPTS 2

static void add(struct placements *placements, struct version version)
{
	for (size_t i = 0; i < placements->count; i++) {
		if (version_lead(&placements->at[i]) == version_lead(&version)) {
			version_free(&version);
			return;
		}
	}
	placements->costs[placements->count] = NAN;
	placements->at[placements->count++] = version;
}

void placements_list(struct placements *placements, const struct function *function, u32 hot_block)
{
	struct version first = version_make(function_clone(function), hot_block, 0);

	*placements = (struct placements){ 0 };
	first.placement = (function->start + first.code.blocks.at[hot_block].offset) % CACHE_LINE;
	add(placements, first);
	for (u32 step = FUNCTION_ALIGNMENT; step <= CACHE_LINE && !function->pinned;
	     step += FUNCTION_ALIGNMENT)
		add(placements,
		    version_make(function_clone(function), hot_block,
				 step < CACHE_LINE ? (first.placement + step) % CACHE_LINE : 0));
}

static void swap(struct placements *placements, size_t a, size_t b)
{
	SWAP(placements->at[a], placements->at[b]);
	SWAP(placements->costs[a], placements->costs[b]);
}

int placements_rank(struct placements *placements, struct sampler *sampler,
		    struct instrument *instrument, double seconds, struct experiment *experiment)
{
	u32 samples = sampler_affordable(sampler, placements->count, seconds);
	u32 enough = MIN(samples, ENOUGH_SAMPLES);
	struct entrant entrants[MOST_PLACEMENTS];
	struct result results[MOST_PLACEMENTS];
	enum core_state state;
	int err;

	for (size_t i = 0; i < placements->count; i++)
		entrants[i] = (struct entrant){ &placements->at[i], i, instrument };
	experiment->count = placements->count;
	experiment->entrants = entrants;
	experiment->results = results;
	experiment->caller = CALLER_VARIES;
	err = sampler_run(sampler, experiment,
			  (struct stopping_rule){ samples, CORE_QUIET, samples > 1 ? ATTEMPTS : 1,
						  .together = true });
	experiment->entrants = NULL;
	experiment->results = NULL;
	state = results_common_state(results, placements->count, enough);
	placements->is_doubtful = state != CORE_QUIET;
	for (size_t i = 0; i < placements->count; i++) {
		placements->costs[i] = result_cost(&results[i], state);
		for (size_t j = i; j && placements->costs[j] < placements->costs[j - 1]; j--)
			swap(placements, j, j - 1);
	}
	return err;
}

void placements_prefer(struct placements *placements, u32 placement)
{
	for (size_t i = 1; i < placements->count; i++)
		if (placements->at[i].placement == placement)
			swap(placements, 0, i);
	placements->is_doubtful = false;
}

void placements_free(struct placements *placements)
{
	while (placements->count)
		version_free(&placements->at[--placements->count]);
}
