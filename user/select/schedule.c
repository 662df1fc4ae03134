// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/schedule.h"

#include "select/flags.h"

#define MOST_CUTS 300
/* Of one chain into another, for the two to run side by side. */
#define FEWEST_FEEDS 3

struct list {
	u32 *at;
	size_t count, room;
};

struct facts {
	struct list needs; /* nodes of its block that come before it, the deepest first */
	u32 depth;	   /* 0 until it is known */
	u32 head, next;	   /* of its chain: the flag's readers, the sum that takes it, and so on */
	bool is_placed, is_open;
	u8 carrier;
	u32 visit;
};

struct scheduler {
	struct net *net;
	feature_set features;
	bool pairs;
	struct schedule *schedule;
	struct facts *facts; /* by node */
	u32 visit, running_chains;
	u32 stuck; /* the node before which a chain has to be cut, or 0 */
};

static const struct net_node *node_at(const struct scheduler *scheduler, u32 index)
{
	return &scheduler->net->nodes.at[index];
}

static void add_need(struct scheduler *scheduler, u32 index, u32 need)
{
	const struct net_node *node = node_at(scheduler, need);

	if (node->op != STEP_CONSTANT && node->block == node_at(scheduler, index)->block)
		vec_push(&scheduler->facts[index].needs, need);
}

static void link_chains(struct scheduler *scheduler)
{
	const struct net *net = scheduler->net;
	struct facts *facts = scheduler->facts;

	for (int takes = 0; takes < 2; takes++) {
		for (u32 i = 1; i < net->nodes.count; i++) {
			u32 maker = net->nodes.at[i].inputs[FLAG_INPUT] / 2, last = maker;

			if (!maker || !net->nodes.at[i].is_live ||
			    takes == (net->nodes.at[i].op == STEP_SELECT))
				continue;
			while (facts[last].next)
				last = facts[last].next;
			facts[last].next = i;
		}
	}
	for (u32 i = 1; i < net->nodes.count; i++)
		if (facts[i].next && !net->nodes.at[i].inputs[FLAG_INPUT])
			for (u32 member = i; member; member = facts[member].next)
				facts[member].head = i;
}

/* Stores that no load parts wait for all their values, so that loads may be repeated until then. */
static void order_memory(struct scheduler *scheduler, const struct net_block *block, u32 number)
{
	const u32 *stores = block->stores.at;
	bool *has_loads = xcalloc(block->stores.count + 1, sizeof(bool));

	for (u32 i = 1; i < scheduler->net->nodes.count; i++) {
		const struct net_node *load = node_at(scheduler, i);

		if (!load->is_live || load->op != STEP_LOAD || load->block != number)
			continue;
		has_loads[load->epoch] = true;
		if (load->epoch)
			add_need(scheduler, i, stores[load->epoch - 1]);
		if (load->epoch < block->stores.count)
			add_need(scheduler, stores[load->epoch], i);
	}
	for (size_t i = 1, first = 0; i < block->stores.count; i++) {
		first = has_loads[i] ? i : first;
		add_need(scheduler, stores[i], stores[i - 1]);
		add_need(scheduler, stores[first], node_at(scheduler, stores[i])->inputs[1] / 2);
	}
	free(has_loads);
}

static u32 depth_of(struct scheduler *scheduler, u32 index)
{
	struct facts *facts = &scheduler->facts[index];
	u32 *needs = facts->needs.at;

	if (facts->depth)
		return facts->depth;
	for (size_t i = 0; i < facts->needs.count; i++)
		for (size_t at = i;
		     at && depth_of(scheduler, needs[at]) > depth_of(scheduler, needs[at - 1]);
		     at--)
			SWAP(needs[at], needs[at - 1]);
	return facts->depth = 1 + (needs ? depth_of(scheduler, needs[0]) : 0);
}

static void gather_facts(struct scheduler *scheduler)
{
	const struct net *net = scheduler->net;

	for (u32 i = 1; i < net->nodes.count; i++)
		for (size_t j = 0;
		     j < ARRAY_SIZE(net->nodes.at->inputs) && net->nodes.at[i].is_live; j++)
			add_need(scheduler, i, net->nodes.at[i].inputs[j] / 2);
	link_chains(scheduler);
	for (u32 i = 0; i < net->routine->block_count; i++)
		order_memory(scheduler, &net->blocks[i], i);
	for (u32 i = 1; i < net->nodes.count; i++)
		depth_of(scheduler, i);
}

static bool writes_flags(const struct scheduler *scheduler, u32 index)
{
	return scheduler->facts[index].head ||
	       !step_can_keep_flags(node_at(scheduler, index)->op, scheduler->features);
}

