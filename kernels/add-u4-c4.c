// SPDX-License-Identifier: GPL-2.0-or-later
/* A sum in four independent accumulators: many orders of a loop that only loads and adds. */
#define N 4096

int x[N];

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = i;
}

long compute(void)
{
	long a = 0, b = 0, c = 0, d = 0;

	for (int i = 0; i < N; i += 4) {
		a += x[i];
		b += x[i + 1];
		c += x[i + 2];
		d += x[i + 3];
	}
	return a + b + c + d;
}
