// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A graph falls into segments that cannot mix, and their counts multiply. Within one, the orders of
 * a set of remaining nodes are those of its connected parts, interleaved in every way; and the
 * orders of a connected part are summed over its possible first nodes, and remembered.
 */
#include "sched/orders.h"

#include "base/table.h"
#include "sched/walk.h"

/* Visits of nodes, for a whole graph: about a third of a second. */
#define WORK_LIMIT 12000000
#define LARGEST_COUNTED 4096
#define SURELY_UNRANKED 64
#define LATTICE_LIMIT (1 << 18)

/* One choice of the next node. The choices for one set of remaining nodes lie together. */
struct step {
	u64 count; /* of the orders that start with it */
	u32 next;  /* the first of the choices after it */
	u16 node;
};

struct segment_orders {
	const struct dag *dag;
	u32 first, size, words; /* in sets, nodes count from `first` */
	mpz_t count;
	struct table parts;
	VEC(__mpz_struct) part_counts;
	s64 *work_left; /* NULL when there is no limit */

	VEC(struct step) lattice;
	bool tried_lattice;
};

static bool has(const struct segment_orders *segment, const u64 *set, u32 node)
{
	return node - segment->first < segment->size && bitset_has(set, node - segment->first);
}

static bool is_first(const struct segment_orders *segment, const u64 *set, u32 member)
{
	dag_for_each_predecessor(before, segment->dag, segment->first + member)
		if (has(segment, set, before))
			return false;
	return true;
}

static bool is_last(const struct segment_orders *segment, const u64 *set, u32 member)
{
	dag_for_each_successor(after, segment->dag, segment->first + member)
		if (has(segment, set, after))
			return false;
	return true;
}

static void claim(const struct segment_orders *segment, u32 node, u64 *rest, u16 *members,
		  size_t *count)
{
	if (has(segment, rest, node)) {
		bitset_remove(rest, node - segment->first);
		members[(*count)++] = node;
	}
}

/* Moves one connected part from `rest` to `part`, and returns its size. */
static size_t take_part(const struct segment_orders *segment, u64 *rest, u64 *part)
{
	u16 members[LARGEST_COUNTED];
	size_t count = 0, lowest = bitset_next(rest, segment->words, 0);

	if (lowest == SIZE_MAX)
		return 0;
	memset(part, 0, segment->words * sizeof(u64));
	claim(segment, segment->first + lowest, rest, members, &count);
	for (size_t i = 0; i < count; i++) {
		bitset_add(part, members[i] - segment->first);
		dag_for_each_predecessor(before, segment->dag, members[i])
			claim(segment, before, rest, members, &count);
		dag_for_each_successor(after, segment->dag, members[i])
			claim(segment, after, rest, members, &count);
	}
	return count;
}

static bool count_set(struct segment_orders *segment, const u64 *set, mpz_t count);

static bool add_count_without(struct segment_orders *segment, u64 *set, u32 member, mpz_t sum)
{
	bool finished;
	mpz_t term;

	mpz_init(term);
	bitset_remove(set, member);
	finished = count_set(segment, set, term);
	bitset_add(set, member);
	mpz_add(sum, sum, term);
	mpz_clear(term);
	return finished;
}

/* Returns the count of a connected part, valid until the next call, or NULL if work ran out. */
static mpz_srcptr count_part(struct segment_orders *segment, u64 *part)
{
	s64 known = table_find(&segment->parts, part);
	size_t last = 0, last_count = 0, first_count = 0;
	bool finished = true;
	mpz_t sum;

	if (known >= 0)
		return &segment->part_counts.at[known];
	bitset_for_each(member, part, segment->words) {
		last = member;
		last_count += is_last(segment, part, member);
		first_count += is_first(segment, part, member);
	}
	mpz_init(sum);
	/* A node that must come last adds no choice, and without it the part may fall apart. */
	if (last_count == 1 && first_count > 1)
		finished = add_count_without(segment, part, last, sum);
	else
		bitset_for_each(member, part, segment->words)
			if (finished && is_first(segment, part, member))
				finished = add_count_without(segment, part, member, sum);
	if (!finished) {
		mpz_clear(sum);
		return NULL;
	}
	table_add(&segment->parts, part);
	vec_push(&segment->part_counts, *sum);
	return vec_last(&segment->part_counts);
}

