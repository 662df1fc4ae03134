// SPDX-License-Identifier: GPL-2.0-or-later
/* Squared error in two independent chains, which the out-of-order window can overlap freely. */
#define N 4096

int x[N];
int mean;

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = i;
	mean = N / 2;
}

long compute(void)
{
	long a = 0, b = 0;

	for (int i = 0; i < N; i += 2) {
		a += (x[i] - mean) * (x[i] - mean);
		b += (x[i + 1] - mean) * (x[i + 1] - mean);
	}
	return a + b;
}
