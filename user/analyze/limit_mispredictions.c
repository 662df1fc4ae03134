// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A replica goes the same ways at as many branches. Making each wait for its condition costs
 * nothing where it is predicted, so the delay counts mispredictions. Tosses of a coin give the
 * scale.
 */
#include <math.h>

#include "analyze/inquiry.h"
#include "target/replica.h"

#define MOST_JUNCTIONS 4000
#define FEWEST_WAYS 8192
#define TOSSES 65536 /* more than any predictor learns */
/* A smaller delay may be the replicas' own: in their spreads, and as a part of their time. */
#define LEAST_SPREADS 2
#define LEAST_DELAY 0.04
/* Of the cost: if so much could hide in that margin, finding no delay says nothing. */
#define MOST_HIDDEN 0.25
/* What the coin's delay must be, as such a part. */
#define LEAST_COIN_DELAY 0.1
#define MOST_CITED 4
#define NO_JUNCTION UINT32_MAX

struct branch {
	u32 junction;	  /* one more than its number, or 0 */
	u64 taken, turns; /* the times that it went otherwise than the time before */
	u32 last_way;	  /* one more than the stop that followed */
};

struct plan {
	bool varies, is_too_varied;
	u32 early, late, coin_early, coin_late, sorted_coin; /* replicas */
	double calls;					     /* that the first two make up */
	struct branch branches[];			     /* by stop */
};

/* A return is predicted by its call. */
static bool is_decision(const struct itinerary *itinerary, size_t visit)
{
	enum flow flow = itinerary_stop(itinerary, visit)->insn.flow;

	return flow != FLOW_NEXT && flow != FLOW_RETURN && visit + 1 < itinerary->visits.count;
}

static void count_ways(const struct itinerary *itinerary, struct plan *plan)
{
	for (size_t i = 0; i < itinerary->visits.count; i++) {
		struct branch *branch = &plan->branches[itinerary->visits.at[i].stop];
		u32 way;

		if (!is_decision(itinerary, i))
			continue;
		way = itinerary->visits.at[i + 1].stop + 1;
		branch->turns += branch->last_way && way != branch->last_way;
		branch->taken += itinerary_jumps(itinerary, i);
		branch->last_way = way;
		plan->varies |= branch->turns > 0;
	}
}

struct router {
	struct route route;
	struct table edges; /* a junction, where it went, and the next junction */
	VEC(u8) ways;	    /* by edge */
};

static bool add_way(struct router *router, u32 from, u32 stop, u32 to)
{
	struct junction *junction = &router->route.junctions.at[from];
	u32 edge = table_add(&router->edges, (const u32[]){ from, stop, to });

	assert(junction && from < router->route.junctions.count);
	if (edge >= router->ways.count) {
		vec_push(&router->ways, junction->successors.count);
		vec_push(&junction->successors, to);
	}
	buffer_append(&router->route.ways, &router->ways.at[edge], 1);
	return junction->successors.count <= REPLICA_MOST_WAYS;
}

/* Through the branches that turn, as many times as make the route long enough to time. */
static bool find_route(const struct itinerary *itinerary, struct plan *plan, struct router *router)
{
	u32 from = NO_JUNCTION, stop = 0;

	for (; router->route.ways.size < FEWEST_WAYS; plan->calls += itinerary->calls) {
		for (size_t i = 0; i < itinerary->visits.count; i++) {
			struct branch *branch = &plan->branches[itinerary->visits.at[i].stop];

			if (!branch->turns || !is_decision(itinerary, i))
				continue;
			if (!branch->junction) {
				vec_add(&router->route.junctions);
				branch->junction = router->route.junctions.count;
			}
			if (branch->junction > MOST_JUNCTIONS ||
			    (from != NO_JUNCTION &&
			     !add_way(router, from, stop, branch->junction - 1)))
				return false;
			from = branch->junction - 1;
			stop = itinerary->visits.at[i + 1].stop;
		}
	}
	return add_way(router, from, stop, router->route.junctions.count);
}

static u32 write_route(const struct inquiry *inquiry, const struct route *route, bool late)
{
	u32 number = inquiry_add_replica(inquiry);

	replica_print_route(route, late, &inquiry->replicas->assembly);
	return number;
}

static void route_free(struct route *route)
{
	vec_for_each(junction, &route->junctions)
		vec_free(&junction->successors);
	vec_free(&route->junctions);
	buffer_free(&route->ways);
}

