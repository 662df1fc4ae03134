// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/walk.h"

#include <math.h>

#define ESTIMATE_WORK 20000000
#define MOST_WALKS 2000
#define MIXING_SWEEPS 32
#define COUNT_DIGITS 16 /* as nodes are numbered in 16 bits */

struct walk {
	const struct dag *dag;
	u32 first, end;
	u32 *waiting;	/* for each node, its predecessors that are not placed */
	VEC(u16) ready; /* in rising order */
};

static void walk_start(struct walk *walk, const struct dag *dag, u32 first, u32 end)
{
	*walk = (struct walk){ dag, first, end, xcalloc(dag->size, sizeof(u32)) };
	vec_reserve(&walk->ready, end - first);
	for (u32 node = first; node < end; node++) {
		dag_for_each_predecessor(before, dag, node)
			walk->waiting[node] += before >= first;
		if (!walk->waiting[node])
			walk->ready.at[walk->ready.count++] = node;
	}
}

static u16 walk_take(struct walk *walk, size_t choice)
{
	u16 *ready = walk->ready.at, node = ready[choice];

	memmove(ready + choice, ready + choice + 1, (--walk->ready.count - choice) * sizeof(u16));
	dag_for_each_successor(after, walk->dag, node) {
		size_t place = walk->ready.count;

		if (after >= walk->end || --walk->waiting[after])
			continue;
		for (; place && ready[place - 1] > after; place--)
			ready[place] = ready[place - 1];
		ready[place] = after;
		walk->ready.count++;
	}
	return node;
}

static void walk_free(struct walk *walk)
{
	free(walk->waiting);
	vec_free(&walk->ready);
}

/*
 * In a forest, a node comes first in proportion to its descendants; elsewhere that is a guide.
 * They are counted for 64 nodes at once, with a word for each binary digit.
 */
static u32 *count_descendants(const struct dag *dag, u32 first, u32 end)
{
	u64(*digits)[COUNT_DIGITS] = xcalloc(dag->words, sizeof(*digits));
	u32 *weights = xcalloc(dag->size, sizeof(u32));

	for (u32 node = first; node < end; node++) {
		const u64 *ancestors = dag->ancestors + node * dag->words;

		weights[node]++;
		for (size_t word = first / 64; word <= node / 64; word++) {
			for (u64 *digit = digits[word], carry = ancestors[word]; carry; digit++) {
				*digit ^= carry;
				carry &= ~*digit;
			}
		}
	}
	for (size_t word = 0; word < dag->words; word++)
		for (u32 digit = 0; digit < COUNT_DIGITS; digit++)
			mask_for_each(bit, digits[word][digit])
				weights[word * 64 + bit] += 1U << digit;
	free(digits);
	return weights;
}

/* Walks to the end at random. Returns the base-2 logarithm of how unlikely that walk was. */
static double walk_randomly(struct walk *walk, const u32 *weights, struct random *random,
			    u16 *order, u64 *work)
{
	double surprise = 0;

	while (walk->ready.count) {
		u64 total = 0, pick;
		size_t choice = 0;

		vec_for_each(node, &walk->ready)
			total += weights[*node];
		for (pick = random_below(random, total); pick >= weights[walk->ready.at[choice]];
		     choice++)
			pick -= weights[walk->ready.at[choice]];
		*work += walk->ready.count + 10;
		*order = walk_take(walk, choice);
		surprise += log2((double)total / weights[*order++]);
	}
	return surprise;
}

void walk_estimate(const struct dag *dag, u32 first, u32 end, mpz_t count)
{
	u32 *weights = count_descendants(dag, first, end), walks = 0;
	u16 *order = xcalloc(end - first, sizeof(u16));
	struct random random = { 0 };
	double peak = 0, sum = 0, bits, spare;

	for (u64 work = 0; work < ESTIMATE_WORK && walks < MOST_WALKS; walks++) {
		struct walk walk;
		double surprise;

		walk_start(&walk, dag, first, end);
		surprise = walk_randomly(&walk, weights, &random, order, &work);
		walk_free(&walk);
		sum = sum * exp2(peak - fmax(peak, surprise)) +
		      exp2(surprise - fmax(peak, surprise));
		peak = fmax(peak, surprise);
	}
	bits = peak + log2(sum / walks);
	spare = fmax(floor(bits) - 24, 0);
	mpz_set_d(count, fmax(round(exp2(bits - spare)), 2));
	mpz_mul_2exp(count, count, (mp_bitcnt_t)spare);
	free(order);
	free(weights);
}

void walk_draw(const struct dag *dag, struct random *random, u16 *order)
{
	u32 *weights = count_descendants(dag, 0, dag->size);
	struct walk walk;
	u64 work = 0;

	walk_start(&walk, dag, 0, dag->size);
	walk_randomly(&walk, weights, random, order, &work);
	walk_free(&walk);
	free(weights);
	/* Swapping neighbours at random leads towards the uniform distribution. */
	for (size_t i = 0; i < MIXING_SWEEPS * (dag->size - 1); i++) {
		size_t place = random_below(random, dag->size - 1);

		if ((random_next(random) & 1) && !dag_precedes(dag, order[place], order[place + 1]))
			SWAP(order[place], order[place + 1]);
	}
}

void walk_decode(const struct dag *dag, mpz_t code, u16 *order)
{
	struct walk walk;

	walk_start(&walk, dag, 0, dag->size);
	while (walk.ready.count)
		*order++ = walk_take(&walk, mpz_fdiv_q_ui(code, code, walk.ready.count));
	walk_free(&walk);
}

void walk_encode(const struct dag *dag, const u16 *order, mpz_t code)
{
	u16 *choices = xcalloc(dag->size, sizeof(u16)), *radices = xcalloc(dag->size, sizeof(u16));
	struct walk walk;

	walk_start(&walk, dag, 0, dag->size);
	for (size_t i = 0; i < dag->size; i++) {
		while (walk.ready.at[choices[i]] != order[i])
			choices[i]++;
		radices[i] = walk.ready.count;
		walk_take(&walk, choices[i]);
	}
	for (size_t i = dag->size; i--;) {
		mpz_mul_ui(code, code, radices[i]);
		mpz_add_ui(code, code, choices[i]);
	}
	walk_free(&walk);
	free(choices);
	free(radices);
}
