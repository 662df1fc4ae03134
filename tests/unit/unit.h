/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unit tests. The binary lists them without arguments, and runs the one that is named. */
#ifndef ORDO_TESTS_UNIT_UNIT_H
#define ORDO_TESTS_UNIT_UNIT_H

#include "base/base.h"

struct unit_test {
	const char *name;
	void (*run)(void);
};

#define TEST(name)                                                           \
	static void name(void);                                              \
	static const struct unit_test name##_test = { #name, name };         \
	static const struct unit_test *const name##_entry                    \
		__attribute__((used, section("unit_tests"))) = &name##_test; \
	static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : unit_fail(__FILE__, __LINE__, #condition))

_Noreturn void unit_fail(const char *file, int line, const char *condition);
/* For a test that cannot run on this machine. */
_Noreturn void unit_skip(const char *reason);
/* How many cases a property test tries: `usual`, times the environment's ORDO_TEST_SCALE. */
u64 unit_cases(u64 usual);

#endif