static bool visits_first(struct scheduler *scheduler, u32 index)
{
	struct facts *facts = &scheduler->facts[index];
	bool is_first = !facts->is_placed && facts->visit != scheduler->visit;

	facts->visit = scheduler->visit;
	return is_first;
}

/* Whether it needs what is itself waiting: a node that is open, or a member of an open chain. */
static bool waits_for_open(struct scheduler *scheduler, u32 index)
{
	const struct facts *facts = &scheduler->facts[index];

	if (!visits_first(scheduler, index))
		return false;
	if (facts->is_open || scheduler->facts[facts->head].is_open)
		return true;
	vec_for_each(need, &facts->needs)
		if (waits_for_open(scheduler, *need))
			return true;
	return false;
}

/* The nearest that write flags among what a member of a chain needs, the chain's own aside. */
static void find_obstacles(struct scheduler *scheduler, u32 index, u32 head, struct list *obstacles)
{
	vec_for_each(need, &scheduler->facts[index].needs) {
		if (scheduler->facts[*need].head == head || !visits_first(scheduler, *need))
			continue;
		if (writes_flags(scheduler, *need))
			vec_push(obstacles, *need);
		else
			find_obstacles(scheduler, *need, head, obstacles);
	}
}

/* Whether one of the chain's later members stands among what this one needs. */
static bool needs_later_member(struct scheduler *scheduler, u32 member, u32 index)
{
	vec_for_each(need, &scheduler->facts[index].needs) {
		for (u32 later = scheduler->facts[member].next; later;
		     later = scheduler->facts[later].next)
			if (*need == later)
				return true;
		if (!writes_flags(scheduler, *need) && visits_first(scheduler, *need) &&
		    needs_later_member(scheduler, member, *need))
			return true;
	}
	return false;
}

/* Of a chain that is open. */
static struct list list_obstacles(struct scheduler *scheduler, u32 head)
{
	struct list all = { 0 };

	for (u32 member = head; member && !scheduler->stuck;
	     member = scheduler->facts[member].next) {
		size_t first = all.count;

		scheduler->visit++;
		find_obstacles(scheduler, member, head, &all);
		scheduler->visit++;
		for (size_t i = first; i < all.count; i++)
			scheduler->stuck =
				waits_for_open(scheduler, all.at[i]) ? member : scheduler->stuck;
		scheduler->visit++;
		if (needs_later_member(scheduler, member, member))
			scheduler->stuck = member;
	}
	return all;
}

static bool only_adds(const struct scheduler *scheduler, u32 head)
{
	for (u32 member = head; member; member = scheduler->facts[member].next)
		if (node_at(scheduler, member)->op != STEP_ADD &&
		    node_at(scheduler, member)->op != STEP_SELECT)
			return false;
	return head;
}

static size_t count_feeds(const struct scheduler *scheduler, const struct list *obstacles, u32 head)
{
	size_t feeds = 0;

	vec_for_each(obstacle, obstacles)
		feeds += head && scheduler->facts[*obstacle].head == head;
	return feeds;
}

/* The last in the source of the chains that feed several members, or 0. */
static u32 choose_partner(const struct scheduler *scheduler, u32 head, const struct list *obstacles)
{
	u32 partner = 0;

	if (!scheduler->pairs || !only_adds(scheduler, head))
		return 0;
	vec_for_each(obstacle, obstacles) {
		u32 own = scheduler->facts[*obstacle].head;

		if (own > partner && count_feeds(scheduler, obstacles, own) >= FEWEST_FEEDS &&
		    only_adds(scheduler, own))
			partner = own;
	}
	return partner;
}

static void place(struct scheduler *scheduler, u32 index);

/* A row's last chain goes before what only needs its first, so that the two become a pair. */
static u32 urgency(const struct scheduler *scheduler, const struct list *obstacles, u32 index)
{
	const struct facts *facts = &scheduler->facts[index];
	bool may_pair =
		scheduler->pairs && count_feeds(scheduler, obstacles, facts->head) >= FEWEST_FEEDS;

	return facts->depth + may_pair * ROUTINE_MAX_STATEMENTS;
}

static void place_obstacles(struct scheduler *scheduler, const struct list *obstacles, u32 spared)
{
	for (;;) {
		u32 first = 0;

		vec_for_each(obstacle, obstacles)
			if (!scheduler->facts[*obstacle].is_placed &&
			    (!spared || scheduler->facts[*obstacle].head != spared) &&
			    urgency(scheduler, obstacles, *obstacle) >
				    urgency(scheduler, obstacles, first))
				first = *obstacle;
		if (!first || scheduler->stuck)
			return;
		place(scheduler, first);
	}
}

