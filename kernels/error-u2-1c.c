// SPDX-License-Identifier: GPL-2.0-or-later
/* Squared error into one accumulator: register reuse, not data flow, limits the orders. */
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
	long sum = 0;

	for (int i = 0; i < N; i += 2) {
		sum += (x[i] - mean) * (x[i] - mean);
		sum += (x[i + 1] - mean) * (x[i + 1] - mean);
	}
	return sum;
}
