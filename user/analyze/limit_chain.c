// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The longest chain of dependencies through the calls, on a core with as many ports as they like
 * and perfect prediction. It goes through registers, flags and memory.
 */
#include <math.h>

#include "analyze/inquiry.h"
#include "target/replica.h"
#include "target/target.h"

/* No core keeps more instructions waiting than this, so it bounds how far chains overlap. */
#define WINDOW 256
#define LINKS 4096
#define MOST_SHOWN 24
#define LEAST_SHOWN_SHARE 0.002
#define NO_VISIT UINT32_MAX

struct plan {
	u32 loads, forwards; /* replicas */
};

struct node {
	double finish;
	u32 cause;   /* the visit that it waited for last */
	u32 slowest; /* of those up to this one */
};

struct timeline {
	const struct inquiry *inquiry;
	double load, forwarding;
	double *latencies; /* by stop, without its load */
	struct node *nodes;
	u32 writers[REG_LIMIT + FLAG_LIMIT];
	struct table addresses;
	VEC(u32) storers; /* by address */
	u32 last_call;	  /* the slowest visit before this call, if it has to wait for it */
};

static void *plan(const struct inquiry *inquiry)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->loads = inquiry_add_replica(inquiry);
	replica_print_load_chain(LINKS, false, &inquiry->replicas->assembly);
	plan->forwards = inquiry_add_replica(inquiry);
	replica_print_load_chain(LINKS, true, &inquiry->replicas->assembly);
	return plan;
}

static void wait_for(const struct timeline *timeline, struct node *node, u32 visit, double delay)
{
	double ready = (visit == NO_VISIT ? 0 : timeline->nodes[visit].finish) + delay;

	if (ready > node->finish)
		*node = (struct node){ ready, visit };
}

/* Cores keep the stack pointer apart, and do not wait for flags that an instruction merely keeps.
 */
static void wait_for_inputs(const struct timeline *timeline, const struct visit *visit,
			    struct node *node)
{
	const struct insn *insn = &timeline->inquiry->itinerary->stops.at[visit->stop].insn;
	s64 address = insn->loads ? table_find(&timeline->addresses, &visit->access) : -1;

	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
		if (use->reg != isa.stack_pointer && (use->role & (USE_READ | USE_MERGE)))
			wait_for(timeline, node, timeline->writers[use->reg],
				 insn->loads && (use->role & USE_ADDRESS) ? timeline->load : 0);
	regset_for_each(flag, insn->reads & isa.flags)
		wait_for(timeline, node, timeline->writers[flag], 0);
	if ((u64)address < timeline->storers.count)
		wait_for(timeline, node, timeline->storers.at[address], timeline->forwarding);
}

static void note_results(struct timeline *timeline, const struct insn *insn, u64 access, u32 index)
{
	u32 address;

	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
		if (use->role & USE_WRITE)
			timeline->writers[use->reg] = index;
	regset_for_each(flag, insn->writes & isa.flags)
		timeline->writers[flag] = index;
	if (!insn->stores || !access)
		return;
	address = table_add(&timeline->addresses, &access);
	if (address >= timeline->storers.count)
		vec_add(&timeline->storers);
	timeline->storers.at[address] = index;
}

static void run_visit(struct timeline *timeline, u32 index)
{
	const struct itinerary *itinerary = timeline->inquiry->itinerary;
	const struct visit *visit = &itinerary->visits.at[index];
	const struct insn *insn = &itinerary->stops.at[visit->stop].insn;
	u32 slowest = index ? timeline->nodes[index - 1].slowest : NO_VISIT;
	struct node node = { 0, NO_VISIT };

	if (visit->starts_call) {
		memset(timeline->writers, 0xff, sizeof(timeline->writers));
		timeline->last_call = timeline->inquiry->has_serial_calls ? slowest : NO_VISIT;
	}
	/* To wait for all that such an instruction may touch would make up a chain. */
	if (!insn->is_opaque && insn->use_count < INSN_MAX_USES)
		wait_for_inputs(timeline, visit, &node);
	wait_for(timeline, &node, timeline->last_call, 0);
	if (index >= WINDOW)
		wait_for(timeline, &node, timeline->nodes[index - WINDOW].slowest, 0);
	node.finish += timeline->latencies[visit->stop];
	node.slowest = index && timeline->nodes[slowest].finish >= node.finish ? slowest : index;
	timeline->nodes[index] = node;
	note_results(timeline, insn, visit->access, index);
}

