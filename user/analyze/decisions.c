// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/decisions.h"

#include <math.h>

#include "base/bitset.h"
#include "base/random.h"

/* In a long block, only pairs that are near each other in rank 0 are candidates. */
#define MOST_PAIRS 60000
#define MOST_ROWS 200000
#define MOST_CELLS 200000000
#define FEWEST_ROWS 12
#define LEAST_SHARE 0.01
#define HIGHEST_LOG10_P (-3.3)
/* A candidate with less than this left of its own follows from the decisions already taken. */
#define LEAST_NORM 1e-6

struct candidate {
	u32 first, second;
	double norm; /* squared, of what the model's columns do not span */
	double dot;  /* with the residuals */
};

/* The first `half` rows are fitted, and the others held out. */
struct model {
	size_t rows, half, words;
	u16 *places; /* for each instruction, by row */
	VEC(struct candidate) candidates;
	VEC(u64) holds; /* for each candidate, the fitted rows where its first comes first */
	double *residuals;
	double totals[2]; /* squares around the mean: fitted, held out */
	/* The constant and the decisions, made orthonormal over the fitted rows. */
	double *columns[MOST_DECISIONS + 1];
	double recipes[MOST_DECISIONS + 1][MOST_DECISIONS + 1]; /* columns from decisions */
	double weights[MOST_DECISIONS + 1];			/* of the decisions */
	size_t size;
};