static void append(struct scheduler *scheduler, u32 index)
{
	struct facts *facts = &scheduler->facts[index];

	vec_for_each(need, &facts->needs)
		place(scheduler, *need);
	/* A chain that it needs may have needed it in turn, for a later member. */
	if (facts->is_placed)
		return;
	facts->is_placed = true;
	*vec_add(&scheduler->schedule->order) =
		(struct placed){ index, scheduler->facts[facts->head].carrier,
				 scheduler->running_chains && !facts->head };
}

static void advance_chain(struct scheduler *scheduler, u32 head, u32 last)
{
	for (u32 member = head; member; member = member == last ? 0 : scheduler->facts[member].next)
		if (!scheduler->facts[member].is_placed)
			append(scheduler, member);
}

/* Returns the partner if nothing that had to come first has placed it. */
static u32 clear_way(struct scheduler *scheduler, u32 head)
{
	struct list obstacles = list_obstacles(scheduler, head), partners = { 0 };
	u32 partner = choose_partner(scheduler, head, &obstacles);

	place_obstacles(scheduler, &obstacles, partner);
	partner = scheduler->facts[partner].is_placed || scheduler->stuck ? 0 : partner;
	if (partner) {
		scheduler->facts[partner].is_open = true;
		partners = list_obstacles(scheduler, partner);
		place_obstacles(scheduler, &partners, 0);
	}
	vec_free(&obstacles);
	vec_free(&partners);
	return partner;
}

static void place_chain(struct scheduler *scheduler, u32 head)
{
	struct facts *facts = scheduler->facts;
	u32 partner;

	facts[head].is_open = true;
	partner = clear_way(scheduler, head);
	if (scheduler->stuck)
		return;
	if (partner) {
		vec_add(&scheduler->schedule->order);
		facts[partner].carrier = CARRIER_FIRST;
		facts[head].carrier = CARRIER_SECOND;
	}
	scheduler->running_chains++;
	advance_chain(scheduler, head, 0);
	advance_chain(scheduler, partner, 0);
	scheduler->running_chains--;
}

static void place(struct scheduler *scheduler, u32 index)
{
	struct facts *facts = &scheduler->facts[index];

	if (facts->is_placed || scheduler->stuck)
		return;
	if (!facts->head) {
		facts->is_open = true;
		append(scheduler, index);
	} else if (scheduler->running_chains) {
		advance_chain(scheduler, facts->head, index);
	} else {
		place_chain(scheduler, facts->head);
	}
}

static void place_block(struct scheduler *scheduler, u32 number)
{
	const struct net *net = scheduler->net;
	const struct net_block *block = &net->blocks[number];
	bool *is_last = xcalloc(net->nodes.count, sizeof(bool));

	is_last[block->condition / 2] = true;
	vec_for_each(pass, &block->passes)
		is_last[*pass] = true;
	for (u32 i = 1; i < net->nodes.count; i++)
		if (net->nodes.at[i].is_live && net->nodes.at[i].block == number && !is_last[i] &&
		    (net->nodes.at[i].op == STEP_ARGUMENT || net->nodes.at[i].op == STEP_COPY))
			place(scheduler, i);
	vec_for_each(store, &block->stores)
		place(scheduler, *store);
	for (u32 i = net->nodes.count; --i;)
		if (net->nodes.at[i].is_live && net->nodes.at[i].block == number && !is_last[i] &&
		    net->nodes.at[i].op != STEP_CONSTANT)
			place(scheduler, i);
	vec_for_each(pass, &block->passes)
		place(scheduler, *pass);
	if (block->condition)
		place(scheduler, block->condition / 2);
	free(is_last);
}

/* Returns the node that it was stuck at, or 0. */
static u32 attempt(struct scheduler scheduler)
{
	size_t count = scheduler.net->nodes.count;

	scheduler.facts = xcalloc(count, sizeof(struct facts));
	scheduler.schedule->order.count = 0;
	gather_facts(&scheduler);
	for (u32 i = 0; i < scheduler.net->routine->block_count; i++) {
		place_block(&scheduler, i);
		scheduler.schedule->block_ends[i] = scheduler.schedule->order.count;
	}
	for (size_t i = 0; i < count; i++)
		vec_free(&scheduler.facts[i].needs);
	free(scheduler.facts);
	return scheduler.stuck;
}

bool schedule_make(struct net *net, feature_set features, bool pairs, struct schedule *schedule)
{
	*schedule = (struct schedule){ .block_ends =
					       xcalloc(net->routine->block_count, sizeof(size_t)) };
	for (int cuts = 0; cuts < MOST_CUTS; cuts++) {
		u32 stuck = attempt((struct scheduler){ net, features, pairs, schedule });

		if (!net->nodes.at[stuck].inputs[FLAG_INPUT])
			return !stuck;
		flags_detach(net, stuck);
		net_count_uses(net);
	}
	return false;
}

void schedule_free(struct schedule *schedule)
{
	vec_free(&schedule->order);
	free(schedule->block_ends);
}
