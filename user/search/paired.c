// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/paired.h"

#include <math.h>

#define VERSIONS_PER_REFERENCE 4
#define ATTEMPTS 3
/* Where a sample takes longer than this, one that was disturbed is not taken again. */
#define COSTLY_SECONDS 0.01

int paired_compare(struct sampler *sampler, const struct version *reference,
		   const struct version *const *versions, size_t count, u32 repeats, double *ratios,
		   struct failure *failure)
{
	struct entrant entrants[COMPARED_MAX];
	struct result results[COMPARED_MAX + 1];
	struct experiment experiment = { .count = count,
					 .entrants = entrants,
					 .reference = { reference },
					 .reference_interval = MIN(count, VERSIONS_PER_REFERENCE),
					 .caller = CALLER_VARIES,
					 .results = results };
	bool is_costly = sampler_sample_seconds(sampler) > COSTLY_SECONDS;
	struct stopping_rule rule = { repeats, sampler_attainable_state(sampler),
				      is_costly ? 1 : ATTEMPTS, .enough = (repeats + 1) / 2 };
	int err;

	for (size_t i = 0; i < count; i++)
		entrants[i] = (struct entrant){ versions[i] };
	err = sampler_run(sampler, &experiment, rule);
	*failure = experiment.failure;
	for (size_t i = 0; i < count; i++) {
		double ratio = result_cost(&results[i], rule.state) /
			       result_cost(&results[count], rule.state);

		ratios[i] = isnan(ratio) ? INFINITY : ratio;
	}
	return err;
}
