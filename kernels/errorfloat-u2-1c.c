// SPDX-License-Identifier: GPL-2.0-or-later
/* Squared error in floats, in one chain of additions that no order can shorten. */
#define N 4096

float x[N];
float mean;

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = (float)i;
	mean = N / 2.0f;
}

long compute(void)
{
	float sum = 0;

	for (int i = 0; i < N; i += 2) {
		sum += (x[i] - mean) * (x[i] - mean);
		sum += (x[i + 1] - mean) * (x[i + 1] - mean);
	}
	return (long)sum;
}
