// SPDX-License-Identifier: GPL-2.0-or-later
/* Dot products of float triples: a loop that stores, so its memory is verified too. */
#define N 1500

float a[N], b[N], r[N];

void prepare(void)
{
	for (int i = 0; i < N; i++) {
		a[i] = (float)i;
		b[i] = (float)(N - i);
	}
}

long compute(void)
{
	for (int i = 0; i < N; i += 3)
		r[i] = a[i] * b[i] + a[i + 1] * b[i + 1] + a[i + 2] * b[i + 2];
	return (long)r[N - 3];
}
