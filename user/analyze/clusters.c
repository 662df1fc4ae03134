// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/clusters.h"

#include <math.h>

#include "base/table.h"
#include "target/target.h"

/* Beyond this many schedules, a cluster can begin only at every so many. */
#define MOST_CUTS 200000
/* Patterns are counted in a part of a cluster that has about this many instructions. */
#define PATTERN_BUDGET 200000
#define PATTERN_LENGTH 3
#define PATTERNS_SHOWN 3
#define LEAST_EXCESS 0.05

/* A place in the sorted costs where a cluster may begin, with the sums of all before it. */
struct cut {
	size_t place;
	double sum, squares;
};

/*
 * In one dimension k-means needs no restarts: clusters are ranges, and the best start of the last
 * one never moves left as its end moves right, so dynamic programming finds the optimum.
 */
struct partition {
	VEC(struct cut) cuts;
	double *before, *now; /* the least squares up to each cut, with one cluster fewer and not */
	u32 *starts;	      /* of the last cluster, for each cut */
};

static void list_cuts(const struct profile *profile, struct partition *partition)
{
	size_t count = profile->analyzed.count, stride = (count + MOST_CUTS - 1) / MOST_CUTS;
	double middle = profile_cost(profile, profile->analyzed.at[count / 2]), last = NAN;
	struct cut cut = { 0 };

	for (; cut.place < count; cut.place++) {
		double cost = profile_cost(profile, profile->analyzed.at[cut.place]) - middle;

		if (!cut.place ||
		    (cost != last && cut.place >= vec_last(&partition->cuts)->place + stride))
			vec_push(&partition->cuts, cut);
		cut.sum += cost;
		cut.squares += cost * cost;
		last = cost;
	}
	vec_push(&partition->cuts, cut);
}

static double squares_between(const struct cut *from, const struct cut *to)
{
	double sum = to->sum - from->sum;

	return to->squares - from->squares - sum * sum / (double)(to->place - from->place);
}

/* For the ends from `low` up to `high`, whose last clusters start from `first` to `last`. */
static void add_cluster(struct partition *partition, u32 low, u32 high, u32 first, u32 last)
{
	u32 end = low + (high - low) / 2;

	if (low >= high)
		return;
	partition->now[end] = INFINITY;
	partition->starts[end] = first;
	for (u32 start = first; start <= last && start < end; start++) {
		double squares =
			partition->before[start] +
			squares_between(&partition->cuts.at[start], &partition->cuts.at[end]);

		if (squares < partition->now[end]) {
			partition->now[end] = squares;
			partition->starts[end] = start;
		}
	}
	add_cluster(partition, low, end, first, partition->starts[end]);
	add_cluster(partition, end + 1, high, partition->starts[end], last);
}

/* Returns the number of clusters. Cluster i has the places from bounds[i] up to bounds[i + 1]. */
static u32 find_bounds(const struct profile *profile, u32 wanted, size_t *bounds)
{
	struct partition partition = { 0 };
	u32 cuts, clusters, *starts;

	list_cuts(profile, &partition);
	cuts = partition.cuts.count;
	clusters = MIN(wanted, cuts - 1);
	starts = xcalloc((size_t)clusters * cuts, sizeof(*starts));
	partition.before = xcalloc(cuts, sizeof(double));
	partition.now = xcalloc(cuts, sizeof(double));
	for (u32 i = 0; i < clusters; i++) {
		partition.starts = starts + (size_t)i * cuts;
		add_cluster(&partition, i + 1, cuts, i, i ? cuts - 1 : 0);
		SWAP(partition.before, partition.now);
	}
	for (u32 i = clusters, end = cuts - 1; i; end = starts[(size_t)--i * cuts + end])
		bounds[i] = partition.cuts.at[end].place;
	free(starts);
	free(partition.before);
	free(partition.now);
	vec_free(&partition.cuts);
	return clusters;
}

struct type {
	char name[40];
};

struct pattern_counts {
	struct table types, sequences;
	u32 *type_of; /* by instruction */
	u32 clusters;
	VEC(double) rates; /* occurrences in a schedule: for each sequence, by cluster */
	VEC(double) overall;
};

/* The mnemonic, marked if the instruction has an operand in memory. */
static struct type type_of(const char *text)
{
	struct type type = { 0 };
	size_t length = MIN(strcspn(text, " \t"), sizeof(type.name) - sizeof("[m]"));

	memcpy(type.name, text, length);
	if (isa.traits_of(text).accesses_memory)
		memcpy(type.name + length, "[m]", sizeof("[m]"));
	return type;
}

