// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/incumbent.h"

#include <math.h>

#include "sched/equivalence.h"
#include "search/paired.h"

#define FEWEST_REPEATS 3
#define MOST_REPEATS 150

struct incumbent incumbent_make(struct study *study, struct version version,
				double challenge_seconds)
{
	return (struct incumbent){ study, version, .challenge_seconds = challenge_seconds,
				   .quiet_gain = NAN };
}

void incumbent_free(struct incumbent *incumbent)
{
	version_free(&incumbent->version);
	vec_for_each(version, &incumbent->former)
		version_free(version);
	vec_free(&incumbent->former);
}

static void replace(struct incumbent *incumbent, struct version challenger)
{
	if (incumbent->former.count == FORMER_INCUMBENTS) {
		version_free(incumbent->former.at);
		memmove(incumbent->former.at, incumbent->former.at + 1,
			--incumbent->former.count * sizeof(challenger));
	}
	vec_push(&incumbent->former, incumbent->version);
	incumbent->version = challenger;
}

int incumbent_challenge_version(struct incumbent *incumbent, struct version challenger,
				double *ratio)
{
	struct study *study = incumbent->study;
	const struct version *versions[] = { &challenger, study_baseline(study) };
	u32 repeats = sampler_affordable(study->sampler, 3, incumbent->challenge_seconds);
	bool is_quiet = sampler_attainable_state(study->sampler) == CORE_QUIET;
	double ratios[ARRAY_SIZE(versions)];
	struct failure failure;
	int err =
		paired_compare(study->sampler, &incumbent->version, versions, ARRAY_SIZE(versions),
			       CLAMP(repeats, FEWEST_REPEATS, MOST_REPEATS), ratios, &failure);
	bool wins = !err && ratios[0] < 1;

	err = study_report_failure(study, err, &failure, "a candidate", &challenger);
	*ratio = ratios[0];
	if (wins)
		replace(incumbent, challenger);
	else
		version_free(&challenger);
	if (err || !isfinite(ratios[1]))
		return err;
	incumbent->gain = 1 - (wins ? ratios[0] : 1) / ratios[1];
	if (is_quiet)
		incumbent->quiet_gain = incumbent->gain;
	return incumbent->after_challenge ? incumbent->after_challenge(incumbent->context) : 0;
}

int incumbent_challenge(struct incumbent *incumbent, const struct function *function, u32 placement,
			double *ratio)
{
	const struct study *study = incumbent->study;
	int err = equivalence_check(study->space->reference, function,
				    study->space->rules.strict_memory);

	*ratio = INFINITY;
	if (err)
		return err;
	return incumbent_challenge_version(
		incumbent, study_version(study, function_clone(function), placement), ratio);
}
