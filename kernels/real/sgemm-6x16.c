// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A 6x16 gemm micro-kernel in floats, on packed panels. The hot block is four steps along the
 * depth: 48 FMAs that should keep both units busy, and the 32 loads that feed them.
 */
#include <immintrin.h>
#include <stdint.h>

#define ROWS 6
#define COLUMNS 16
#define DEPTH 256

_Alignas(64) float a[DEPTH][ROWS], b[DEPTH][COLUMNS], c[ROWS][COLUMNS];

void prepare(void)
{
	uint32_t seed = 1;

	for (int k = 0; k < DEPTH; k++) {
		for (int i = 0; i < ROWS; i++)
			a[k][i] = (float)(int32_t)(seed *= 0x9e3779b1) * 0x1p-31f;
		for (int j = 0; j < COLUMNS; j++)
			b[k][j] = (float)(int32_t)(seed *= 0x9e3779b1) * 0x1p-31f;
	}
}

__attribute__((target("avx2,fma"), always_inline)) static inline void
add_outer_product(__m256 sum[ROWS][2], long k)
{
	__m256 left = _mm256_load_ps(&b[k][0]), right = _mm256_load_ps(&b[k][8]);

#pragma GCC unroll 6
	for (int i = 0; i < ROWS; i++) {
		__m256 factor = _mm256_set1_ps(a[k][i]);

		sum[i][0] = _mm256_fmadd_ps(factor, left, sum[i][0]);
		sum[i][1] = _mm256_fmadd_ps(factor, right, sum[i][1]);
	}
}

__attribute__((target("avx2,fma"))) long compute(void)
{
	__m256 sum[ROWS][2];

#pragma GCC unroll 6
	for (int i = 0; i < ROWS; i++)
		sum[i][0] = sum[i][1] = _mm256_setzero_ps();
#pragma GCC unroll 1
	for (long k = 0; k < DEPTH; k += 4) {
		add_outer_product(sum, k);
		add_outer_product(sum, k + 1);
		add_outer_product(sum, k + 2);
		add_outer_product(sum, k + 3);
	}
#pragma GCC unroll 6
	for (int i = 0; i < ROWS; i++) {
		_mm256_store_ps(&c[i][0], sum[i][0]);
		_mm256_store_ps(&c[i][8], sum[i][1]);
	}
	return (long)(1000 * c[ROWS - 1][COLUMNS - 1]);
}
