// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/product.h"

#include "target/semantics.h"
#include "target/target.h"
#include "verify/invariant.h"
#include "verify/segment.h"

/* The source is at the start of an iteration whose branch the other has already taken, or not. */
enum lag {
	LAG_NONE,
	LAG_TAKEN,
	LAG_NOT_TAKEN
};

struct meeting_key {
	struct position at[SIDES];
	u32 lag;
};

struct meeting {
	struct invariant invariant;
	bool is_pending;
	struct buffer failure; /* of its last leg */
};

struct product {
	struct agreement *agreement;
	struct world *world;
	bool allows_lead;
	bool *is_join[SIDES];
	struct table keys;
	VEC(struct meeting) meetings;
};

/* From one meeting to the next. */
struct leg {
	enum lag lag;
	struct machine source, other, *machines[SIDES];
	struct route routes[SIDES];
	bool will_lag;
	struct machine before_loop; /* if it will, the source as it entered its last block */
	struct trace ahead;	    /* and what that computed */
};

static void meet(struct product *product, struct machine *const machines[SIDES], enum lag lag,
		 const struct trace *ahead)
{
	struct meeting_key key = { { machines[SOURCE]->at, machines[OTHER]->at }, lag };
	u32 number = table_add(&product->keys, &key);

	if (number == product->meetings.count)
		vec_add(&product->meetings);
	agreement_on_memory(product->agreement, machines);
	if (!world_has_failed(product->world))
		product->meetings.at[number].is_pending |=
			invariant_meet(&product->meetings.at[number].invariant, machines, ahead);
}

static void meet_level(struct product *product, struct leg *leg)
{
	meet(product, leg->machines, LAG_NONE, &(struct trace){ 0 });
}

static s64 destination_of(const struct block *block, u32 index, bool is_taken)
{
	return is_taken ? insn_target_block(block_last(block)) : (s64)index + 1;
}

static void follow_edge(struct product *product, struct leg *leg, bool source_takes,
			bool other_takes)
{
	const bool takes[SIDES] = { source_takes, other_takes };
	s64 blocks[SIDES];

	for (int side = 0; side < SIDES; side++) {
		leg->machines[side]->at = leg->routes[side].end;
		blocks[side] = destination_of(machine_block(leg->machines[side]),
					      leg->routes[side].end.block, takes[side]);
		if (blocks[side] == (s64)product->world->sides[side].function->blocks.count)
			world_fail(product->world, "one runs on into the code after it");
	}
	if ((blocks[SOURCE] < 0) != (blocks[OTHER] < 0))
		world_fail(product->world, "only one of them branches to other code");
	if (world_has_failed(product->world))
		return;
	if (blocks[SOURCE] < 0) {
		agreement_on_exit(product->agreement, leg->machines);
		return;
	}
	leg->source.at = (struct position){ blocks[SOURCE] };
	leg->other.at = (struct position){ blocks[OTHER] };
	if (leg->will_lag)
		meet(product, (struct machine *[]){ &leg->before_loop, &leg->other },
		     source_takes ? LAG_TAKEN : LAG_NOT_TAKEN, &leg->ahead);
	else
		meet_level(product, leg);
}

static void follow_branches(struct product *product, struct leg *leg)
{
	struct terms *terms = &product->world->terms;
	term a = semantics_condition(&leg->source.cpu, block_last(machine_block(&leg->source)));
	term b = semantics_condition(&leg->other.cpu, block_last(machine_block(&leg->other)));
	bool is_inverted =
		a && b && a != b && agreement_holds(product->agreement, term_is_zero(terms, a), b);

	if (!a || !b)
		agreement_on_event(product->agreement, leg->machines);
	else if (!is_inverted && !agreement_holds(product->agreement, a, b))
		world_fail(
			product->world,
			"the branches at +%#x of the first and +%#x of the second are not shown to go the same way",
			block_last(machine_block(&leg->source))->origin,
			block_last(machine_block(&leg->other))->origin);
	for (int takes = 0; takes < 2 && !world_has_failed(product->world); takes++)
		if (!a || !term_is_constant(terms, a) ||
		    term_node(terms, a)->constant == (u64)takes)
			follow_edge(product, leg, takes, takes != is_inverted);
}

