// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/comparison.h"

#include <math.h>

#include "base/table.h"

/* Among many noisy runs nearly every schedule is on the front, and finding it all is quadratic. */
#define LONGEST_FRONT 1000

/* A matched schedule's regret in a run is how much more it costs than the best one there. */
struct entry {
	size_t match;
	double worst_regret, total_regret;
};

bool comparison_add(struct comparison *comparison, const struct profile *run)
{
	size_t before = comparison->runs.count;
	struct table hashes = { RUN_HASH_BYTES };
	struct comparison grown = { 0 };
	VEC(u32) owners = { 0 };

	vec_for_each(schedule, &run->ranking.by_cost)
		if (table_add(&hashes, run_hash(run->run, *schedule)) == owners.count)
			vec_push(&owners, *schedule);
	if (!before)
		vec_for_each(schedule, &owners)
			vec_push(&grown.numbers, *schedule);
	for (size_t match = 0; match < comparison->matched && owners.count; match++) {
		s64 found = table_find(&hashes, run_hash(comparison->runs.at[0]->run,
							 comparison_number(comparison, match, 0)));

		for (size_t i = 0; found >= 0 && i <= before; i++)
			vec_push(&grown.numbers, i < before
							 ? comparison_number(comparison, match, i)
							 : owners.at[found]);
	}
	table_free(&hashes);
	vec_free(&owners);
	if (!grown.numbers.count)
		return false;
	vec_push(&comparison->runs, run);
	vec_free(&comparison->numbers);
	comparison->numbers = grown.numbers;
	comparison->matched = grown.numbers.count / comparison->runs.count;
	return true;
}

void comparison_free(struct comparison *comparison)
{
	vec_free(&comparison->runs);
	vec_free(&comparison->numbers);
}

static size_t best_match(const struct comparison *comparison, size_t run)
{
	size_t best = 0;

	for (size_t match = 1; match < comparison->matched; match++)
		if (comparison_cost(comparison, match, run) <
		    comparison_cost(comparison, best, run))
			best = match;
	return best;
}

static json_t *describe_match(const struct comparison *comparison, size_t match,
			      const double *least)
{
	json_t *runs = json_array();
	char hash[2 * RUN_HASH_BYTES + 1];
	double worst = 0;

	for (size_t i = 0; i < comparison->runs.count; i++) {
		const struct profile *profile = comparison->runs.at[i];
		double cost = comparison_cost(comparison, match, i);

		worst = fmax(worst, cost / least[i] - 1);
		json_array_append_new(
			runs,
			json_pack("{sosososo}", "rank",
				  json_text(run_rank(profile->run,
						     comparison_number(comparison, match, i))),
				  "cost", json_figure(cost), "gain",
				  json_figure(1 - cost / profile->ranking.baseline.cost), "regret",
				  json_figure(cost / least[i] - 1)));
	}
	print_hex(hash,
		  run_hash(comparison->runs.at[0]->run, comparison_number(comparison, match, 0)),
		  RUN_HASH_BYTES);
	return json_pack("{sssoso}", "hash", hash, "worst_regret", json_figure(worst), "runs",
			 runs);
}

static json_t *describe_run(const struct comparison *comparison, size_t index, const double *least)
{
	const struct profile *profile = comparison->runs.at[index];
	const json_t *calibration = run_record(profile->run, "calibration");
	const json_t *host = json_object_get(run_record(profile->run, "header"), "host");

	return json_pack("{sososososIsoso}", "folder", json_text(profile->run->folder), "cpu",
			 json_text(json_get_text(host, "cpu")), "backend",
			 json_text(json_get_text(calibration, "backend")), "unit",
			 json_text(json_get_text(calibration, "unit")), "measured",
			 (json_int_t)profile->ranking.by_cost.count, "baseline_cost",
			 json_figure(profile->ranking.baseline.cost), "best",
			 describe_match(comparison, best_match(comparison, index), least));
}

static json_t *describe_pair(const struct comparison *comparison, size_t first, size_t second)
{
	size_t count = comparison->matched;
	double *x = xcalloc(2 * count, sizeof(double)), *y = x + count, tau;
	struct correlation correlation = { 0 };

	for (size_t match = 0; match < count; match++) {
		x[match] = comparison_cost(comparison, match, first);
		y[match] = comparison_cost(comparison, match, second);
		correlation_add(&correlation, x[match], y[match]);
	}
	tau = kendall_tau_b(x, y, count);
	free(x);
	return json_pack("{sisisoso}", "first", (int)first, "second", (int)second, "kendall_tau",
			 json_figure(tau), "pearson_r", json_figure(correlation_r(&correlation)));
}

static int by_regret(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->worst_regret, b->worst_regret)
		       ?: COMPARE(a->total_regret, b->total_regret) ?: COMPARE(a->match, b->match);
}

static bool dominates(const struct comparison *comparison, size_t a, size_t b)
{
	bool is_better = false;

	for (size_t run = 0; run < comparison->runs.count; run++) {
		if (comparison_cost(comparison, a, run) > comparison_cost(comparison, b, run))
			return false;
		is_better |=
			comparison_cost(comparison, a, run) < comparison_cost(comparison, b, run);
	}
	return is_better;
}

/* In the order of regret, whatever dominates a schedule comes before it. */
static json_t *list_front(const struct comparison *comparison, const double *least)
{
	struct entry *entries = xcalloc(comparison->matched, sizeof(*entries));
	json_t *front = json_array();
	size_t kept = 0;

	for (size_t match = 0; match < comparison->matched; match++) {
		entries[match].match = match;
		for (size_t run = 0; run < comparison->runs.count; run++) {
			double regret = comparison_cost(comparison, match, run) / least[run] - 1;

			entries[match].worst_regret = fmax(entries[match].worst_regret, regret);
			entries[match].total_regret += regret;
		}
	}
	qsort(entries, comparison->matched, sizeof(*entries), by_regret);
	for (size_t i = 0; i < comparison->matched && kept < LONGEST_FRONT; i++) {
		size_t rival = 0;

		while (rival < kept &&
		       !dominates(comparison, entries[rival].match, entries[i].match))
			rival++;
		if (rival < kept)
			continue;
		json_array_append_new(front, describe_match(comparison, entries[i].match, least));
		entries[kept++] = entries[i];
	}
	free(entries);
	return front;
}

json_t *comparison_to_json(const struct comparison *comparison)
{
	double *least = xcalloc(comparison->runs.count, sizeof(double));
	json_t *runs = json_array(), *pairs = json_array(), *front;

	for (size_t i = 0; i < comparison->runs.count; i++)
		least[i] = comparison_cost(comparison, best_match(comparison, i), i);
	for (size_t i = 0; i < comparison->runs.count; i++) {
		json_array_append_new(runs, describe_run(comparison, i, least));
		for (size_t j = i + 1; j < comparison->runs.count; j++)
			json_array_append_new(pairs, describe_pair(comparison, i, j));
	}
	front = list_front(comparison, least);
	free(least);
	return json_pack("{sIsosososb}", "matched", (json_int_t)comparison->matched, "runs", runs,
			 "pairs", pairs, "pareto", front, "pareto_complete",
			 json_array_size(front) < LONGEST_FRONT);
}