static u32 sequence_at(const struct profile *profile, struct pattern_counts *patterns, u32 schedule,
		       size_t place)
{
	u32 types[PATTERN_LENGTH], sequence;

	for (size_t i = 0; i < PATTERN_LENGTH; i++)
		types[i] = patterns->type_of[profile_insn_at(profile, schedule, place + i)];
	sequence = table_add(&patterns->sequences, types);
	if (sequence == patterns->overall.count) {
		vec_push(&patterns->overall, 0);
		for (u32 i = 0; i < patterns->clusters; i++)
			vec_push(&patterns->rates, 0);
	}
	return sequence;
}

static void count_patterns(const struct profile *profile, struct pattern_counts *patterns,
			   u32 cluster, const size_t *bounds)
{
	size_t size = bounds[cluster + 1] - bounds[cluster], length = profile->insns.count;
	size_t taken = MIN(size, PATTERN_BUDGET / (length + 1) + 1);
	double share = (double)size / (double)profile->analyzed.count;

	for (size_t i = 0; i < taken; i++) {
		u32 schedule = profile->analyzed.at[bounds[cluster] + i * size / taken];

		for (size_t place = 0; place + PATTERN_LENGTH <= length; place++) {
			size_t sequence;

			if (profile->insns.at[place + PATTERN_LENGTH - 1].first > place)
				continue;
			sequence = sequence_at(profile, patterns, schedule, place);
			patterns->rates.at[sequence * patterns->clusters + cluster] +=
				1 / (double)taken;
			patterns->overall.at[sequence] += share / (double)taken;
		}
	}
}

/* Takes the sequence that the cluster has most in excess out of the counts. False if none is. */
static bool take_pattern(struct pattern_counts *patterns, u32 cluster, struct pattern *pattern)
{
	double most = LEAST_EXCESS, *best = NULL;
	size_t sequence = 0;

	for (size_t i = 0; i < patterns->overall.count; i++) {
		double *rate = &patterns->rates.at[i * patterns->clusters + cluster];

		if (*rate - patterns->overall.at[i] > most) {
			most = *rate - patterns->overall.at[i];
			best = rate;
			sequence = i;
		}
	}
	if (!best)
		return false;
	*pattern = (struct pattern){ .per_schedule = *best,
				     .overall = patterns->overall.at[sequence] };
	for (size_t i = 0; i < PATTERN_LENGTH; i++) {
		u32 type = ((const u32 *)table_key(&patterns->sequences, sequence))[i];

		vec_push(&pattern->types, xstrdup(table_key(&patterns->types, type)));
	}
	*best = 0;
	return true;
}

static struct cluster describe_cluster(const struct profile *profile,
				       struct pattern_counts *patterns, u32 cluster,
				       const size_t *bounds)
{
	const u32 *members = profile->analyzed.at + bounds[cluster];
	size_t size = bounds[cluster + 1] - bounds[cluster];
	struct cluster described = { size, .low = profile_cost(profile, members[0]),
				     .high = profile_cost(profile, members[size - 1]) };
	struct pattern pattern;
	struct moments costs = { 0 };

	for (size_t i = 0; i < size; i++)
		moments_add(&costs, profile_cost(profile, members[i]), 1);
	described.cost = costs.mean;
	while (described.patterns.count < PATTERNS_SHOWN &&
	       take_pattern(patterns, cluster, &pattern))
		vec_push(&described.patterns, pattern);
	return described;
}

struct clusters clusters_of(const struct profile *profile, u32 wanted)
{
	struct pattern_counts patterns = { { sizeof(struct type) },
					   { PATTERN_LENGTH * sizeof(u32) },
					   xcalloc(profile->insns.count, sizeof(u32)) };
	size_t *bounds = xcalloc(wanted + 1, sizeof(*bounds));
	struct clusters clusters = { 0 };

	patterns.clusters = profile->analyzed.count ? find_bounds(profile, wanted, bounds) : 0;
	for (size_t i = 0; i < profile->insns.count; i++) {
		struct type type = type_of(profile->insns.at[i].text);

		patterns.type_of[i] = table_add(&patterns.types, &type);
	}
	for (u32 i = 0; i < patterns.clusters; i++)
		count_patterns(profile, &patterns, i, bounds);
	for (u32 i = 0; i < patterns.clusters; i++)
		vec_push(&clusters, describe_cluster(profile, &patterns, i, bounds));
	table_free(&patterns.types);
	table_free(&patterns.sequences);
	vec_free(&patterns.rates);
	vec_free(&patterns.overall);
	free(patterns.type_of);
	free(bounds);
	return clusters;
}