static double dot(const double *a, const double *b, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static bool comes_first(const struct model *model, const struct candidate *pair, size_t row)
{
	return model->places[pair->first * model->rows + row] <
	       model->places[pair->second * model->rows + row];
}

static void draw_rows(const struct profile *profile, struct model *model)
{
	u32 *schedules = xmemdup(profile->analyzed.at, profile->analyzed.count * sizeof(u32));
	struct random random = { 1 };

	random_shuffle(&random, schedules, profile->analyzed.count);
	model->places = xcalloc(profile->insns.count * model->rows, sizeof(u16));
	model->residuals = xcalloc(model->rows, sizeof(double));
	for (size_t row = 0; row < model->rows; row++) {
		model->residuals[row] = profile_cost(profile, schedules[row]);
		for (size_t place = 0; place < profile->insns.count; place++)
			model->places[profile_insn_at(profile, schedules[row], place) *
					      model->rows +
				      row] = place - profile->insns.at[place].first;
	}
	free(schedules);
}

static void offer_pair(struct model *model, struct candidate pair)
{
	u64 *holds;

	vec_reserve(&model->holds, model->holds.count + model->words);
	holds = memset(model->holds.at + model->holds.count, 0, model->words * sizeof(u64));
	for (size_t row = 0; row < model->half; row++)
		holds[row / 64] |= (u64)comes_first(model, &pair, row) << row % 64;
	pair.norm = (double)bitset_count(holds, model->words);
	if (!pair.norm || pair.norm == (double)model->half)
		return;
	model->holds.count += model->words;
	vec_push(&model->candidates, pair);
}

static double sum_where_holds(const struct model *model, size_t candidate, const double *values)
{
	double sum = 0;

	for (size_t word = 0; word < model->words; word++)
		mask_for_each(bit, model->holds.at[candidate * model->words + word])
			sum += values[word * 64 + bit];
	return sum;
}

/* The model's next column: a pair's, or the constant if that is NULL, by Gram and Schmidt. */
static const double *make_column(struct model *model, const struct candidate *pair)
{
	double *column = xcalloc(model->rows, sizeof(double)),
	       *recipe = model->recipes[model->size];
	double length;

	for (size_t row = 0; row < model->rows; row++)
		column[row] = !pair || comes_first(model, pair, row);
	recipe[model->size] = 1;
	for (size_t i = 0; i < model->size; i++) {
		double overlap = dot(column, model->columns[i], model->half);

		for (size_t row = 0; row < model->rows; row++)
			column[row] -= overlap * model->columns[i][row];
		for (size_t j = 0; j <= i; j++)
			recipe[j] -= overlap * model->recipes[i][j];
	}
	length = sqrt(dot(column, column, model->half));
	for (size_t row = 0; row < model->rows; row++)
		column[row] /= length;
	for (size_t j = 0; j <= model->size; j++)
		recipe[j] /= length;
	return model->columns[model->size] = column;
}

static void accept_column(struct model *model, const double *column)
{
	double weight = dot(column, model->residuals, model->half);

	for (size_t row = 0; row < model->rows; row++)
		model->residuals[row] -= weight * column[row];
	for (size_t j = 0; j <= model->size; j++)
		model->weights[j] += weight * model->recipes[model->size][j];
	for (size_t i = 0; i < model->candidates.count; i++) {
		double overlap = sum_where_holds(model, i, column);

		model->candidates.at[i].norm -= overlap * overlap;
		model->candidates.at[i].dot = sum_where_holds(model, i, model->residuals);
	}
	model->size++;
}

static const struct candidate *best_candidate(const struct model *model)
{
	const struct candidate *best = NULL;
	double most = LEAST_SHARE * model->totals[0];

	vec_for_each(pair, &model->candidates)
		if (pair->norm > LEAST_NORM && pair->dot * pair->dot / pair->norm > most) {
			most = pair->dot * pair->dot / pair->norm;
			best = pair;
		}
	return best;
}

static struct decision try_out(const struct model *model, const struct candidate *pair,
			       const double *column)
{
	double weight = dot(column, model->residuals, model->half), explained = 0;
	struct correlation held_out = { 0 };

	for (size_t row = model->half; row < model->rows; row++) {
		double predicted = weight * column[row];

		explained += predicted * (2 * model->residuals[row] - predicted);
		correlation_add(&held_out, column[row], model->residuals[row]);
	}
	return (struct decision){ pair->first, pair->second,
				  .fitted = weight * weight / model->totals[0],
				  .held_out = explained / model->totals[1],
				  .log10_p = correlation_log10_p(&held_out) };
}

static void grow(struct model *model, struct decisions *decisions)
{
	const struct candidate *pair;

	model->totals[0] = moments_of(model->residuals, model->half).squares;
	model->totals[1] =
		moments_of(model->residuals + model->half, model->rows - model->half).squares;
	if (!(model->totals[0] > 0 && model->totals[1] > 0))
		return;
	accept_column(model, make_column(model, NULL));
	while (decisions->count < MOST_DECISIONS && (pair = best_candidate(model))) {
		const double *column = make_column(model, pair);
		struct decision decision = try_out(model, pair, column);

		if (!(decision.held_out >= LEAST_SHARE && decision.log10_p <= HIGHEST_LOG10_P))
			break;
		accept_column(model, column);
		decisions->at[decisions->count++] = decision;
	}
	for (size_t i = 0; i < decisions->count; i++) {
		decisions->at[i].saving = fabs(model->weights[i + 1]);
		if (model->weights[i + 1] > 0)
			SWAP(decisions->at[i].early, decisions->at[i].late);
	}
}

struct decisions decisions_find(const struct profile *profile)
{
	size_t length = profile->insns.count, reach = MIN(length, MOST_PAIRS / (length + 1) + 1);
	size_t rows =
		MIN(profile->analyzed.count, MIN(MOST_ROWS, MOST_CELLS / (length * reach + 1)));
	struct model model = { rows, rows / 2, bitset_words(rows / 2) };
	struct decisions decisions = { .fitted_on = model.half, .held_out = rows - model.half };

	if (rows < FEWEST_ROWS)
		return (struct decisions){ 0 };
	draw_rows(profile, &model);
	for (u32 second = 0; second < length; second++)
		for (u32 first = MAX(profile->insns.at[second].first, second - MIN(second, reach));
		     first < second; first++)
			offer_pair(&model, (struct candidate){ first, second });
	grow(&model, &decisions);
	for (size_t i = 0; i < ARRAY_SIZE(model.columns); i++)
		free(model.columns[i]);
	free(model.places);
	free(model.residuals);
	vec_free(&model.candidates);
	vec_free(&model.holds);
	return decisions;
}