static void write_coins(const struct inquiry *inquiry, struct plan *plan)
{
	static const u32 successors[] = { 0, 0, 1 };
	struct random random = { 0 };
	struct route route = { 0 };
	u8 *ways = buffer_extend(&route.ways, TOSSES + 1);

	vec_add(&route.junctions);
	for (size_t i = 0; i < ARRAY_SIZE(successors); i++)
		vec_push(&route.junctions.at->successors, successors[i]);
	ways[TOSSES] = ARRAY_SIZE(successors) - 1;
	memset(ways, 1, TOSSES / 2);
	plan->sorted_coin = write_route(inquiry, &route, false);
	for (size_t i = 0; i < TOSSES; i++)
		ways[i] = random_below(&random, 2);
	plan->coin_early = write_route(inquiry, &route, false);
	plan->coin_late = write_route(inquiry, &route, true);
	route_free(&route);
}

static void *plan(const struct inquiry *inquiry)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	struct plan *plan =
		xcalloc(1, sizeof(*plan) + itinerary->stops.count * sizeof(struct branch));
	struct router router = { .edges.key_size = 3 * sizeof(u32) };

	count_ways(itinerary, plan);
	plan->is_too_varied = plan->varies && !find_route(itinerary, plan, &router);
	if (plan->varies && !plan->is_too_varied) {
		plan->early = write_route(inquiry, &router.route, false);
		plan->late = write_route(inquiry, &router.route, true);
		write_coins(inquiry, plan);
	}
	route_free(&router.route);
	table_free(&router.edges);
	vec_free(&router.ways);
	return plan;
}

static void cite_branches(const struct inquiry *inquiry, const struct plan *plan,
			  struct bound_record *bound)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	u64 most = 0;

	for (u32 i = 0; i < itinerary->stops.count; i++)
		most = MAX(most, plan->branches[i].turns);
	for (u32 i = 0; i < itinerary->stops.count; i++)
		if (4 * plan->branches[i].turns > most && bound->instructions.count < MOST_CITED)
			inquiry_cite(inquiry, i,
				     (double)plan->branches[i].taken /
					     (double)itinerary->stops.at[i].visits,
				     bound);
}

static void weigh_delay(const struct inquiry *inquiry, const struct plan *plan,
			struct bound_record *bound)
{
	const struct replica *early = inquiry_replica(inquiry, plan->early);
	const struct replica *late = inquiry_replica(inquiry, plan->late);
	double coin = inquiry_replica(inquiry, plan->coin_early)->fastest;
	double coin_delay = inquiry_replica(inquiry, plan->coin_late)->fastest - coin;
	double coin_loss = coin - inquiry_replica(inquiry, plan->sorted_coin)->fastest;
	double delay = late->fastest - early->fastest;
	double margin =
		fmax(LEAST_SPREADS * (early->spread + late->spread), LEAST_DELAY * early->fastest);
	double loss_per_delay = coin_loss / coin_delay / plan->calls;

	if (fmin(coin_delay, coin_loss) < LEAST_COIN_DELAY * coin) {
		bound->cycles = NAN;
		bound->text = xstrdup("even branches on a coin's toss showed no mispredictions");
	} else if (delay < margin && margin * loss_per_delay > MOST_HIDDEN * inquiry->cost) {
		bound->cycles = NAN;
		bound->text = xstrdup("a replay of its branches is too rough to show their cost");
	} else if (delay < margin) {
		bound->text = xstrdup("a replay of its branches shows too few to measure");
	} else {
		bound->cycles = delay * loss_per_delay;
		bound->text =
			xasprintf("a replay of its branches loses as much as %.0f tosses of a "
				  "coin would",
				  delay / coin_delay * TOSSES / plan->calls);
		cite_branches(inquiry, plan, bound);
	}
}

static void conclude(const struct inquiry *inquiry, const void *context, struct bound_record *bound)
{
	const struct plan *plan = context;

	if (!plan->varies) {
		bound->text = xstrdup("each branch always goes the same way");
	} else if (plan->is_too_varied) {
		bound->cycles = NAN;
		bound->text = xstrdup("its branches are too many, or go too many ways, to replay");
	} else {
		weigh_delay(inquiry, plan, bound);
	}
}

const struct limit_ops limit_mispredictions = { LIMIT_MISPREDICTIONS, 0.6, plan, conclude };
