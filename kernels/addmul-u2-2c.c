// SPDX-License-Identifier: GPL-2.0-or-later
/* Two products into two accumulators, which compete for the one multiplier. */
#define N 4096

int x[N];

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = i;
}

long compute(void)
{
	long a = 0, b = 0;

	for (int i = 0; i < N; i += 2) {
		a += x[i] * 123;
		b += x[i + 1] * 123;
	}
	return a + b;
}
