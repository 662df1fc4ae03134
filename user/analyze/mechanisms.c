// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/mechanisms.h"

#include "target/x86/layout.h"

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

static u64 heat_of(const json_t *block)
{
	return (u64)json_get_integer(block, "loop_depth") << 32 |
	       json_array_size(json_object_get(block, "instructions"));
}

static struct hot_block find_hot_block(const struct profile *profile)
{
	const struct step *hottest = profile->steps.at;
	struct hot_block hot = { .compare = -1 };
	const json_t *edge;
	size_t index, size;

	vec_for_each(step, &profile->steps)
		hottest = heat_of(step->block) > heat_of(hottest->block) ? step : hottest;
	if (!hottest)
		return hot;
	size = json_array_size(json_object_get(hottest->block, "instructions"));
	hot.first = hottest->first;
	hot.end = hot.first + size;
	hot.is_placed = !*json_get_text(run_record(profile->run, "space"), "pinned");
	if (!starts_with(profile->steps.at[hot.end - 1].text, "j"))
		return hot;
	json_array_foreach(json_object_get(hottest->block, "edges"), index, edge)
		if (json_get_integer(edge, "to") == (s64)size - 1 &&
		    equals(json_get_text(edge, "kind"), "flag"))
			hot.compare = MAX(hot.compare, hot.first + json_get_integer(edge, "from"));
	return hot;
}

static void examine(const struct profile *profile, const struct hot_block *hot, u32 schedule,
		    struct mechanism *mechanisms)
{
	u32 offset = 0, fused = 0;

	for (u32 place = hot->first; place < hot->end; place++) {
		u32 step = profile_step_at(profile, schedule, place);
		u32 size = profile->steps.at[step].size;

		if (hot->is_placed && offset % CACHE_LINE + size > CACHE_LINE)
			mechanisms[CROSSED_LINE].holds[schedule] = 1;
		if (step == hot->compare && place + 2 == hot->end)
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
	vec_for_each(schedule, &profile->trusted)
		examine(profile, &hot, *schedule, mechanisms);
}

void mechanisms_free(struct mechanism mechanisms[MECHANISMS])
{
	for (size_t i = 0; i < MECHANISMS; i++)
		free(mechanisms[i].holds);
}
