// SPDX-License-Identifier: GPL-2.0-or-later
/* Two products into one accumulator: a space small enough to read in full. */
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

	for (int i = 0; i < N; i += 2) {
		sum += x[i] * 123;
		sum += x[i + 1] * 123;
	}
	return sum;
}