static double *list_latencies(const struct itinerary *itinerary)
{
	double *latencies = xcalloc(itinerary->stops.count, sizeof(double));

	for (size_t i = 0; i < itinerary->stops.count; i++) {
		struct insn bare = itinerary->stops.at[i].insn;
		bool only_stores =
			bare.stores && !bare.loads; /* its time is in that of forwarding */

		bare.loads = false;
		if (bare.flow == FLOW_NEXT && !bare.is_padding && !only_stores)
			latencies[i] = isa.latency(&bare);
	}
	return latencies;
}

struct link {
	u32 stop;
	double cycles;
};

static int by_cycles(const void *a, const void *b)
{
	return COMPARE(((const struct link *)b)->cycles, ((const struct link *)a)->cycles);
}

static int by_stop(const void *a, const void *b)
{
	return COMPARE(((const struct link *)a)->stop, ((const struct link *)b)->stop);
}

/* Cites those that add the most to the chain, in the order in which they first ran. */
static void show_chain(const struct timeline *timeline, u32 last, struct bound_record *bound)
{
	const struct itinerary *itinerary = timeline->inquiry->itinerary;
	struct link *links = xcalloc(itinerary->stops.count, sizeof(*links));
	size_t count = 0, shown;

	for (u32 index = last; index != NO_VISIT; index = timeline->nodes[index].cause) {
		const struct node *node = &timeline->nodes[index];
		struct link *link = &links[itinerary->visits.at[index].stop];

		link->stop = itinerary->visits.at[index].stop;
		link->cycles +=
			(node->finish -
			 (node->cause == NO_VISIT ? 0 : timeline->nodes[node->cause].finish)) /
			itinerary->calls;
	}
	qsort(links, itinerary->stops.count, sizeof(*links), by_cycles);
	while (count < itinerary->stops.count &&
	       links[count].cycles > LEAST_SHOWN_SHARE * bound->cycles)
		count++;
	shown = MIN(count, MOST_SHOWN);
	qsort(links, shown, sizeof(*links), by_stop);
	for (size_t i = 0; i < shown; i++)
		inquiry_cite(timeline->inquiry, links[i].stop, links[i].cycles, bound);
	bound->text = shown < count ? xasprintf("the longest chain of dependencies, through %zu "
						"instructions, of which %zu are listed",
						count, shown)
				    : xstrdup("the longest chain of dependencies");
	free(links);
}

static void conclude(const struct inquiry *inquiry, const void *context, struct bound_record *bound)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	const struct plan *plan = context;
	struct timeline timeline = {
		inquiry,
		round(inquiry_replica(inquiry, plan->loads)->cycles / LINKS),
		floor(inquiry_replica(inquiry, plan->forwards)->cycles / LINKS + 0.25),
		list_latencies(itinerary),
		xcalloc(itinerary->visits.count, sizeof(struct node)),
		.addresses.key_size = sizeof(u64)
	};
	u32 last;

	for (u32 i = 0; i < itinerary->visits.count; i++)
		run_visit(&timeline, i);
	last = timeline.nodes[itinerary->visits.count - 1].slowest;
	bound->cycles = timeline.nodes[last].finish / itinerary->calls;
	show_chain(&timeline, last, bound);
	table_free(&timeline.addresses);
	vec_free(&timeline.storers);
	free(timeline.latencies);
	free(timeline.nodes);
}

const struct limit_ops limit_chain = { LIMIT_CHAIN, 0.8, plan, conclude };
