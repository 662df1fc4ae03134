// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/timeline.h"

#include "base/random.h"
#include "tests/unit/unit.h"

#define MOMENTS 4000

/* Writes down who has the CPU at each nanosecond, which is what spans must add up to. */
struct history {
	struct timeline timeline;
	struct random random;
	u64 now;
	u32 numbers;
	u64 owned[MOMENTS];
};

static void spend(struct history *history, u32 owner)
{
	u64 time = 1 + random_below(&history->random, 9);

	history->owned[owner] += time;
	history->now += time;
}

static void add(struct history *history, enum mark_kind kind, enum source source, u32 number,
		u32 detail)
{
	timeline_add(&history->timeline,
		     &(struct mark){ history->now, number, detail, kind, source });
}

static void interrupt(struct history *history, int depth)
{
	enum source source = random_below(&history->random, SOURCE_NMI + 1);
	u32 number = ++history->numbers;

	if (source == SOURCE_NMI) {
		spend(history, number);
		add(history, MARK_WHOLE, source, number, history->owned[number]);
		return;
	}
	add(history, MARK_ENTRY, source, number, 0);
	for (spend(history, number);
	     depth < 3 && history->numbers < MOMENTS / 2 && random_below(&history->random, 2);
	     spend(history, number))
		interrupt(history, depth + 1);
	add(history, MARK_EXIT, source, number, 0);
}

TEST(timeline_counts_nested_time_once)
{
	for (u64 seed = 0; seed < unit_cases(50); seed++) {
		struct history history = { .random = { seed }, .now = 1 };
		u64 total = 0;

		add(&history, MARK_EXIT, SOURCE_TIMER, 0, 0);
		while (history.numbers < 200) {
			u32 thread = ++history.numbers;

			add(&history, MARK_SWITCH, SOURCE_THREAD, thread, 0);
			for (spend(&history, thread); random_below(&history.random, 4);
			     spend(&history, thread))
				interrupt(&history, 0);
		}
		add(&history, MARK_SWITCH, SOURCE_THREAD, 0, 0);
		CHECK(history.timeline.spans.count == history.numbers);
		vec_for_each(span, &history.timeline.spans) {
			CHECK(span_own_time(span) == history.owned[span->number]);
			total += span_own_time(span);
		}
		CHECK(total == history.now - 1);
		timeline_free(&history.timeline);
	}
}

static void note_number(const struct span *span, void *mask)
{
	*(u64 *)mask |= BIT(span->number);
}

static u64 hits(const struct timeline *timeline, u64 start, u64 end)
{
	u64 mask = 0;

	timeline_visit_hits(timeline, start, end, note_number, &mask);
	return mask;
}

TEST(timeline_blames_intruders_and_not_the_measuring_thread)
{
	static const struct mark marks[] = {
		{ 10, 1, 9, MARK_SWITCH, SOURCE_THREAD },
		{ 20, 5, 0, MARK_ENTRY, SOURCE_TIMER },
		{ 25, 5, 0, MARK_EXIT, SOURCE_TIMER },
		{ 40, 2, 1, MARK_SWITCH, SOURCE_THREAD },
		{ 45, 6, 0, MARK_WHOLE, SOURCE_PAGE_FAULT },
		{ 50, 1, 2, MARK_SWITCH, SOURCE_THREAD },
		{ 55, 7, 0, MARK_WHOLE, SOURCE_PAGE_FAULT },
		{ 60, 3, 1, MARK_SWITCH, SOURCE_THREAD },
		{ 70, 1, 3, MARK_SWITCH, SOURCE_THREAD },
		{ 90, 9, 1, MARK_SWITCH, SOURCE_THREAD },
	};
	struct timeline timeline = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		timeline_add(&timeline, &marks[i]);
	CHECK(hits(&timeline, 11, 19) == 0);
	CHECK(hits(&timeline, 19, 26) == BIT(5));
	CHECK(hits(&timeline, 26, 39) == 0);
	CHECK(hits(&timeline, 30, 80) == (BIT(2) | BIT(3) | BIT(7)));
	CHECK(hits(&timeline, 71, 89) == 0);
	timeline_free(&timeline);
}

TEST(timeline_labels_are_plain_text)
{
	char label[SPAN_LABEL_BYTES];

	span_label(&(struct span){ .source = SOURCE_THREAD, .name = "a\033[2J\xff" }, label);
	CHECK(equals(label, "thread a?[2J?"));
}
