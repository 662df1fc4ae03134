// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/paired.h"

#include <math.h>

#define VERSIONS_PER_REFERENCE 4
#define ATTEMPTS 3
#define FEWEST_REPEATS 3
#define MOST_REPEATS 400
/* Where a sample takes longer than this, one that was disturbed is not taken again. */
#define COSTLY_SECONDS 0.01

static int sample(struct sampler *sampler, const struct version *reference,
		  const struct version *const *versions, size_t count, struct stopping_rule rule,
		  struct result *results, struct failure *failure)
{
	struct entrant entrants[COMPARED_MAX];
	struct experiment experiment = { .count = count,
					 .entrants = entrants,
					 .reference = { reference },
					 .reference_interval = MIN(count, VERSIONS_PER_REFERENCE),
					 .caller = CALLER_VARIES,
					 .results = results };
	int err;

	for (size_t i = 0; i < count; i++)
		entrants[i] = (struct entrant){ versions[i] };
	rule.attempts = sampler_sample_seconds(sampler) > COSTLY_SECONDS ? 1 : ATTEMPTS;
	rule.enough = (rule.samples + 1) / 2;
	err = sampler_run(sampler, &experiment, rule);
	*failure = experiment.failure;
	return err;
}

static void divide(const struct result *results, size_t count, enum core_state state,
		   double *ratios)
{
	for (size_t i = 0; i < count; i++) {
		double ratio =
			result_cost(&results[i], state) / result_cost(&results[count], state);

		ratios[i] = isnan(ratio) ? INFINITY : ratio;
	}
}

int paired_compare(struct sampler *sampler, const struct version *reference,
		   const struct version *const *versions, size_t count, u32 repeats, double *ratios,
		   struct failure *failure)
{
	struct stopping_rule rule = { repeats, sampler_attainable_state(sampler) };
	struct result results[COMPARED_MAX + 1];
	int err = sample(sampler, reference, versions, count, rule, results, failure);

	divide(results, count, rule.state, ratios);
	return err;
}

int paired_decide(const struct study *study, const struct version *reference,
		  const struct version *const *versions, size_t count, double seconds,
		  double *ratios)
{
	u32 repeats = CLAMP(sampler_affordable(study->sampler, count + 1, seconds), FEWEST_REPEATS,
			    MOST_REPEATS);
	struct stopping_rule rule = { repeats, sampler_attainable_state(study->sampler),
				      .together = true };
	struct result results[COMPARED_MAX + 1];
	struct failure failure;
	int err = sample(study->sampler, reference, versions, count, rule, results, &failure);

	divide(results, count, results_common_state(results, count + 1, (repeats + 2) / 3), ratios);
	return study_report_failure(study, err, &failure, "a candidate",
				    failure.index < count ? versions[failure.index] : reference);
}
