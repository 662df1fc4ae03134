// SPDX-License-Identifier: GPL-2.0-or-later
/* No-ops need no port and wait for nothing, so they take as long as fetching and issuing do. */
#include <math.h>

#include "analyze/inquiry.h"
#include "target/replica.h"
#include "target/target.h"

/* Instructions in the replica: enough to hide the mispredicted end of each loop. */
#define WORK 200000
#define MOST_STRETCHES 4000

struct plan {
	u32 replica;
	double scale; /* from its cycles to those of a call */
	u64 bytes, jumps;
};

struct passage {
	size_t first, length; /* in visits, the first time */
	u64 times;
};

struct passages {
	struct passage *at;
	size_t count, room;
};

static int by_times(const void *a, const void *b)
{
	const struct passage *left = a, *right = b;

	return COMPARE(right->times, left->times) ?: COMPARE(left->first, right->first);
}

/* The most frequent first. Those that run as often are likely to be parts of one loop. */
static struct passages list_passages(const struct itinerary *itinerary)
{
	struct table numbers = { 2 * sizeof(u64) };
	struct passages passages = { 0 };

	for (size_t first = 0, last = 0; last < itinerary->visits.count; last++) {
		u64 key[] = { itinerary->visits.at[first].stop, last + 1 - first };
		u32 number;

		if (!itinerary_jumps(itinerary, last))
			continue;
		number = table_add(&numbers, key);
		if (number >= passages.count)
			*vec_add(&passages) = (struct passage){ first, key[1] };
		passages.at[number].times++;
		first = last + 1;
	}
	table_free(&numbers);
	vec_sort(&passages, by_times);
	return passages;
}

/* A branch is taken to fuse with what is before it, and a repeated instruction is fetched once. */
static struct stretch make_stretch(const struct itinerary *itinerary, const struct passage *passage)
{
	struct stretch stretch = { itinerary_stop(itinerary, passage->first)->address %
				   CACHE_LINE };

	for (size_t i = passage->first; i < passage->first + passage->length; i++) {
		const struct insn *insn = &itinerary_stop(itinerary, i)->insn;

		if (i > passage->first && insn == &itinerary_stop(itinerary, i - 1)->insn)
			continue;
		if (insn->flow == FLOW_BRANCH && stretch.lengths.size)
			stretch.lengths.bytes[stretch.lengths.size - 1] += insn->length;
		else
			buffer_append(&stretch.lengths, &insn->length, 1);
	}
	return stretch;
}

static void *plan(const struct inquiry *inquiry)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	struct passages passages = list_passages(itinerary);
	struct plan *plan = xcalloc(1, sizeof(*plan));
	double repeats = WORK / (double)itinerary->visits.count, covered = 0, replayed = 0;
	VEC(struct stretch) stretches = { 0 };

	vec_for_each(passage, &passages) {
		double rounds = round(repeats * (double)passage->times);

		plan->jumps += passage->times;
		if (stretches.count == MOST_STRETCHES || (stretches.count && rounds < 1))
			continue;
		vec_push(&stretches, make_stretch(itinerary, passage));
		vec_last(&stretches)->rounds = (u32)fmax(rounds, 1);
		covered += (double)(passage->times * passage->length);
		replayed += (double)(vec_last(&stretches)->rounds * passage->length);
	}
	vec_for_each(stop, &itinerary->stops)
		plan->bytes += stop->insn.length;
	plan->scale = covered / replayed / itinerary->calls;
	plan->replica = inquiry_add_replica(inquiry);
	replica_print_stretches(stretches.at, stretches.count, &inquiry->replicas->assembly);
	vec_for_each(stretch, &stretches)
		buffer_free(&stretch->lengths);
	vec_free(&stretches);
	vec_free(&passages);
	return plan;
}

static void conclude(const struct inquiry *inquiry, const void *context, struct bound_record *bound)
{
	const struct plan *plan = context;

	bound->cycles = inquiry_replica(inquiry, plan->replica)->fastest * plan->scale;
	bound->text =
		xasprintf("no-ops in place of its %" PRIu64 " bytes of code, with %.0f jumps taken",
			  plan->bytes, (double)plan->jumps / inquiry->itinerary->calls);
}

const struct limit_ops limit_front_end = { LIMIT_FRONT_END, 0.75, plan, conclude };