/* With nothing on the stack, it may also be a tail call. */
static void follow_tables(struct product *product, struct leg *leg)
{
	struct world *world = product->world;
	bool has_tables = machine_block(&leg->source)->successors.count;

	if (!has_tables ||
	    symbolic_word(&leg->source.cpu, isa.stack_pointer, 0) == world->sides[SOURCE].stack)
		agreement_on_exit(product->agreement, leg->machines);
	if (!has_tables)
		return;
	agreement_on_event(product->agreement, leg->machines);
	vec_for_each(inbound, &world->sides[SOURCE].function->inbound) {
		s64 paired = inbound->is_entry || world_has_failed(world)
				     ? 0
				     : world_find_paired_block(world, inbound);

		if (paired < 0)
			world_fail(world, "their jump tables do not correspond");
		if (inbound->is_entry || world_has_failed(world))
			continue;
		leg->source.at = (struct position){ inbound->block };
		leg->other.at = (struct position){ paired };
		agreement_on_markers(product->agreement, leg->machines);
		meet_level(product, leg);
	}
}

static void finish_leg(struct product *product, struct leg *leg)
{
	switch (leg->routes[SOURCE].stop) {
	case STOP_EVENT:
		agreement_on_event(product->agreement, leg->machines);
		leg->source.at.index++;
		leg->other.at.index++;
		meet_level(product, leg);
		break;
	case STOP_JOIN:
		meet_level(product, leg);
		break;
	case STOP_BRANCH:
		follow_branches(product, leg);
		break;
	case STOP_INDIRECT:
		follow_tables(product, leg);
		break;
	case STOP_EXIT:
		agreement_on_exit(product->agreement, leg->machines);
		break;
	case STOP_END:
		if (block_last(machine_block(&leg->source))->flow != FLOW_CALL)
			world_fail(product->world, "the first runs on into the code after it");
	}
}

static void plan_routes(const struct product *product, struct leg *leg,
			const struct meeting_key *key)
{
	const struct function *functions[SIDES] = { product->world->sides[SOURCE].function,
						    product->world->sides[OTHER].function };
	struct position from[SIDES] = { key->at[SOURCE], key->at[OTHER] };
	struct route *routes = leg->routes;

	from[SOURCE].block += leg->lag == LAG_NOT_TAKEN;
	for (int side = 0; side < SIDES; side++)
		routes[side] = route_find(functions[side], product->is_join[side], from[side],
					  side == SOURCE && leg->lag);
	/* A block on the way to a join may be empty in one, and so not there. */
	for (int side = 0; side < SIDES && !leg->lag; side++)
		if (routes[!side].stop == STOP_JOIN && !from[side].index &&
		    product->is_join[side][from[side].block] &&
		    !product->is_join[!side][from[!side].block])
			routes[side] = route_find(functions[side], product->is_join[side],
						  from[side], true);
	for (int side = 0; side < SIDES; side++)
		if (routes[side].stop == STOP_JOIN && routes[!side].stop != STOP_JOIN)
			routes[side] = route_find(functions[side], NULL, from[side], false);
	leg->will_lag = product->allows_lead && routes[SOURCE].stop == STOP_BRANCH &&
			block_is_own_loop(functions[SOURCE], routes[SOURCE].end.block) &&
			(routes[SOURCE].blocks || !from[SOURCE].index) &&
			(leg->lag == LAG_TAKEN ||
			 !block_is_own_loop(functions[OTHER], routes[OTHER].end.block));
	if (routes[SOURCE].stop != routes[OTHER].stop)
		world_fail(
			product->world,
			"their branches and calls do not correspond after +%#x of the first and +%#x of the second",
			functions[SOURCE]->blocks.at[key->at[SOURCE].block].origin,
			functions[OTHER]->blocks.at[key->at[OTHER].block].origin);
}

static void run_iteration(struct product *product, struct machine *source, struct trace *trace)
{
	trace->count = 0;
	source->trace = trace;
	route_follow(product->agreement, source,
		     &(struct route){ .end = { source->at.block,
					       block_body_length(machine_block(source)) } },
		     1);
	source->trace = NULL;
}

