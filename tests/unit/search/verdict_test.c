// SPDX-License-Identifier: GPL-2.0-or-later
/* What figures amount to, and which of two sittings' verdicts a run keeps. */
#include "search/verdict.h"

#include <math.h>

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

/* The winner costs `low` in every other layout and `high` in the rest. The baseline costs 100. */
static bool is_too_noisy(double low, double high)
{
	struct result results[10][VERDICT_FIRST_BASELINE + 1] = { 0 };
	struct replication replication = { .experiment.count = ARRAY_SIZE(*results),
					   .layouts = ARRAY_SIZE(results),
					   .least_samples = 1 };
	struct study study = { .testbed = &(struct testbed){ 0 },
			       .data = "",
			       .caveats = &(struct words){ 0 } };
	struct version winner = { .code.bytes = { (u8[]){ 1 }, 1 } };
	struct verdict verdict;
	bool answer;

	for (u32 layout = 0; layout < replication.layouts; layout++) {
		for (size_t i = 0; i < replication.experiment.count; i++)
			results[layout][i].in[CORE_QUIET] =
				estimate_of(&(double){ i != VERDICT_WINNER ? 100
						       : layout % 2	   ? low
									   : high },
					    1);
		replication.results[replication.taken++] = results[layout];
	}
	verdict_reach(&study, &replication, &winner, NAN, &verdict);
	CHECK(verdict.record.gain_high - verdict.record.gain_low > 0.1);
	answer = verdict.record.too_noisy;
	verdict_free(&verdict);
	return answer;
}

TEST(a_wide_interval_is_too_noisy_only_if_it_leaves_room_for_a_gain)
{
	CHECK(is_too_noisy(90, 110));
	CHECK(!is_too_noisy(120, 140));
}
