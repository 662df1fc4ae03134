// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/contest.h"

#include <math.h>
#include <stdio.h>

/* Less than this is within what another program's surroundings would change. */
#define SMALLEST_GAIN 0.005

static const char *const standings[] = { [STANDING_VERIFIED] = "verified",
					 [STANDING_WRONG] = "wrong",
					 [STANDING_CRASHED] = "crashed",
					 [STANDING_HUNG] = "hung",
					 [STANDING_UNBUILT] = "unbuilt" };

static json_t *describe(const struct contender *contender)
{
	const struct contender *judged = contender->twin ?: contender;
	json_t *unchecked = json_array();
	json_t *entry = json_pack(
		"{sosbss sososo sososo so}", "name", json_text(contender->name), "correct",
		contender_is_verified(contender), "status", standings[contender->standing], "cost",
		json_figure(contender->cost.mean), "cost_low", json_figure(contender->cost.low),
		"cost_high", json_figure(contender->cost.high), "gain",
		json_figure(contender->gain.mean), "gain_low", json_figure(contender->gain.low),
		"gain_high", json_figure(contender->gain.high), "unchecked", unchecked);

	vec_for_each(name, &judged->unchecked)
		json_array_append_new(unchecked, json_text(*name));
	if (contender_is_verified(contender))
		json_object_set_new(entry, "entry_offset", json_integer(contender->lead));
	else
		json_object_set_new(entry, "reason", json_text(buffer_text(&judged->why)));
	if (contender->twin)
		json_object_set_new(entry, "same_as", json_text(judged->name));
	return entry;
}

static bool ranks_before(const json_t *a, const json_t *b)
{
	/* fmin takes a missing cost for infinity. */
	return fmin(json_get_figure(a, "cost"), INFINITY) <
	       fmin(json_get_figure(b, "cost"), INFINITY);
}

json_t *contest_to_json(const struct contest *contest, const struct passes_result *passes)
{
	const struct contender *winner = contest_winner(contest);
	json_t *ranked = json_array();
	json_t *record = json_pack(
		"{sosossss sososbsf so}", "function", json_text(contest->function), "entry",
		json_text(contest->workload.entry), "backend", contest->options.backend, "unit",
		contest->unit, "reference", json_text(contest->contenders.at[0]->name), "winner",
		json_text(winner->name), "winner_is_faster", winner->gain.low > SMALLEST_GAIN,
		"tolerance", contest->tolerance.relative, "contenders", ranked);

	vec_for_each(contender, &contest->contenders) {
		json_t *entry = describe(*contender);
		size_t place = json_array_size(ranked);

		while (place && ranks_before(entry, json_array_get(ranked, place - 1)))
			place--;
		json_array_insert_new(ranked, place, entry);
	}
	if (passes)
		json_object_set_new(
			record, "passes",
			json_pack("{ssss sIsIsIsIsI sf}", "pipeline", passes->pipeline, "strategy",
				  passes->strategy, "pipelines", (json_int_t)passes->pipelines,
				  "lost", (json_int_t)passes->lost, "objects",
				  (json_int_t)passes->objects, "rejected",
				  (json_int_t)passes->rejected, "measured",
				  (json_int_t)passes->measured, "seconds", passes->seconds));
	return record;
}

void contest_relate(json_t *record, const struct ranking *ranking, double baseline_cost)
{
	static const char *const keys[] = { "cost", "cost_low", "cost_high" };
	double scale = ranking->baseline.cost / baseline_cost;
	size_t index, count = ranking->by_cost.count;
	json_t *entry;

	json_array_foreach(json_object_get(record, "contenders"), index, entry) {
		size_t slower = 0;

		if (!isfinite(scale * json_get_figure(entry, "cost")))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			json_object_set_new(entry, keys[i],
					    json_figure(scale * json_get_figure(entry, keys[i])));
		vec_for_each(schedule, &ranking->by_cost)
			slower +=
				ranking->schedules[*schedule].cost > json_get_figure(entry, "cost");
		if (count)
			json_object_set_new(entry, "beats",
					    json_real((double)slower / (double)count));
	}
}

