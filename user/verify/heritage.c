// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/heritage.h"

static struct memo *find_memo(const struct memos *memos, const struct memo *wanted)
{
	vec_for_each(memo, memos)
		if (memo->load.base == wanted->load.base &&
		    memo->load.offset == wanted->load.offset &&
		    memo->load.bytes == wanted->load.bytes &&
		    memo->load.value == wanted->load.value)
			return memo;
	return NULL;
}

/* Any one fact is true of a store. Without one, it may have written anything. */
static struct alias_fact sum_up_stores(struct machine *const machines[SIDES])
{
	struct alias_fact sum = { 0 };

	for (int side = 0; side < SIDES; side++) {
		vec_for_each(store, &machines[side]->stores) {
			const struct byte_facts *facts =
				&machines[side]->world->facts.at[store->facts];

			sum.origins |= facts->count ? facts->at->origins : UINT64_MAX;
			sum.reach |= facts->count ? facts->at->reach : UINT64_MAX;
		}
	}
	return sum;
}

void heritage_gather(struct heritage *heritage, struct machine *const machines[SIDES],
		     bool keeps_all)
{
	struct world *world = machines[SOURCE]->world;
	struct alias_fact stores = sum_up_stores(machines);

	vec_copy(&heritage->memos, &world->memos);
	vec_for_each(memo, &heritage->memos)
		memo->is_owed &= !world_has_seen(world, &memo->load);
	vec_for_each(load, &machines[OTHER]->loads) {
		struct memo memo = { *load, .is_owed = !world_has_seen(world, load) };
		struct memo *known = find_memo(&heritage->memos, &memo);

		if (known)
			known->is_owed |= memo.is_owed;
		else if (memo.is_owed || keeps_all)
			vec_push(&heritage->memos, memo);
	}
	vec_for_each(memo, &heritage->memos) {
		memo->since.origins |= stores.origins;
		memo->since.reach |= stores.reach;
	}
	vec_for_each(assumption, &world->assumptions)
		if (assumption->is_premise && heritage->memos.count)
			vec_push(&heritage->premises, *assumption);
}

bool memos_have_debt(const struct memos *memos)
{
	vec_for_each(memo, memos)
		if (memo->is_owed)
			return true;
	return false;
}

/* A debt stays even where another way lacks it, since the first arrival may not come again. */
static bool meet_memo(struct memo *memo, const struct memo *other)
{
	struct memo before = *memo;

	memo->is_void |= !other || other->is_void;
	if (other) {
		memo->is_owed |= other->is_owed;
		memo->since.origins |= other->since.origins;
		memo->since.reach |= other->since.reach;
	}
	return memo->is_void != before.is_void || memo->is_owed != before.is_owed ||
	       memo->since.origins != before.since.origins ||
	       memo->since.reach != before.since.reach;
}

static bool meet_memos(struct memos *memos, const struct memos *arriving)
{
	bool has_changed = false;
	size_t kept = 0;

	vec_for_each(memo, memos) {
		has_changed |= meet_memo(memo, find_memo(arriving, memo));
		if (memo->is_owed || !memo->is_void)
			memos->at[kept++] = *memo;
	}
	memos->count = kept;
	return has_changed;
}

static bool has_premise(const struct heritage *heritage, struct assumption wanted)
{
	vec_for_each(premise, &heritage->premises)
		if (premise->condition == wanted.condition && premise->holds == wanted.holds)
			return true;
	return false;
}

bool heritage_meet(struct heritage *heritage, const struct heritage *arriving, struct world *world)
{
	size_t count = heritage->premises.count;

	vec_for_each(memo, &arriving->memos)
		if (memo->is_owed && !find_memo(&heritage->memos, memo))
			world_fail(world, UNPAID_LOAD);
	heritage->premises.count = 0;
	for (size_t i = 0; i < count; i++)
		if (has_premise(arriving, heritage->premises.at[i]))
			heritage->premises.at[heritage->premises.count++] =
				heritage->premises.at[i];
	return meet_memos(&heritage->memos, &arriving->memos) || heritage->premises.count < count;
}

void heritage_copy(struct heritage *to, const struct heritage *from)
{
	heritage_free(to);
	vec_copy(&to->memos, &from->memos);
	vec_copy(&to->premises, &from->premises);
}

void heritage_assume(const struct heritage *heritage, struct world *world)
{
	vec_free(&world->memos);
	vec_copy(&world->memos, &heritage->memos);
	world->assumptions.count = 0;
	vec_for_each(premise, &heritage->premises)
		vec_push(&world->assumptions, *premise);
}

void heritage_free(struct heritage *heritage)
{
	vec_free(&heritage->memos);
	vec_free(&heritage->premises);
}