static bool count_set(struct segment_orders *segment, const u64 *set, mpz_t count)
{
	u64 *rest = xmemdup(set, segment->words * sizeof(u64)), *part = bitset_new(segment->size);
	bool finished = true;
	mpz_t ways;

	mpz_init(ways);
	mpz_set_ui(count, 1);
	for (size_t size, total = 0; finished && (size = take_part(segment, rest, part));) {
		mpz_srcptr own = NULL;

		total += size;
		if (segment->work_left)
			*segment->work_left -= (s64)size + 4;
		finished = !segment->work_left || *segment->work_left > 0;
		if (finished && size > 2)
			finished = (own = count_part(segment, part));
		if (own)
			mpz_mul(count, count, own);
		if (total > size) {
			mpz_bin_uiui(ways, total, size);
			mpz_mul(count, count, ways);
		}
	}
	mpz_clear(ways);
	free(rest);
	free(part);
	return finished;
}

static u64 *whole_set(const struct segment_orders *segment)
{
	u64 *set = bitset_new(segment->size);

	for (u32 i = 0; i < segment->size; i++)
		bitset_add(set, i);
	return set;
}

/* Takes a first node out of a set of `size` nodes with `total` orders, and counts the rest's. */
static bool count_after(struct segment_orders *segment, u64 *set, u32 member, u32 size,
			const mpz_t total, mpz_t count)
{
	bitset_remove(set, member);
	if (!is_last(segment, set, member))
		return count_set(segment, set, count);
	/* A node that is tied to no other is as often in one place as in any. */
	mpz_divexact_ui(count, total, size);
	return true;
}

/*
 * Follows `rank` down to an order, or else follows `given` and adds up its rank. Returns false if
 * work ran out.
 */
static bool descend(struct segment_orders *segment, mpz_t rank, const u16 *given, u16 *order)
{
	u32 end = segment->first + segment->size;
	u64 *set = whole_set(segment);
	bool finished = true;
	mpz_t total, count;

	mpz_init_set(total, segment->count);
	mpz_init(count);
	for (u32 place = segment->first; place < end && finished; place++) {
		bitset_for_each(member, set, segment->words) {
			if (!is_first(segment, set, member))
				continue;
			finished = count_after(segment, set, member, end - place, total, count);
			if (!finished || (given ? given[place] == segment->first + member
						: mpz_cmp(rank, count) < 0)) {
				if (order)
					order[place] = segment->first + member;
				break;
			}
			(given ? mpz_add : mpz_sub)(rank, rank, count);
			bitset_add(set, member);
		}
		mpz_swap(total, count);
	}
	mpz_clears(total, count, NULL);
	free(set);
	return finished;
}

/* A count is of no use if finding the order that has a rank would take minutes. */
static bool can_unrank(struct segment_orders *segment)
{
	bool finished;
	mpz_t rank;

	if (segment->size <= SURELY_UNRANKED)
		return true;
	mpz_init(rank);
	mpz_fdiv_q_ui(rank, segment->count, 3);
	*segment->work_left += WORK_LIMIT;
	finished = descend(segment, rank, NULL, NULL);
	*segment->work_left -= WORK_LIMIT;
	mpz_clear(rank);
	return finished;
}

static void add_segment(struct orders *orders, u32 first, u32 end, s64 *work_left)
{
	struct segment_orders *segment = vec_add(&orders->segments);
	u64 *set;

	*segment = (struct segment_orders){ orders->dag, first, end - first,
					    bitset_words(end - first), .work_left = work_left };
	segment->parts.key_size = segment->words * sizeof(u64);
	mpz_init(segment->count);
	set = whole_set(segment);
	if (segment->size > LARGEST_COUNTED || !count_set(segment, set, segment->count) ||
	    !can_unrank(segment)) {
		orders->exact = false;
		walk_estimate(orders->dag, first, end, segment->count);
	}
	segment->work_left = NULL;
	mpz_mul(orders->count, orders->count, segment->count);
	free(set);
}

/* The first node that does not have to precede `node`. */
static u32 first_free_of(const struct dag *dag, u32 node)
{
	const u64 *ancestors = dag->ancestors + node * dag->words;
	size_t word = 0;

	while (ancestors[word] == UINT64_MAX)
		word++;
	return word * 64 + __builtin_ctzll(~ancestors[word]);
}

