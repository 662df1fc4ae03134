// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_exercises.h"

#include <sched.h>

#include "base/words.h"
#include "driver/doctor_facts.h"
#include "target/permissions.h"
#include "tests/unit/unit.h"

static const struct check *find(const struct checks *checks, const char *name)
{
	vec_for_each(check, checks)
		if (equals(check->name, name))
			return check;
	unit_fail(__FILE__, __LINE__, name);
}

TEST(exercises_fail_just_where_a_promised_extension_is_missing)
{
	static const char *const extensions[][2] = { { "tsc AVX-512", "avx512f" },
						     { "tsc AMX", "amx_int8" } };
	struct check backends[] = { { "kmod" }, { "perf" }, { "tsc", .available = true } };
	struct checks checks = { 0 };
	struct text_map facts = { 0 };
	struct words flags = { 0 };

	permissions_request();
	doctor_read_facts(&facts);
	words_split(&flags, text_map_get(&facts, "flags"), ' ');
	doctor_exercise(&(struct checks){ backends, ARRAY_SIZE(backends) }, sched_getcpu(),
			"avx512f amx_int8", &checks);
	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
		const struct check *check = find(&checks, extensions[i][0]);
		bool is_there = words_have(&flags, extensions[i][1]);

		CHECK(check->health == (is_there ? HEALTH_OK : HEALTH_FAILED));
		CHECK(equals(check->finding, is_there ? "returns 42" : "ends in: invalid opcode"));
	}
	checks_free(&checks);
	text_map_free(&facts);
	words_free(&flags);
}
