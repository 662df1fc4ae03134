// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of two sittings' verdicts a run keeps. */
#include "search/verdict.h"
#include "tests/unit/unit.h"

static struct verdict_record gain_of(const char *state, double gain, double margin)
{
	return (struct verdict_record){ .gain = gain,
					.gain_low = gain - margin,
					.gain_high = gain + margin,
					.improved = gain - margin > SMALLEST_GAIN,
					.state = state };
}

static bool ousts(struct verdict_record later, struct verdict_record earlier)
{
	return verdict_supersedes(&later, &earlier);
}

TEST(a_confirmed_winner_yields_only_to_one_as_good_and_as_sure)
{
	struct verdict_record solid = gain_of("quiet", 0.20, 0.003);

	CHECK(ousts(gain_of("quiet", 0.198, 0.003), solid));
	CHECK(ousts(gain_of("quiet", 0.30, 0.05), solid));
	CHECK(!ousts(gain_of("quiet", 0.25, 0.20), solid));
	CHECK(!ousts(gain_of("quiet", 0.15, 0.003), solid));
	CHECK(!ousts(gain_of("quiet", 0.20, 0.30), solid));
	CHECK(!ousts(gain_of("shared", 0.40, 0.003), solid));
	CHECK(ousts(solid, gain_of("shared", 0.40, 0.003)));
	CHECK(ousts(gain_of("shared", 0, 0.1), gain_of("quiet", 0, 0.003)));
}
