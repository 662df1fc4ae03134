// SPDX-License-Identifier: GPL-2.0-or-later
/* What each cell compiles. The matrix reorders every function that is marked REORDERED. */
#include "unit.h"

#include <stdarg.h>
#include <stdlib.h>

#define REORDERED __attribute__((noinline, used))
#define TERM(p, i) (((p)[i] * (2 * (i) + 11) >> 3) ^ (p)[(i) + 1])
#define PAIR(p, i) (TERM(p, i) + TERM(p, (i) + 2))

word exported[4] = { 2, 3, 5, 7 };
__thread word thread_total = 9;
static __thread word thread_table[4];
static word started, released;

REORDERED __attribute__((constructor)) static void construct(void)
{
	started = exported[1] * 77 + (exported[2] ^ outside);
}

/* Renaming it takes more registers than need no saving. */
REORDERED word crowded(word *p, word n)
{
	return PAIR(p, 0) + PAIR(p, 4) + PAIR(p, 8) + PAIR(p, 12) + PAIR(p, 16) + PAIR(p, 20) + n;
}

REORDERED word switches(word *p, word n)
{
	for (int i = 0; i < 16; i++) {
		switch (p[i] % 7) {
		case 0:
			n += TERM(p, 1);
			__attribute__((fallthrough));
		case 1:
			n ^= PAIR(p, 3);
			break;
		case 2:
			n = n * 5 + TERM(p, 7);
			break;
		case 3:
			n -= PAIR(p, 9);
			__attribute__((fallthrough));
		case 4:
			n = (n >> 3) + p[13] * 9;
			break;
		case 5:
			p[20] += n;
			break;
		}
	}
	return n;
}

/* One table holds addresses, and the other differences, which leave no relocation. */
REORDERED word interprets(word *p, word n)
{
	static const void *const addresses[] = { &&add, &&mix, &&turn };
	static const int distances[] = { 0, &&mix - &&add, &&turn - &&add };
	int step = 0;

add:
	n += PAIR(p, 0);
mix:
	n = n * 3 ^ TERM(p, 5);
	if (++step < 20)
		goto *addresses[p[step] % 3];
turn:
	n = (n << 7 | n >> 57) + TERM(p, 8);
	if (++step < 30)
		goto *(&&add + distances[p[step] % 3]);
	return n;
}

__attribute__((cold, noinline)) static word rarely(word n)
{
	return call_outside(n) + 1;
}

REORDERED word has_cold_part(word *p, word n)
{
	word kept = PAIR(p, 2);

	for (int i = 0; i < 8; i++) {
		if (p[i] % 5 == 0)
			n = rarely(n + kept) * TERM(p, 9);
		n += p[i] * 13 ^ kept;
	}
	return n;
}

REORDERED static word variadic(int count, ...)
{
	va_list rest;
	word sum = 0;

	va_start(rest, count);
	while (count--) {
		sum = sum * 31 + va_arg(rest, word);
		sum ^= (word)va_arg(rest, double);
	}
	va_end(rest);
	return sum;
}

/* gcc keeps its callers' values in the registers that it leaves alone. */
REORDERED static word leaf(word *p, word n)
{
	return PAIR(p, 1) + PAIR(p, 6) * n;
}

REORDERED static int compare(const void *left, const void *right)
{
	word a = *(const word *)left * 7 >> 9, b = *(const word *)right * 7 >> 9;

	return (a > b) - (a < b);
}

REORDERED word calls(word *p, word n)
{
	word (*volatile pointer)(word *, word) = n & 1 ? leaf : crowded;
	word a = TERM(p, 0), b = TERM(p, 2), c = TERM(p, 4), d = leaf(p, n);

	n = (a ^ d) * b + (c - d) * a;
	n += variadic(6, a, 1.5, b, 2.5, c, 3.5, d, 4.5, n, 5.5, p[9], 6.5);
	qsort(p, WORDS, sizeof(*p), compare);
	return pointer(p, n + (pointer == entries[0].function) + (pointer == leaf));
}

REORDERED word threads(word *p, word n)
{
	thread_table[n % 4] += TERM(p, 0);
	thread_total ^= TERM(p, 2) + started;
	outside_thread += exported[n % 4] * outside;
	return thread_table[p[0] % 4] + thread_total + outside_thread;
}

static void release(const word *held)
{
	released += *held;
}

REORDERED word large_frame(word *p, word n)
{
	__attribute__((cleanup(release))) word held = PAIR(p, 0);
	volatile word fixed[1200], varying[n % 8 + 1];

	fixed[n % 1200] = TERM(p, 4);
	varying[n % 8] = TERM(p, 6);
	return call_outside(held) + fixed[n % 1200] * varying[n % 8] + released;
}

REORDERED __attribute__((aligned(128))) word aligned(word *p, word n)
{
	word (*volatile self)(word *, word) = aligned;
	double x = (double)(p[0] >> 40) * 0.37, y = (double)(p[1] >> 40) * 1.75;

	return (word)(x * y + x / 3) + PAIR(p, 2) + n + (word)self % 128;
}

const struct entry entries[] = {
	{ "crowded", crowded },
	{ "switches", switches },
	{ "interprets", interprets },
	{ "has_cold_part", has_cold_part },
	{ "leaf", leaf },
	{ "calls", calls },
	{ "threads", threads },
	{ "large_frame", large_frame },
	{ "aligned", aligned },
	{ 0 },
};