static void print_name(const json_t *record, const json_t *entry)
{
	const char *name = json_get_text(entry, "name"), *twin = json_get_text(entry, "same_as");

	printf("  %s%s", name,
	       equals(name, json_get_text(record, "reference")) ? "  (baseline)" : "");
	if (*twin)
		printf("  (same code as %s)", twin);
	printf("\n");
}

static void print_row(const json_t *record, const json_t *entry, bool has_schedules)
{
	const json_t *unchecked = json_object_get(entry, "unchecked");
	int indent = has_schedules ? 56 : 49;
	double cost = json_get_figure(entry, "cost");

	if (json_is_true(json_object_get(entry, "correct"))) {
		printf("%12.2f %12.2f to %-12.2f %6.2fx", cost, json_get_figure(entry, "cost_low"),
		       json_get_figure(entry, "cost_high"),
		       1 / (1 - json_get_figure(entry, "gain")));
		if (has_schedules)
			printf(" %5.1f%%", 100 * json_get_figure(entry, "beats"));
		print_name(record, entry);
	} else {
		printf("%12s%*s", json_get_text(entry, "status"), indent - 12, "");
		print_name(record, entry);
		printf("%14s%s\n", "", json_get_text(entry, "reason"));
		return;
	}
	for (size_t i = 0; i < json_array_size(unchecked); i++)
		printf("%*s%s%s%s", i ? 0 : indent + 4, "", i ? ", " : "statics not compared: ",
		       json_string_value(json_array_get(unchecked, i)),
		       i + 1 == json_array_size(unchecked) ? "\n" : "");
}

static void print_verdict(const json_t *record, const json_t *winner)
{
	const char *name = json_get_text(winner, "name");

	if (equals(name, json_get_text(record, "reference")))
		printf("\nNo contender is faster than the baseline.\n");
	else
		printf("\n%s is %s the baseline: a gain of %.1f%% (99%% interval %.1f%% to %.1f%%).\n",
		       name,
		       json_is_true(json_object_get(record, "winner_is_faster"))
			       ? "faster than"
			       : "first, but not clearly faster than",
		       100 * json_get_figure(winner, "gain"),
		       100 * json_get_figure(winner, "gain_low"),
		       100 * json_get_figure(winner, "gain_high"));
}

static void print_passes(const json_t *passes)
{
	printf("\nThe %s search tried %" PRId64 " pipelines in %.1f s. LLVM failed on %" PRId64
	       "; the rest gave %" PRId64 " different objects,\nof which %" PRId64
	       " were rejected. The best pipeline:\n\n  opt -passes='%s'\n",
	       json_get_text(passes, "strategy"), json_get_integer(passes, "pipelines"),
	       json_get_figure(passes, "seconds"), json_get_integer(passes, "lost"),
	       json_get_integer(passes, "objects"), json_get_integer(passes, "rejected"),
	       json_get_text(passes, "pipeline"));
}

void contest_print(const json_t *record)
{
	const json_t *ranked = json_object_get(record, "contenders");
	bool has_schedules = json_object_get(json_array_get(ranked, 0), "beats");

	printf("%s: %zu contender%s, with the %s backend. Costs are %s per call.\n\n",
	       json_get_text(record, "entry"), json_array_size(ranked),
	       json_array_size(ranked) == 1 ? "" : "s", json_get_text(record, "backend"),
	       json_get_text(record, "unit"));
	printf("%12s %20s%8s %7s%s  %s\n", "cost", "99% interval", "", "speed",
	       has_schedules ? "  beats" : "", "contender");
	for (size_t i = 0; i < json_array_size(ranked); i++)
		print_row(record, json_array_get(ranked, i), has_schedules);
	if (has_schedules)
		printf("\n'beats' is the share of the run's schedules that are slower.");
	print_verdict(record, json_array_get(ranked, 0));
	if (json_object_get(record, "passes"))
		print_passes(json_object_get(record, "passes"));
}
