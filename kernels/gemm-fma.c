// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The matrix product of gemm.c in 4x12 register tiles with FMA intrinsics: the contender that
 * compilers have to beat. Its globals and results are those of gemm.c, bit for bit.
 */
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define N 96
#define TILE_ROWS 4
#define TILE_COLUMNS 12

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

__attribute__((target("avx2,fma"), always_inline)) static inline void multiply_tile(long row,
										    long column)
{
	__m256d sum[TILE_ROWS][TILE_COLUMNS / 4];

#pragma GCC unroll 4
	for (int i = 0; i < TILE_ROWS; i++)
		sum[i][0] = sum[i][1] = sum[i][2] = _mm256_setzero_pd();
	for (int k = 0; k < N; k++) {
		__m256d b0 = _mm256_load_pd(&b[k][column]);
		__m256d b1 = _mm256_load_pd(&b[k][column + 4]);
		__m256d b2 = _mm256_load_pd(&b[k][column + 8]);

#pragma GCC unroll 4
		for (int i = 0; i < TILE_ROWS; i++) {
			__m256d factor = _mm256_set1_pd(a[row + i][k]);

			sum[i][0] = _mm256_fmadd_pd(factor, b0, sum[i][0]);
			sum[i][1] = _mm256_fmadd_pd(factor, b1, sum[i][1]);
			sum[i][2] = _mm256_fmadd_pd(factor, b2, sum[i][2]);
		}
	}
#pragma GCC unroll 4
	for (int i = 0; i < TILE_ROWS; i++) {
		_mm256_store_pd(&c[row + i][column], sum[i][0]);
		_mm256_store_pd(&c[row + i][column + 4], sum[i][1]);
		_mm256_store_pd(&c[row + i][column + 8], sum[i][2]);
	}
}

__attribute__((target("avx2,fma"))) long compute(void)
{
	/* Columns outermost, so that one strip of b stays in the first-level cache. */
	for (long column = 0; column < N; column += TILE_COLUMNS)
		for (long row = 0; row < N; row += TILE_ROWS)
			multiply_tile(row, column);
	return checksum();
}
