// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fourier transforms of 64 points, eight side by side in the lanes of a vector, by Stockham's
 * self-sorting passes. The hot block is a radix-4 butterfly: loads, additions, FMAs and stores.
 */
#include <immintrin.h>
#include <stdint.h>

#define POINTS 64
#define QUARTER (POINTS / 4)
#define BATCHES 3
/* The cosine and sine of 2 pi / POINTS. */
#define STEP_COS 0.99518472667219688624
#define STEP_SIN 0.09801714032956060199

struct point {
	__m256 re, im;
};

struct twiddle {
	float re, im;
};

_Alignas(64) struct point samples[BATCHES][POINTS], spectrum[BATCHES][POINTS], scratch[POINTS];
/* Row j holds the powers j, 2j and 3j of the root of unity. */
struct twiddle twiddles[QUARTER][3];

void prepare(void)
{
	struct twiddle powers[POINTS];
	double re = 1, im = 0;
	uint32_t seed = 1;

	for (int i = 0; i < POINTS; i++) {
		double next = re * STEP_COS + im * STEP_SIN;

		/* The offset rounds away errors near zero, which differ between compilers. */
		powers[i] = (struct twiddle){ (float)(re + 2) - 2, (float)(im + 2) - 2 };
		im = im * STEP_COS - re * STEP_SIN;
		re = next;
	}
	for (int j = 0; j < QUARTER; j++)
		for (int k = 0; k < 3; k++)
			twiddles[j][k] = powers[j * (k + 1)];
	for (int i = 0; i < BATCHES * POINTS; i++) {
		struct point *point = &samples[i / POINTS][i % POINTS];

		for (int lane = 0; lane < 8; lane++) {
			point->re[lane] = (float)(int32_t)(seed *= 0x9e3779b1) * 0x1p-31f;
			point->im[lane] = (float)(int32_t)(seed *= 0x9e3779b1) * 0x1p-31f;
		}
	}
}

__attribute__((target("avx2,fma"))) static inline void store_rotated(struct point *out, __m256 re,
								     __m256 im, struct twiddle by)
{
	__m256 cosine = _mm256_set1_ps(by.re), sine = _mm256_set1_ps(by.im);

	out->re = _mm256_fmsub_ps(re, cosine, im * sine);
	out->im = _mm256_fmadd_ps(re, sine, im * cosine);
}

__attribute__((target("avx2,fma"))) static inline void butterfly(struct point *restrict out,
								 long stride,
								 const struct point *restrict in,
								 const struct twiddle by[3])
{
	const struct point *a = in, *b = a + QUARTER, *c = b + QUARTER, *d = c + QUARTER;
	__m256 even_sum_re = a->re + c->re, even_sum_im = a->im + c->im;
	__m256 even_diff_re = a->re - c->re, even_diff_im = a->im - c->im;
	__m256 odd_sum_re = b->re + d->re, odd_sum_im = b->im + d->im;
	__m256 odd_diff_re = b->re - d->re, odd_diff_im = b->im - d->im;

	out->re = even_sum_re + odd_sum_re;
	out->im = even_sum_im + odd_sum_im;
	out += stride;
	store_rotated(out, even_diff_re + odd_diff_im, even_diff_im - odd_diff_re, by[0]);
	out += stride;
	store_rotated(out, even_sum_re - odd_sum_re, even_sum_im - odd_sum_im, by[1]);
	out += stride;
	store_rotated(out, even_diff_re - odd_diff_im, even_diff_im + odd_diff_re, by[2]);
}

__attribute__((target("avx2,fma"))) long compute(void)
{
#pragma GCC unroll 1
	for (int batch = 0; batch < BATCHES; batch++) {
		const struct point *in = samples[batch];
		/* The number of passes is odd, so the last one writes where the first does. */
		struct point *out = spectrum[batch], *spare = scratch;

#pragma GCC unroll 1
		for (long stride = 1; stride < POINTS; stride *= 4) {
			struct point *written = out;

#pragma GCC unroll 1
			for (long j = 0; j < QUARTER; j++) {
				long group = j & -stride;

				butterfly(&out[j + 3 * group], stride, &in[j], twiddles[group]);
			}
			in = written;
			out = spare;
			spare = written;
		}
	}
	return (long)(1000 * spectrum[BATCHES - 1][1].re[0]);
}