void orders_count(const struct dag *dag, struct orders *orders)
{
	bool *is_cut = xcalloc(dag->size + 1, sizeof(bool));
	u32 lowest = dag->size, first = 0;
	s64 work_left = WORK_LIMIT;

	*orders = (struct orders){ .dag = dag, .exact = true };
	mpz_init_set_ui(orders->count, 1);
	is_cut[dag->size] = true;
	for (u32 node = dag->size; node--;) {
		lowest = MIN(lowest, first_free_of(dag, node));
		is_cut[node] = lowest == node;
	}
	for (u32 end = 1; end <= dag->size; end++) {
		if (!is_cut[end])
			continue;
		/* Small segments stay exact even after a large one has used up the work. */
		work_left = MAX(work_left, 100 * (s64)(end - first));
		if (end - first > 1)
			add_segment(orders, first, end, &work_left);
		first = end;
	}
	free(is_cut);
}

void orders_free(struct orders *orders)
{
	vec_for_each(segment, &orders->segments) {
		vec_for_each(count, &segment->part_counts)
			mpz_clear(count);
		vec_free(&segment->part_counts);
		vec_free(&segment->lattice);
		table_free(&segment->parts);
		mpz_clear(segment->count);
	}
	vec_free(&orders->segments);
	mpz_clear(orders->count);
}

static void fill_identity(const struct orders *orders, u16 *order)
{
	for (size_t i = 0; i < orders->dag->size; i++)
		order[i] = i;
}

void orders_unrank(struct orders *orders, const mpz_t rank, u16 *order)
{
	mpz_t rest, digit;

	mpz_init_set(rest, rank);
	mpz_init(digit);
	fill_identity(orders, order);
	for (size_t i = orders->segments.count; i--;) {
		mpz_fdiv_qr(rest, digit, rest, orders->segments.at[i].count);
		descend(&orders->segments.at[i], digit, NULL, order);
	}
	mpz_clears(rest, digit, NULL);
}

void orders_rank(struct orders *orders, const u16 *order, mpz_t rank)
{
	mpz_set_ui(rank, 0);
	vec_for_each(segment, &orders->segments) {
		mpz_mul(rank, rank, segment->count);
		descend(segment, rank, order, NULL);
	}
}

struct lattice_builder {
	struct segment_orders *segment;
	struct table sets;
	VEC(struct step) arrivals; /* for each set: its count and its first choice */
};

/* Writes out every choice below a set. A count of 0 means that there are too many. */
static struct step build_lattice(struct lattice_builder *builder, u64 set)
{
	struct segment_orders *segment = builder->segment;
	s64 known = table_find(&builder->sets, &set);
	struct step arrival = { .count = !set, .next = segment->lattice.count };
	size_t end;

	if (known >= 0)
		return builder->arrivals.at[known];
	if (builder->sets.count > LATTICE_LIMIT)
		return (struct step){ 0 };
	mask_for_each(member, set)
		if (is_first(segment, &set, member))
			vec_add(&segment->lattice)->node = segment->first + member;
	end = segment->lattice.count;
	for (size_t i = arrival.next; i < end; i++) {
		u16 node = segment->lattice.at[i].node;
		struct step below = build_lattice(builder, set & ~BIT(node - segment->first));

		if (!below.count)
			return below;
		segment->lattice.at[i] = (struct step){ below.count, below.next, node };
		arrival.count += below.count;
	}
	table_add(&builder->sets, &set);
	vec_push(&builder->arrivals, arrival);
	return arrival;
}

static void try_lattice(struct segment_orders *segment)
{
	struct lattice_builder builder = { segment, .sets = { sizeof(u64) } };

	segment->tried_lattice = true;
	if (segment->size > 64 ||
	    !build_lattice(&builder, UINT64_MAX >> (64 - segment->size)).count)
		vec_free(&segment->lattice);
	table_free(&builder.sets);
	vec_free(&builder.arrivals);
}

static void unrank_segment(struct segment_orders *segment, u64 rank, u16 *order)
{
	const struct step *step;
	mpz_t wide;

	if (!segment->tried_lattice)
		try_lattice(segment);
	if (!segment->lattice.count) {
		mpz_init_set_ui(wide, rank);
		descend(segment, wide, NULL, order);
		mpz_clear(wide);
		return;
	}
	step = segment->lattice.at;
	for (u32 place = segment->first; place < segment->first + segment->size; place++) {
		for (; rank >= step->count; step++)
			rank -= step->count;
		order[place] = step->node;
		step = segment->lattice.at + step->next;
	}
}

void orders_unrank_small(struct orders *orders, u64 rank, u16 *order)
{
	fill_identity(orders, order);
	for (size_t i = orders->segments.count; i--;) {
		u64 count = mpz_get_ui(orders->segments.at[i].count);

		unrank_segment(&orders->segments.at[i], rank % count, order);
		rank /= count;
	}
}
