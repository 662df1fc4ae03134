// SPDX-License-Identifier: GPL-2.0-or-later
/* Squared error in floats, in two chains: the latency of the additions hides the order. */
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
	float a = 0, b = 0;

	for (int i = 0; i < N; i += 2) {
		a += (x[i] - mean) * (x[i] - mean);
		b += (x[i + 1] - mean) * (x[i + 1] - mean);
	}
	return (long)(a + b);
}
