// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts, ranks and walks against brute force, on seeded random graphs. */
#include <math.h>

#include "sched/orders.h"
#include "sched/walk.h"
#include "tests/unit/unit.h"

#define MOST_NODES 9

struct census {
	const struct dag *dag;
	struct orders *orders;
	u16 order[MOST_NODES];
	u64 found;
};

static void make_random_dag(struct random *random, size_t size, double density, struct dag *dag)
{
	dag_init(dag, size);
	for (u32 to = 0; to < size; to++)
		for (u32 from = 0; from < to; from++)
			if (random_fraction(random) < density)
				dag_add_edge(dag, from, to, EDGE_FLOW);
	dag_finish(dag);
}

static void check_next_order(struct census *census)
{
	size_t bytes = census->dag->size * sizeof(u16);
	u16 order[MOST_NODES];
	mpz_t rank;

	orders_unrank_small(census->orders, census->found, order);
	CHECK(memcmp(order, census->order, bytes) == 0);
	if (census->found++ % 37)
		return;
	mpz_init(rank);
	orders_rank(census->orders, census->order, rank);
	CHECK(mpz_cmp_ui(rank, census->found - 1) == 0);
	orders_unrank(census->orders, rank, order);
	CHECK(memcmp(order, census->order, bytes) == 0);
	mpz_set_ui(rank, 0);
	walk_encode(census->dag, census->order, rank);
	walk_decode(census->dag, rank, order);
	CHECK(memcmp(order, census->order, bytes) == 0 && mpz_sgn(rank) == 0);
	mpz_clear(rank);
}

/* Tries every permutation in dictionary order, looking at nothing but the list of edges. */
static void enumerate(struct census *census, size_t depth, u64 placed)
{
	if (depth == census->dag->size)
		check_next_order(census);
	for (u32 node = 0; node < census->dag->size; node++) {
		bool is_ready = !(placed & BIT(node));

		vec_for_each(edge, &census->dag->edges)
			is_ready &= edge->to != node || (placed & BIT(edge->from));
		census->order[MIN(depth, MOST_NODES - 1)] =
			is_ready ? node : census->order[MIN(depth, MOST_NODES - 1)];
		if (is_ready)
			enumerate(census, depth + 1, placed | BIT(node));
	}
}

TEST(counts_and_ranks_agree_with_brute_force)
{
	struct random random = { 1 };

	for (u64 i = 0; i < unit_cases(300); i++) {
		struct orders orders;
		struct dag dag;
		struct census census = { &dag, &orders };

		make_random_dag(&random, 1 + random_below(&random, MOST_NODES),
				0.05 + 0.5 * random_fraction(&random), &dag);
		orders_count(&dag, &orders);
		enumerate(&census, 0, 0);
		CHECK(orders.exact && mpz_cmp_ui(orders.count, census.found) == 0);
		orders_free(&orders);
		dag_free(&dag);
	}
}

TEST(independent_nodes_give_a_factorial_beyond_64_bits)
{
	struct orders orders;
	u16 order[100];
	struct dag dag;
	mpz_t expected;

	dag_init(&dag, ARRAY_SIZE(order));
	dag_finish(&dag);
	orders_count(&dag, &orders);
	mpz_init(expected);
	mpz_fac_ui(expected, ARRAY_SIZE(order));
	CHECK(orders.exact && mpz_cmp(orders.count, expected) == 0);
	mpz_sub_ui(expected, expected, 1);
	orders_unrank(&orders, expected, order);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		CHECK(order[i] == ARRAY_SIZE(order) - 1 - i);
	mpz_clear(expected);
	orders_free(&orders);
	dag_free(&dag);
}

TEST(estimates_come_close_to_exact_counts)
{
	struct random random = { 2 };

	for (u64 i = 0; i < unit_cases(20); i++) {
		struct orders orders;
		struct dag dag;
		mpz_t estimate;
		u16 order[30];

		make_random_dag(&random, ARRAY_SIZE(order), 0.15, &dag);
		orders_count(&dag, &orders);
		mpz_init(estimate);
		walk_estimate(&dag, 0, dag.size, estimate);
		CHECK(orders.exact &&
		      fabs(log(mpz_get_d(estimate) / mpz_get_d(orders.count))) < 0.2);
		walk_draw(&dag, &random, order);
		CHECK(dag_allows(&dag, order));
		mpz_clear(estimate);
		orders_free(&orders);
		dag_free(&dag);
	}
}
