// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * 384-bit Montgomery products in the base field of the curve BLS12-381, with the carry intrinsics.
 * Each row is two carry chains, and there are more live limbs than registers.
 */
#include <immintrin.h>
#include <stdint.h>

#define COUNT 32
#define LIMBS 6
/* -1 / prime, modulo 2^64. */
#define NEGATED_INVERSE 0x89f3fffcfffcfffd

typedef unsigned __int128 uint128_t;
/* The type that the intrinsics point to. */
typedef unsigned long long limb_t;

_Alignas(64) limb_t a[COUNT][LIMBS], b[COUNT][LIMBS], product[COUNT][LIMBS];

static const limb_t prime[LIMBS] = {
	0xb9feffffffffaaab, 0x1eabfffeb153ffff, 0x6730d2a0f6b0f624,
	0x64774b84f38512bf, 0x4b1ba7b6434bacd7, 0x1a0111ea397fe69a,
};

void prepare(void)
{
	uint64_t seed = 1;

	for (int n = 0; n < COUNT; n++) {
		for (int i = 0; i < LIMBS; i++) {
			a[n][i] = seed *= 0x9e3779b97f4a7c15;
			b[n][i] = seed *= 0x9e3779b97f4a7c15;
		}
		a[n][LIMBS - 1] %= prime[LIMBS - 1];
		b[n][LIMBS - 1] %= prime[LIMBS - 1];
	}
}

/* t += x * factor: the low words in one chain, then the high words. The sum must fit. */
static inline void add_row(limb_t t[LIMBS + 1], const limb_t x[LIMBS], limb_t factor)
{
	limb_t high[LIMBS];
	unsigned char carry = 0;

#pragma GCC unroll 6
	for (int j = 0; j < LIMBS; j++) {
		uint128_t wide = (uint128_t)x[j] * factor;

		high[j] = (limb_t)(wide >> 64);
		carry = _addcarry_u64(carry, t[j], (limb_t)wide, &t[j]);
	}
	_addcarry_u64(carry, t[LIMBS], 0, &t[LIMBS]);
	carry = 0;
#pragma GCC unroll 6
	for (int j = 0; j < LIMBS; j++)
		carry = _addcarry_u64(carry, t[j + 1], high[j], &t[j + 1]);
}

/* The least residue of t, which is below twice the prime. */
static inline void reduce_once(limb_t out[LIMBS], const limb_t t[LIMBS])
{
	limb_t difference[LIMBS], keep;
	unsigned char borrow = 0;

#pragma GCC unroll 6
	for (int i = 0; i < LIMBS; i++)
		borrow = _subborrow_u64(borrow, t[i], prime[i], &difference[i]);
	keep = -(limb_t)borrow;
#pragma GCC unroll 6
	for (int i = 0; i < LIMBS; i++)
		out[i] = (t[i] & keep) | (difference[i] & ~keep);
}

/* x * y / 2^384, for x and y below the prime, whose spare top bits keep each sum in seven limbs. */
static inline void multiply(limb_t out[LIMBS], const limb_t x[LIMBS], const limb_t y[LIMBS])
{
	limb_t t[2 * LIMBS] = { 0 };

#pragma GCC unroll 6
	for (int i = 0; i < LIMBS; i++) {
		add_row(&t[i], x, y[i]);
		add_row(&t[i], prime, t[i] * NEGATED_INVERSE);
	}
	reduce_once(out, &t[LIMBS]);
}

unsigned long compute(void)
{
#pragma GCC unroll 1
	for (int n = 0; n < COUNT; n++)
		multiply(product[n], a[n], b[n]);
	return product[COUNT - 1][0];
}
