// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A polynomial of degree 15, the series of exp on [-1, 1], by Estrin's scheme. The hot block is
 * four vectors of doubles: trees of FMAs, where the order decides how soon the roots can start.
 */
#include <immintrin.h>
#include <stdint.h>

#define COUNT 1024
#define TERMS 16

_Alignas(64) double coefficients[TERMS], arguments[COUNT], values[COUNT];

void prepare(void)
{
	uint32_t seed = 1;

	coefficients[0] = 1;
	for (int i = 1; i < TERMS; i++)
		coefficients[i] = coefficients[i - 1] / i;
	for (int i = 0; i < COUNT; i++)
		arguments[i] = (int32_t)(seed *= 0x9e3779b1) * 0x1p-31;
}

/* c[0] + c[1] x + c[2] x^2 + c[3] x^3 */
__attribute__((target("avx2,fma"))) static inline __m256d cubic(const double c[4], __m256d x,
								__m256d x2)
{
	__m256d low = _mm256_fmadd_pd(_mm256_set1_pd(c[1]), x, _mm256_set1_pd(c[0]));
	__m256d high = _mm256_fmadd_pd(_mm256_set1_pd(c[3]), x, _mm256_set1_pd(c[2]));

	return _mm256_fmadd_pd(high, x2, low);
}

__attribute__((target("avx2,fma"), always_inline)) static inline void evaluate_vector(long i)
{
	const double *c = coefficients;
	__m256d x = _mm256_load_pd(&arguments[i]), x2 = x * x, x4 = x2 * x2;
	__m256d low = _mm256_fmadd_pd(cubic(c + 4, x, x2), x4, cubic(c, x, x2));
	__m256d high = _mm256_fmadd_pd(cubic(c + 12, x, x2), x4, cubic(c + 8, x, x2));

	_mm256_store_pd(&values[i], _mm256_fmadd_pd(high, x4 * x4, low));
}

__attribute__((target("avx2,fma"))) long compute(void)
{
#pragma GCC unroll 1
	for (long i = 0; i < COUNT; i += 16) {
		evaluate_vector(i);
		evaluate_vector(i + 4);
		evaluate_vector(i + 8);
		evaluate_vector(i + 12);
	}
	return (long)(1e6 * values[COUNT - 1]);
}
