// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/comparison.h"

#include <math.h>

#include "run/compatibility.h"

/* Among many noisy runs nearly every schedule is on the front, and finding it all is quadratic. */
#define LONGEST_FRONT 1000

/* A row for each matched schedule, and then one for each distinct winner. */
struct cost_table {
	const struct matching *matching;
	size_t runs, rows;
	VEC(double) costs;   /* for each row, by run; NaN where it was not measured */
	VEC(u32) winners;    /* for each of their rows, the run that holds the object */
	s64 best[MOST_RUNS]; /* by run, a row or -1 */
};

struct row_regret {
	size_t row;
	double worst, total;
};

static const struct run *run_at(const struct cost_table *table, size_t run)
{
	return table->matching->runs.at[run]->run;
}

static double baseline_cost(const struct cost_table *table, size_t run)
{
	return table->matching->runs.at[run]->ranking.baseline.cost;
}

static double cost_at(const struct cost_table *table, size_t row, size_t run)
{
	return table->costs.at[row * table->runs + run];
}

static double least_cost(const struct cost_table *table, size_t run)
{
	return table->best[run] < 0 ? baseline_cost(table, run)
				    : cost_at(table, table->best[run], run);
}

static double regret_at(const struct cost_table *table, size_t row, size_t run)
{
	return cost_at(table, row, run) / least_cost(table, run) - 1;
}

static bool has_tuned_winner(const struct run *run)
{
	return run->verdict.is_tuned && run_has_winner(run);
}

static bool have_same_winner(const struct run *a, const struct run *b)
{
	if (!has_tuned_winner(a) || !has_tuned_winner(b))
		return false;
	if (run_verdict_has_rank(a) && run_verdict_has_rank(b) &&
	    run_same_ranks(&a->space, &b->space))
		return equals(a->verdict.rank, b->verdict.rank);
	return a->winner.size == b->winner.size &&
	       memcmp(a->winner.bytes, b->winner.bytes, a->winner.size) == 0;
}

/* The number that the winner of `owner` has among the schedules of `run`, or -1. */
static s64 find_winner(const struct run *owner, const struct run *run)
{
	s64 own;

	if (!run_verdict_has_rank(owner))
		return -1;
	if (run_same_ranks(&owner->space, &run->space))
		return run_find_rank(run, owner->verdict.rank);
	own = run_find_rank(owner, owner->verdict.rank);
	for (u32 i = 0; own >= 0 && i < run->schedules.count; i++)
		if (run_knows(run, i) &&
		    memcmp(run_hash(run, i), run_hash(owner, own), RUN_HASH_BYTES) == 0)
			return i;
	return -1;
}

/* A confirmed gain where the run has one for this code, or else what exploring found. */
static double winner_cost(const struct run *owner, const struct profile *profile)
{
	s64 schedule;

	if (have_same_winner(owner, profile->run))
		return profile->ranking.baseline.cost * (1 - profile->run->verdict.gain);
	schedule = find_winner(owner, profile->run);
	return schedule >= 0 && profile->ranking.schedules[schedule].samples
		       ? profile_cost(profile, schedule)
		       : NAN;
}

/* Returns its row, which it shares with an earlier run's if the code is the same. */
static size_t add_winner(struct cost_table *table, u32 owner)
{
	for (size_t i = 0; i < table->winners.count; i++)
		if (have_same_winner(run_at(table, table->winners.at[i]), run_at(table, owner)))
			return table->matching->matched + i;
	vec_for_each(profile, &table->matching->runs)
		vec_push(&table->costs, winner_cost(run_at(table, owner), *profile));
	vec_push(&table->winners, owner);
	return table->rows++;
}

static s64 fastest_match(const struct cost_table *table, size_t run)
{
	s64 best = -1;

	for (size_t row = 0; row < table->matching->matched; row++)
		if (best < 0 || cost_at(table, row, run) < cost_at(table, best, run))
			best = (s64)row;
	return best;
}

static void fill_table(struct cost_table *table)
{
	for (; table->rows < table->matching->matched; table->rows++)
		for (size_t run = 0; run < table->runs; run++)
			vec_push(&table->costs, matching_cost(table->matching, table->rows, run));
	for (u32 run = 0; run < table->runs; run++)
		table->best[run] = has_tuned_winner(run_at(table, run))
					   ? (s64)add_winner(table, run)
					   : fastest_match(table, run);
}

/* The run whose winner the row is, or -1 for a matched schedule. */
static s64 owner_of(const struct cost_table *table, size_t row)
{
	size_t matched = table->matching->matched;

	return row < matched ? -1 : (s64)table->winners.at[row - matched];
}

/* The row's number among a run's schedules, or -1. */
static s64 schedule_at(const struct cost_table *table, size_t row, size_t run)
{
	s64 owner = owner_of(table, row);

	return owner < 0 ? matching_number(table->matching, row, run)
			 : find_winner(run_at(table, owner), run_at(table, run));
}

static const char *rank_at(const struct cost_table *table, size_t row, size_t run)
{
	s64 schedule = schedule_at(table, row, run), owner = owner_of(table, row);

	if (schedule >= 0)
		return run_rank(run_at(table, run), schedule);
	return have_same_winner(run_at(table, owner), run_at(table, run))
		       ? run_at(table, run)->verdict.rank
		       : NULL;
}

