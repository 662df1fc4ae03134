// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/mechanisms.h"

#include "target/target.h"

enum {
	SPLIT_COMPARE,
	CROSSED_LINE,
	CROSSING_BRANCH,
};

/* Intel's decoded-instruction cache works on windows of this many bytes. */
#define DECODE_WINDOW 32

struct hot_block {
	u32 first, end;
	s64 compare; /* the instruction that sets the flags for the closing branch, or -1 */
	bool is_placed;
};

/* In the deepest loop, and then the largest. */
static bool is_hotter(const struct block_record *a, const struct block_record *b)
{
	return (COMPARE(a->loop_depth, b->loop_depth)
			?: COMPARE(a->instructions.count, b->instructions.count)) > 0;
}

static struct hot_block find_hot_block(const struct profile *profile)
{
	const struct listed_insn *hottest = profile->insns.at;
	struct hot_block hot = { .compare = -1 };
	size_t size;

	vec_for_each(insn, &profile->insns)
		hottest = is_hotter(insn->block, hottest->block) ? insn : hottest;
	if (!hottest)
		return hot;
	size = hottest->block->instructions.count;
	hot.first = hottest->first;
	hot.end = hot.first + size;
	hot.is_placed = !profile->run->space.pinned;
	if (!isa.traits_of(profile->insns.at[hot.end - 1].text).jumps)
		return hot;
	vec_for_each(edge, &hottest->block->edges)
		if (edge->to == size - 1 && equals(edge->kind, "flag"))
			hot.compare = MAX(hot.compare, (s64)hot.first + edge->from);
	return hot;
}

static void examine(const struct profile *profile, const struct hot_block *hot, u32 schedule,
		    struct mechanism *mechanisms)
{
	u32 offset = 0, fused = 0;

	for (u32 place = hot->first; place < hot->end; place++) {
		u32 insn = profile_insn_at(profile, schedule, place);
		u32 size = profile->insns.at[insn].size;

		if (hot->is_placed && offset % CACHE_LINE + size > CACHE_LINE)
			mechanisms[CROSSED_LINE].holds[schedule] = 1;
		if (insn == hot->compare && place + 2 == hot->end)
			fused = size;
		if (hot->compare >= 0 && place + 1 == hot->end) {
			mechanisms[SPLIT_COMPARE].holds[schedule] = !fused;
			mechanisms[CROSSING_BRANCH].holds[schedule] =
				hot->is_placed &&
				(offset - fused) % DECODE_WINDOW + fused + size >= DECODE_WINDOW;
		}
		offset += size;
	}
}

void mechanisms_of(const struct profile *profile, struct mechanism mechanisms[MECHANISMS])
{
	struct hot_block hot = find_hot_block(profile);

	mechanisms[SPLIT_COMPARE] =
		(struct mechanism){ "split_compare", "split the compare from its branch" };
	mechanisms[CROSSED_LINE] =
		(struct mechanism){ "crossed_line", "have an instruction across two cache lines" };
	mechanisms[CROSSING_BRANCH] =
		(struct mechanism){ "crossing_branch",
				    "have the compare and branch on a 32-byte boundary" };
	for (size_t i = 0; i < MECHANISMS; i++)
		mechanisms[i].holds = xcalloc(profile->run->schedules.count, sizeof(double));
	vec_for_each(schedule, &profile->analyzed)
		examine(profile, &hot, *schedule, mechanisms);
}

void mechanisms_free(struct mechanism mechanisms[MECHANISMS])
{
	for (size_t i = 0; i < MECHANISMS; i++)
		free(mechanisms[i].holds);
}
