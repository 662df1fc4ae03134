// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A 4x12 gemm micro-kernel in doubles, on packed panels: twelve accumulators, three loads and a
 * broadcast fill all sixteen AVX2 registers, so none is spare for renaming.
 */
#include <immintrin.h>

#define ROWS 4
#define COLUMNS 12
#define VECTORS (COLUMNS / 4)
#define DEPTH 192

_Alignas(64) double a[DEPTH][ROWS], b[DEPTH][COLUMNS], c[ROWS][COLUMNS];

void prepare(void)
{
	for (int k = 0; k < DEPTH; k++) {
		for (int i = 0; i < ROWS; i++)
			a[k][i] = (3 * k + 5 * i) % 17 - 8;
		for (int j = 0; j < COLUMNS; j++)
			b[k][j] = (7 * k + 2 * j) % 13 - 6;
	}
}

__attribute__((target("avx2,fma"))) long compute(void)
{
	__m256d sum[ROWS][VECTORS];

#pragma GCC unroll 4
	for (int i = 0; i < ROWS; i++)
		sum[i][0] = sum[i][1] = sum[i][2] = _mm256_setzero_pd();
#pragma GCC unroll 1
	for (int k = 0; k < DEPTH; k++) {
		__m256d b0 = _mm256_load_pd(&b[k][0]);
		__m256d b1 = _mm256_load_pd(&b[k][4]);
		__m256d b2 = _mm256_load_pd(&b[k][8]);

#pragma GCC unroll 4
		for (int i = 0; i < ROWS; i++) {
			__m256d factor = _mm256_set1_pd(a[k][i]);

			sum[i][0] = _mm256_fmadd_pd(factor, b0, sum[i][0]);
			sum[i][1] = _mm256_fmadd_pd(factor, b1, sum[i][1]);
			sum[i][2] = _mm256_fmadd_pd(factor, b2, sum[i][2]);
		}
	}
#pragma GCC unroll 4
	for (int i = 0; i < ROWS; i++) {
		_mm256_store_pd(&c[i][0], sum[i][0]);
		_mm256_store_pd(&c[i][4], sum[i][1]);
		_mm256_store_pd(&c[i][8], sum[i][2]);
	}
	return (long)c[ROWS - 1][COLUMNS - 1];
}
