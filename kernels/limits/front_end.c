// SPDX-License-Identifier: GPL-2.0-or-later
/* Limited by the front end: 70 KiB of long, cheap instructions, each of which runs once a call. */

/* The empty statement keeps the compiler from folding the steps together. */
#define STEP(x)            \
	(x) ^= 0x12345678; \
	__asm__ volatile("" : "+r"(x));
#define ROW STEP(a) STEP(b) STEP(c) STEP(d) STEP(e) STEP(f) STEP(g) STEP(h)
#define FIVE(part) part part part part part
#define TWICE(part) part part
/* A way out that is never taken keeps the blocks short enough to list. */
#define BLOCK           \
	FIVE(FIVE(ROW)) \
	if (stop)       \
		return 0;

volatile int stop;

unsigned long compute(void) /* NOLINT(readability-function-size) */
{
	unsigned long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;

	TWICE(FIVE(FIVE(BLOCK)))
	return a + b + c + d + e + f + g + h;
}
