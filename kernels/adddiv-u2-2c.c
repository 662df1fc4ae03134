// SPDX-License-Identifier: GPL-2.0-or-later
/* Two divisions an iteration: the divider sets the pace, and its fixed registers the order. */
#define N 4096

int x[N];
int d;

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = i;
	d = 3;
}

long compute(void)
{
	long a = 0, b = 0;

	for (int i = 0; i < N; i += 2) {
		a += x[i] / d;
		b += x[i + 1] / d;
	}
	return a + b;
}
