// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/summary.h"

#include <math.h>

static struct schedule_summary summarize_place(const struct run *run, const struct ranking *ranking,
					       size_t place)
{
	u32 schedule;
	double cost;

	if (place >= ranking->by_cost.count)
		return (struct schedule_summary){ NULL, NAN, NAN };
	schedule = ranking->by_cost.at[place];
	cost = ranking->schedules[schedule].cost;
	return (struct schedule_summary){ run_rank(run, schedule), cost,
					  1 - cost / ranking->baseline.cost };
}

/* The lowest of many noisy figures is too low, so a confirmed gain replaces it. */
static struct best_summary summarize_best(const struct run *run, const struct ranking *ranking)
{
	const struct verdict_record *verdict = &run->verdict;

	if (!run_has(run, RECORD_VERDICT))
		return (struct best_summary){ summarize_place(run, ranking, 0), NAN, NAN,
					      .confirmed_cost = NAN };
	return (struct best_summary){
		.schedule = { verdict->rank, ranking->baseline.cost * (1 - verdict->gain),
			      verdict->gain },
		.gain_low = verdict->gain_low,
		.gain_high = verdict->gain_high,
		.confirmed = true,
		.verdict = verdict,
		.confirmed_cost = verdict->cost,
	};
}

/* It was measured later than the schedules, so only its ratio to the baseline carries over. */
static struct second_baseline_summary
summarize_second_baseline(const struct second_baseline_record *second,
			  const struct ranking *ranking)
{
	double ratio = second->same_code ? 1 : second->cost / second->baseline_cost;

	return (struct second_baseline_summary){ ranking->baseline.cost * ratio,
						 second->same_code };
}

static struct starts_summary summarize_starts(const struct run *run)
{
	const struct starts_record *record = &run->starts;

	return (struct starts_summary){ record,
					run->verdict.improved ? record->start : record->reference,
					run->verdict.improved ? record->start_gain : 0,
					&run->verdict.proof };
}

static const char *coverage_of(const struct run *run, const struct ranking *ranking)
{
	u64 count;

	if (run->space.exact && parse_unsigned(run->space.schedules, &count) &&
	    count == ranking->by_cost.count)
		return COVERAGE_ALL;
	if (run_has(run, RECORD_SEARCH) || text_map_get(&run->header.settings, "sample"))
		return COVERAGE_RANDOM;
	return COVERAGE_PART;
}

struct summary summary_of(const struct run *run, const struct ranking *ranking)
{
	const struct search_record *search = run_has(run, RECORD_SEARCH) ? &run->search : NULL;
	u64 measured = search ? search->measured : ranking->by_cost.count;

	return (struct summary){
		.function = run->header.function,
		.entry = run->header.entry,
		.backend = run->calibration.backend,
		.unit = run->calibration.unit,
		.cpu = run->header.host.cpu,
		.compiler = &run->header.compiler,
		.calls = run->calibration.calls,
		.warmup = run->calibration.warmup,
		.schedules = run->space.schedules,
		.exact = run->space.exact,
		.measured = measured,
		/* A sample is stored only once its schedule has been verified. */
		.verified = measured,
		.enumerated = ranking->by_cost.count,
		.coverage = coverage_of(run, ranking),
		.samples = ranking->samples,
		.disturbed = ranking->samples - ranking->undisturbed,
		.complete = run_is_complete(run),
		.clocks = { run->seconds, run->seconds_in_kernel },
		.baseline = { &run->baseline, ranking->baseline.cost },
		.best = summarize_best(run, ranking),
		.worst = summarize_place(run, ranking, ranking->by_cost.count - 1),
		.improved = run->verdict.improved,
		.has_second_baseline = run_has(run, RECORD_SECOND_BASELINE),
		.second_baseline = summarize_second_baseline(&run->second_baseline, ranking),
		.search = search,
		.has_starts = run_has(run, RECORD_STARTS),
		.starts = summarize_starts(run),
	};
}