static void run_source(struct product *product, struct leg *leg, struct trace *caught_up)
{
	const struct route *route = &leg->routes[SOURCE];

	if (leg->lag) {
		run_iteration(product, &leg->source, caught_up);
		leg->source.at =
			(struct position){ leg->source.at.block + (leg->lag == LAG_NOT_TAKEN) };
	}
	route_follow(product->agreement, &leg->source, route, route->blocks + !leg->will_lag);
	if (!leg->will_lag || world_has_failed(product->world))
		return;
	machine_free(&leg->before_loop);
	machine_copy(&leg->before_loop, &leg->source);
	run_iteration(product, &leg->source, &leg->ahead);
}

static void run_leg(struct product *product, u32 number, bool prefers_ahead)
{
	struct meeting_key key = *(const struct meeting_key *)table_key(&product->keys, number);
	struct invariant invariant = product->meetings.at[number].invariant;
	term *values = xcalloc(invariant.class_count, sizeof(term)),
	     memory = term_fresh(&product->world->terms, 64);
	struct leg leg = { key.lag, .machines = { &leg.source, &leg.other } };
	struct trace caught_up = { 0 };

	plan_routes(product, &leg, &key);
	world_forget_accesses(product->world);
	do {
		product->world->has_new_fact = false;
		machine_free(&leg.source);
		machine_init(&leg.source, product->world, SOURCE, key.at[SOURCE], memory);
		invariant_assume(&invariant, &leg.source, NULL, false, values);
		run_source(product, &leg, &caught_up);
	} while (product->world->has_new_fact && !world_has_failed(product->world));
	machine_init(&leg.other, product->world, OTHER, key.at[OTHER], memory);
	if (!world_has_failed(product->world)) {
		invariant_assume(&invariant, &leg.other, &caught_up, prefers_ahead, values);
		route_follow(product->agreement, &leg.other, &leg.routes[OTHER],
			     leg.routes[OTHER].blocks + 1);
	}
	if (!world_has_failed(product->world))
		finish_leg(product, &leg);
	machine_free(&leg.source);
	machine_free(&leg.other);
	machine_free(&leg.before_loop);
	vec_free(&leg.ahead);
	vec_free(&caught_up);
	free(values);
}

static void enter(struct product *product)
{
	struct leg leg = { .machines = { &leg.source, &leg.other } };

	agreement_on_entry(product->agreement, leg.machines);
	meet_level(product, &leg);
}

/*
 * An early invariant has equalities that are chance, and those can hide the ones that count. So a
 * leg's failure stands only if no later meeting changes that.
 */
static void try_leg(struct product *product, u32 number)
{
	struct world *world = product->world;

	product->meetings.at[number].is_pending = false;
	run_leg(product, number, false);
	if (world_has_failed(world) &&
	    ((const struct meeting_key *)table_key(&product->keys, number))->lag) {
		buffer_truncate(&world->failure, 0);
		run_leg(product, number, true);
	}
	buffer_truncate(&product->meetings.at[number].failure, 0);
	SWAP(product->meetings.at[number].failure, world->failure);
	world_check_limits(world);
}

void product_prove(struct agreement *agreement, bool allows_lead)
{
	struct world *world = agreement->world;
	struct product product = { agreement,
				   world,
				   allows_lead,
				   { route_find_joins(world->sides[SOURCE].function),
				     route_find_joins(world->sides[OTHER].function) },
				   { sizeof(struct meeting_key) } };

	enter(&product);
	for (bool is_busy = true; is_busy;) {
		is_busy = false;
		for (u32 i = 0; i < product.meetings.count && !world_has_failed(world); i++) {
			is_busy |= product.meetings.at[i].is_pending;
			while (product.meetings.at[i].is_pending && !world_has_failed(world))
				try_leg(&product, i);
		}
	}
	vec_for_each(meeting, &product.meetings) {
		if (meeting->failure.size)
			world_fail(world, "%s", buffer_text(&meeting->failure));
		buffer_free(&meeting->failure);
		vec_free(&meeting->invariant.observables);
	}
	vec_free(&product.meetings);
	table_free(&product.keys);
	free(product.is_join[SOURCE]);
	free(product.is_join[OTHER]);
}
