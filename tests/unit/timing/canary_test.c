// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/canary.h"

#include "tests/unit/unit.h"

#define COUNT 24

static size_t count_slow(struct calibration *calibration, u64 ticks, size_t quick, u64 quick_ticks)
{
	struct canary_reading readings[COUNT];
	size_t slow = 0;

	for (size_t i = 0; i < COUNT; i++)
		readings[i] =
			(struct canary_reading){ quick_ticks, i < quick ? quick_ticks : ticks };
	canary_judge(calibration, readings, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		slow += readings[i].is_slow;
	return slow;
}

TEST(a_slow_spell_never_raises_the_canarys_floor)
{
	struct calibration calibration = { .canary_floor = 3000 };

	CHECK(count_slow(&calibration, 6000, 0, 3000) == COUNT);
	CHECK(count_slow(&calibration, 3400, 0, 3000) == 0);
}

TEST(the_canarys_floor_falls_only_on_enough_evidence)
{
	struct calibration calibration = { .canary_floor = 4000 };

	CHECK(count_slow(&calibration, 4000, 2, 3000) == 0);
	CHECK(count_slow(&calibration, 4000, COUNT / 2, 3000) == COUNT / 2);
}
