// SPDX-License-Identifier: GPL-2.0-or-later
/* Limited by a port: the square roots are independent, and all need the one divider. */
#include <immintrin.h>

#define N 512

__m128d in[N], out[N];

void prepare(void)
{
	for (int i = 0; i < N; i++)
		in[i] = _mm_set1_pd(i + 0.1);
}

void compute(void)
{
	for (int i = 0; i < N; i++)
		out[i] = _mm_sqrt_pd(in[i]);
}
