// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define EXIT_SKIPPED 77

extern const struct unit_test *const first_test[] __asm__("__start_unit_tests");
extern const struct unit_test *const after_tests[] __asm__("__stop_unit_tests");

void unit_fail(const char *file, int line, const char *condition)
{
	fflush(stdout);
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	_exit(EXIT_FAILURE);
}

void unit_skip(const char *reason)
{
	fprintf(stderr, "%s\n", reason);
	_exit(EXIT_SKIPPED);
}

u64 unit_cases(u64 usual)
{
	const char *scale = getenv("ORDO_TEST_SCALE");

	return usual * (scale ? strtoull(scale, NULL, 10) : 1);
}

int main(int argc, char **argv)
{
	for (const struct unit_test *const *test = first_test; test < after_tests; test++) {
		if (argc < 2) {
			puts((*test)->name);
		} else if (equals(argv[1], (*test)->name)) {
			(*test)->run();
			return EXIT_SUCCESS;
		}
	}
	return argc < 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