static char *hash_at(const struct cost_table *table, size_t row)
{
	char hash[2 * RUN_HASH_BYTES + 1];

	for (size_t run = 0; run < table->runs; run++) {
		s64 schedule = schedule_at(table, row, run);

		if (schedule < 0)
			continue;
		print_hex(hash, run_hash(run_at(table, run), schedule), RUN_HASH_BYTES);
		return xstrdup(hash);
	}
	return NULL;
}

static struct compared_version describe_row(const struct cost_table *table, size_t row)
{
	s64 owner = owner_of(table, row);
	struct compared_version version = { hash_at(table, row), .is_winner = owner >= 0,
					    .winner_of = MAX(owner, 0), .measured_in_all = true };

	for (size_t run = 0; run < table->runs; run++) {
		double cost = cost_at(table, row, run), regret = regret_at(table, row, run);

		*vec_add(&version.runs) =
			(struct outcome){ rank_at(table, row, run), cost,
					  1 - cost / baseline_cost(table, run), regret };
		version.worst_regret = fmax(version.worst_regret, regret);
		version.measured_in_all &= !isnan(cost);
	}
	return version;
}

static struct compared_run describe_run(const struct cost_table *table, size_t index)
{
	const struct run *run = run_at(table, index);
	struct compared_run described = {
		.folder = run->folder,
		.cpu = run->header.host.cpu,
		.backend = run->calibration.backend,
		.unit = run->calibration.unit,
		.measured = table->matching->runs.at[index]->ranking.by_cost.count,
		.baseline_cost = baseline_cost(table, index),
		.has_best = table->best[index] >= 0,
	};

	if (described.has_best)
		described.best = describe_row(table, table->best[index]);
	return described;
}

static struct run_agreement measure_agreement(const struct matching *matching, u32 first,
					      u32 second)
{
	size_t count = matching->matched;
	double *x = xcalloc(2 * count, sizeof(double)), *y = x + count, tau;
	struct correlation correlation = { 0 };

	for (size_t match = 0; match < count; match++) {
		x[match] = matching_cost(matching, match, first);
		y[match] = matching_cost(matching, match, second);
		correlation_add(&correlation, x[match], y[match]);
	}
	tau = kendall_tau_b(x, y, count);
	free(x);
	return (struct run_agreement){ first, second, tau, correlation_r(&correlation) };
}

/*
 * A winner's regret is 0 in its own run, which may be the only one that measured it. Counting the
 * baseline's regret for the others into the total puts the winner with the larger gain first.
 */
static struct row_regret regret_of(const struct cost_table *table, size_t row)
{
	struct row_regret regret = { row };

	for (size_t run = 0; run < table->runs; run++) {
		double here = regret_at(table, row, run);

		regret.worst = fmax(regret.worst, here);
		regret.total +=
			isnan(here) ? baseline_cost(table, run) / least_cost(table, run) - 1 : here;
	}
	return regret;
}

static int by_regret(const void *left, const void *right)
{
	const struct row_regret *a = left, *b = right;

	return COMPARE(a->worst, b->worst) ?: COMPARE(a->total, b->total) ?: COMPARE(a->row, b->row);
}

/* Only where every run measured both. */
static bool dominates(const struct cost_table *table, size_t a, size_t b)
{
	bool is_better = false;

	for (size_t run = 0; run < table->runs; run++) {
		if (!(cost_at(table, a, run) <= cost_at(table, b, run)))
			return false;
		is_better |= cost_at(table, a, run) < cost_at(table, b, run);
	}
	return is_better;
}

/* By row, whether it is a schedule that has a winner's row too. The caller frees it. */
static bool *find_superseded(const struct cost_table *table)
{
	bool *is_superseded = xcalloc(table->rows, sizeof(bool));

	vec_for_each(owner, &table->winners) {
		s64 schedule = find_winner(run_at(table, *owner), run_at(table, 0));

		for (size_t row = 0; row < table->matching->matched; row++)
			is_superseded[row] |= matching_number(table->matching, row, 0) == schedule;
	}
	return is_superseded;
}

/* In the order of regret, whatever dominates a row comes before it. */
static void find_front(const struct cost_table *table, struct comparison *comparison)
{
	struct row_regret *regrets = xcalloc(table->rows, sizeof(*regrets));
	bool *is_superseded = find_superseded(table);
	size_t kept = 0;

	for (size_t row = 0; row < table->rows; row++)
		regrets[row] = regret_of(table, row);
	qsort(regrets, table->rows, sizeof(*regrets), by_regret);
	for (size_t i = 0; i < table->rows && kept < LONGEST_FRONT; i++) {
		size_t row = regrets[i].row, rival = 0;

		while (rival < kept && !dominates(table, regrets[rival].row, row))
			rival++;
		if (rival < kept || is_superseded[row])
			continue;
		vec_push(&comparison->pareto, describe_row(table, row));
		regrets[kept++] = regrets[i];
	}
	comparison->pareto_complete = kept < LONGEST_FRONT;
	free(is_superseded);
	free(regrets);
}

struct comparison comparison_of(const struct matching *matching)
{
	struct cost_table table = { matching, matching->runs.count };
	struct comparison comparison = { matching->matched };

	assert(table.runs <= MOST_RUNS);
	fill_table(&table);
	comparison.winners = table.winners.count;
	for (u32 i = 0; i < table.runs; i++) {
		vec_push(&comparison.runs, describe_run(&table, i));
		for (u32 j = i + 1; j < table.runs; j++)
			vec_push(&comparison.pairs, measure_agreement(matching, i, j));
	}
	find_front(&table, &comparison);
	vec_free(&table.costs);
	vec_free(&table.winners);
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	schema_free(comparison_schema(), comparison);
}
