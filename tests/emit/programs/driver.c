// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls all of features.c, and prints a digest of what it returns and stores. */
#include <stdio.h>
#include <stdlib.h>

#include "features.h"

word imported[4], (*chosen)(word *, word) = outside;

word outside(word *p, word n)
{
	/* Callers must keep the stack aligned. */
	if ((word)__builtin_frame_address(0) % 16)
		abort();
	return p[0] += n * 3;
}

word outside_many(word *p, word a, word b, word c, word d, word e, word f, word g)
{
	return p[0] + a + b * 2 + c * 3 + d * 4 + e * 5 + f * 6 + g * 7;
}

word *identity(word *p)
{
	return p;
}

word rarely(word n)
{
	return n * 7 + 1;
}

word exercise(word *p, word n)
{
	static word (*const plain[])(
		word *, word) = { crowded,	   jump_table,	       computed_goto, cold_part,
				  tail_call,	   indirect_tail_call, red_zone,      escaping_slot,
				  variable_frame,  thread_local_data,  variables,     atomics,
				  calls_neighbour, compares_addresses };
	double x[6];
	struct pair pair = two_results(p, n);

	for (size_t i = 0; i < sizeof(plain) / sizeof(*plain); i++)
		n = n * 31 + plain[i](p, n >> 7);
	n += stack_arguments(p, n, 2, 3, 4, 5, p[6], p[7]);
	n += passes_stack_arguments(p, n, 2, 3, 4, 5, p[6], p[7]);
	n += variadic(p, n, p[1], p[2], p[3], p[4], p[5], p[6]);
	n += variables(first, n);
	n += number_as_pointer((word)second, n);
	n += restricted(p, p + 8);
	n += overlapping(p + 1, p);
	for (int i = 0; i < 6; i++)
		x[i] = (double)(p[i] % 1000 + 3);
	return n + (word)floating(x, 2.5) + pair.low * 3 + pair.high;
}

#ifndef WITHOUT_MAIN
int main(void)
{
	word data[40], digest = 1;

	for (int round = 0; round < 50; round++) {
		for (int i = 0; i < 40; i++)
			data[i] = digest = digest * 6364136223846793005 + (digest >> 33) + 1;
		digest = exercise(data, digest);
		for (int i = 0; i < 40; i++)
			digest = digest * 31 + data[i];
	}
	printf("%lx\n", digest);
	return 0;
}
#endif
