// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * 256-bit Montgomery products in the base field of the BN254 curve, in constant time. The hot block
 * is one product: about half of it reads or writes the carry flag, which pins the order.
 */
#include <stdint.h>

#define COUNT 64
#define LIMBS 4
/* -1 / prime, modulo 2^64. */
#define NEGATED_INVERSE 0x87d20782e4866389

typedef unsigned __int128 uint128_t;

_Alignas(64) uint64_t a[COUNT][LIMBS], b[COUNT][LIMBS], product[COUNT][LIMBS];

static const uint64_t prime[LIMBS] = {
	0x3c208c16d87cfd47,
	0x97816a916871ca8d,
	0xb85045b68181585d,
	0x30644e72e131a029,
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

/* Returns the low word of x * y + addend + *carry, and leaves the high word in *carry. */
static inline uint64_t multiply_add(uint64_t x, uint64_t y, uint64_t addend, uint64_t *carry)
{
	uint128_t sum = (uint128_t)x * y + addend + *carry;

	*carry = (uint64_t)(sum >> 64);
	return (uint64_t)sum;
}

/* The least residue of t, which is below twice the prime. */
static inline void reduce_once(uint64_t out[LIMBS], const uint64_t t[LIMBS])
{
	uint64_t difference[LIMBS], borrow = 0;

#pragma GCC unroll 4
	for (int i = 0; i < LIMBS; i++) {
		uint128_t wide = (uint128_t)t[i] - prime[i] - borrow;

		difference[i] = (uint64_t)wide;
		borrow = (uint64_t)(wide >> 64) & 1;
	}
#pragma GCC unroll 4
	for (int i = 0; i < LIMBS; i++)
		out[i] = difference[i] ^ ((difference[i] ^ t[i]) & -borrow);
}

/*
 * x * y / 2^256, for x and y below the prime. Multiplication and reduction alternate word by word;
 * the prime's spare top bits keep the running sum within four limbs.
 */
static inline void multiply(uint64_t out[LIMBS], const uint64_t x[LIMBS], const uint64_t y[LIMBS])
{
	uint64_t t[LIMBS] = { 0 };

#pragma GCC unroll 4
	for (int i = 0; i < LIMBS; i++) {
		uint64_t top = 0, carry = 0, quotient;

#pragma GCC unroll 4
		for (int j = 0; j < LIMBS; j++)
			t[j] = multiply_add(x[j], y[i], t[j], &top);
		quotient = t[0] * NEGATED_INVERSE;
		multiply_add(quotient, prime[0], t[0], &carry);
#pragma GCC unroll 3
		for (int j = 1; j < LIMBS; j++)
			t[j - 1] = multiply_add(quotient, prime[j], t[j], &carry);
		t[LIMBS - 1] = top + carry;
	}
	reduce_once(out, t);
}

unsigned long compute(void)
{
#pragma GCC unroll 1
	for (int n = 0; n < COUNT; n++)
		multiply(product[n], a[n], b[n]);
	return product[COUNT - 1][0];
}
