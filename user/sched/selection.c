// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/selection.h"

#define LONGEST_SPELLED_OUT 24
#define MOST_FRUITLESS 1000

static int by_value(const void *a, const void *b)
{
	return mpz_cmp(a, b);
}

static void drop_repeats(struct selection *selection)
{
	__mpz_struct *drawn = selection->drawn.at;
	size_t kept = 0;

	vec_sort(&selection->drawn, by_value);
	for (size_t i = 0; i < selection->drawn.count; i++) {
		if (kept && mpz_cmp(&drawn[kept - 1], &drawn[i]) == 0)
			mpz_clear(&drawn[i]);
		else
			drawn[kept++] = drawn[i];
	}
	selection->drawn.count = kept;
}

/* Where repeats would be common, each rank is taken with the chance that is left for it. */
static void draw_densely(struct selection *selection, u64 wanted, struct random *random)
{
	for (u64 rank = 0; rank < selection->count; rank++)
		if (random_below(random, selection->count - rank) < wanted - selection->drawn.count)
			mpz_init_set_ui(vec_add(&selection->drawn), rank);
}

static void draw(struct selection *selection, u64 wanted, u64 seed)
{
	struct random random = { scramble(seed) };

	if (selection->space->exact && selection->count / 4 < wanted)
		draw_densely(selection, wanted, &random);
	/* A space whose size is an estimate may have fewer than are wanted. */
	for (u64 fruitless = 0; selection->drawn.count < wanted && fruitless < MOST_FRUITLESS;) {
		u64 known = selection->drawn.count;

		while (selection->drawn.count < wanted) {
			mpz_init(vec_add(&selection->drawn));
			space_draw(selection->space, &random, vec_last(&selection->drawn));
		}
		drop_repeats(selection);
		fruitless = selection->drawn.count > known ? 0 : fruitless + wanted - known;
	}
	selection->count = selection->drawn.count;
}

void selection_init(struct selection *selection, struct space *space,
		    const struct selection_options *options)
{
	*selection =
		(struct selection){ space, UINT64_MAX, options->shard, MAX(options->shards, 1) };
	if (space->exact && mpz_fits_ulong_p(space->count))
		selection->count = mpz_get_ui(space->count);
	if (options->sample && options->sample < selection->count)
		draw(selection, options->sample, options->seed);
	if (options->limit)
		selection->count = MIN(selection->count, options->limit);
	if (selection->count <= selection->first)
		selection->count = 0;
	else if (selection->count != UINT64_MAX)
		selection->count =
			(selection->count - selection->first - 1) / selection->stride + 1;
}

void selection_free(struct selection *selection)
{
	vec_for_each(rank, &selection->drawn)
		mpz_clear(rank);
	vec_free(&selection->drawn);
}

void selection_schedule(const struct selection *selection, u64 index, u16 *schedule)
{
	u64 number = selection->first + index * selection->stride;

	if (selection->drawn.count)
		space_unrank(selection->space, &selection->drawn.at[number], schedule);
	else
		space_unrank_small(selection->space, number, schedule);
}

void selection_print_rank(const struct selection *selection, u64 index, struct buffer *text)
{
	u64 number = selection->first + index * selection->stride;

	if (selection->drawn.count)
		count_print(&selection->drawn.at[number], text);
	else
		buffer_printf(text, "%" PRIu64, number);
}

void count_print(const mpz_t count, struct buffer *text)
{
	char *digits = xcalloc(mpz_sizeinbase(count, 10) + 2, 1);

	buffer_printf(text, "%s", mpz_get_str(digits, 10, count));
	free(digits);
}

void count_describe(const mpz_t count, bool exact, struct buffer *text)
{
	struct buffer plain = { 0 };
	const char *digits;

	count_print(count, &plain);
	digits = buffer_text(&plain);
	if (!exact || plain.size > LONGEST_SPELLED_OUT)
		buffer_printf(text, "%s%c.%ce%zu", exact ? "" : "about ", digits[0],
			      digits[1] ?: '0', plain.size - 1);
	else
		for (size_t i = 0; i < plain.size; i++)
			buffer_printf(text, "%s%c", i && (plain.size - i) % 3 == 0 ? "," : "",
				      digits[i]);
	buffer_free(&plain);
}
