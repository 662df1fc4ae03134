// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One chain of textbook bit tricks, each longer than it need be, which compilers leave as they are.
 * With BY_HAND defined, it has the short forms that synthesis should find.
 */
#include <stdint.h>
#include <stdlib.h>

#define COUNT 256

uint64_t addends[COUNT], masks[COUNT], limits[COUNT];

static uint64_t draw(void)
{
	uint64_t high = rand(), middle = rand();

	return high << 42 ^ middle << 21 ^ (uint64_t)rand();
}

void prepare(void)
{
	for (int i = 0; i < COUNT; i++) {
		addends[i] = draw();
		masks[i] = draw();
		limits[i] = draw();
	}
}

#ifdef BY_HAND
static inline uint64_t add(uint64_t a, uint64_t b)
{
	return a + b;
}

static inline uint64_t toggle(uint64_t a, uint64_t b)
{
	return a ^ b;
}

static inline uint64_t subtract(uint64_t a, uint64_t b)
{
	return a - b;
}
#else
/* As a half adder does: the sums, and the carries one place up. */
static inline uint64_t add(uint64_t a, uint64_t b)
{
	return (a ^ b) + 2 * (a & b);
}

static inline uint64_t toggle(uint64_t a, uint64_t b)
{
	return a + b - 2 * (a & b);
}

static inline uint64_t subtract(uint64_t a, uint64_t b)
{
	return (a ^ b) - 2 * (~a & b);
}
#endif

unsigned long compute(void)
{
	uint64_t state = 1;

	for (int i = 0; i < COUNT; i++) {
		state = toggle(add(state, addends[i]), masks[i]);
		state = subtract(state << 7 | state >> 57, limits[i]);
	}
	return state;
}
