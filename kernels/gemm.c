// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A plain matrix product, where the toolchain matters far more than the order; gemm-fma.c is the
 * same by hand. The elements are small integers, so no summation order or contraction rounds.
 */
#include <stdint.h>
#include <string.h>

#define N 96

_Alignas(64) double a[N][N], b[N][N], c[N][N];

void prepare(void)
{
	for (int i = 0; i < N; i++) {
		for (int j = 0; j < N; j++) {
			a[i][j] = (3 * i + 5 * j + i * j) % 17 - 8;
			b[i][j] = (7 * i + 2 * j + i * j) % 13 - 6;
		}
	}
}

/* Adds bit patterns, since conversions or a floating-point chain would show in the time. */
static inline long checksum(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < N; i++) {
		sum *= 31;
		for (int j = 0; j < N; j++) {
			uint64_t bits;

			memcpy(&bits, &c[i][j], sizeof(bits));
			sum += bits;
		}
	}
	return (long)(sum >> 32);
}

long compute(void)
{
	for (int i = 0; i < N; i++) {
		for (int j = 0; j < N; j++) {
			c[i][j] = 0;
			for (int k = 0; k < N; k++)
				c[i][j] += a[i][k] * b[k][j];
		}
	}
	return checksum();
}
