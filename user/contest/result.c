// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/result.h"

#include <math.h>

#include "timing/replication.h"

static const char *const standings[] = { [STANDING_VERIFIED] = "verified",
					 [STANDING_WRONG] = "wrong",
					 [STANDING_CRASHED] = "crashed",
					 [STANDING_HUNG] = "hung",
					 [STANDING_UNBUILT] = "unbuilt" };

static struct contender_record describe(const struct contender *contender)
{
	const struct contender *judged = contender->twin ?: contender;
	struct contender_record record = { xstrdup(contender->name),
					   contender_is_verified(contender),
					   standings[contender->standing],
					   contender->cost.mean,
					   contender->cost.low,
					   contender->cost.high,
					   contender->gain.mean,
					   contender->gain.low,
					   contender->gain.high,
					   .beats = NAN };

	vec_for_each(name, &judged->unchecked)
		words_add(&record.unchecked, *name);
	record.has_entry_offset = record.correct;
	if (record.correct)
		record.entry_offset = version_lead(judged->placements.at);
	else
		record.reason = xstrdup(buffer_text(&judged->why));
	if (contender->twin)
		record.same_as = xstrdup(judged->name);
	return record;
}

struct contest_record contest_describe(const struct contest *contest,
				       const struct passes_record *passes)
{
	const struct contender *winner = contest_winner(contest);
	struct contest_record record = { contest->function,
					 contest->workload.entry,
					 contest->options.backend,
					 calibration_unit(&contest->calibration),
					 xstrdup(contest->contenders.at[0]->name),
					 xstrdup(winner->name),
					 winner->gain.low > SMALLEST_GAIN,
					 contest->tolerance.relative,
					 .has_passes = passes };

	vec_for_each(contender, &contest->contenders) {
		vec_push(&record.contenders, describe(*contender));
		/* fmin takes a missing cost for infinity. */
		for (struct contender_record *entry = vec_last(&record.contenders);
		     entry > record.contenders.at &&
		     fmin(entry->cost, INFINITY) < fmin(entry[-1].cost, INFINITY);
		     entry--)
			SWAP(entry[0], entry[-1]);
	}
	record.data = data_describe(&contest->contenders.at[0]->workload, &contest->calibration,
				    &contest->data, &record.caveats);
	if (contest->state != CORE_QUIET)
		words_add(&record.caveats,
			  "the core was seldom quiet, and the ranking may be another "
			  "when it is; run again to see");
	if (passes) {
		record.passes = *passes;
		record.passes.pipeline = xstrdup(passes->pipeline);
	}
	return record;
}

void contest_relate(struct contest_record *record, const struct ranking *ranking,
		    double baseline_cost)
{
	double scale = ranking->baseline.cost / baseline_cost;

	vec_for_each(entry, &record->contenders) {
		size_t slower = 0;

		if (!isfinite(scale * entry->cost))
			continue;
		entry->cost *= scale;
		entry->cost_low *= scale;
		entry->cost_high *= scale;
		vec_for_each(schedule, &ranking->by_cost)
			slower += ranking->schedules[*schedule].cost > entry->cost;
		if (ranking->by_cost.count)
			entry->beats = (double)slower / (double)ranking->by_cost.count;
	}
}
