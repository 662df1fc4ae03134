// SPDX-License-Identifier: GPL-2.0-or-later
/* Dot products of int triples: a loop that stores, so its memory is verified too. */
#define N 1500

int a[N], b[N], r[N];

void prepare(void)
{
	for (int i = 0; i < N; i++) {
		a[i] = i;
		b[i] = N - i;
	}
}

long compute(void)
{
	for (int i = 0; i < N; i += 3)
		r[i] = a[i] * b[i] + a[i + 1] * b[i + 1] + a[i + 2] * b[i + 2];
	return r[N - 3];
}
