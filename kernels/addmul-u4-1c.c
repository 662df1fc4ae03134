// SPDX-License-Identifier: GPL-2.0-or-later
/* Four products into one accumulator: the largest space of the set, and the widest spread. */
#define N 4096

int x[N];

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = i;
}

long compute(void)
{
	long sum = 0;

	for (int i = 0; i < N; i += 4) {
		sum += x[i] * 123;
		sum += x[i + 1] * 123;
		sum += x[i + 2] * 123;
		sum += x[i + 3] * 123;
	}
	return sum;
}
