// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Products modulo 2^255 - 19 in four full limbs, with __builtin_add_overflow. An addition with
 * carry is two overflow checks, which a compiler must recognise as one instruction.
 */
#include <stdbool.h>
#include <stdint.h>

#define COUNT 96
#define LIMBS 4
/* 2^256, modulo the prime. */
#define WRAP 38

typedef unsigned __int128 uint128_t;

_Alignas(64) uint64_t a[COUNT][LIMBS], b[COUNT][LIMBS], product[COUNT][LIMBS];

void prepare(void)
{
	uint64_t seed = 1;

	for (int n = 0; n < COUNT; n++) {
		for (int i = 0; i < LIMBS; i++) {
			a[n][i] = seed *= 0x9e3779b97f4a7c15;
			b[n][i] = seed *= 0x9e3779b97f4a7c15;
		}
	}
}

static inline uint64_t add_with_carry(uint64_t x, uint64_t y, bool *carry)
{
	uint64_t sum;
	bool first = __builtin_add_overflow(x, y, &sum);
	bool second = __builtin_add_overflow(sum, (uint64_t)*carry, &sum);

	*carry = first | second;
	return sum;
}

/* t += x * factor. Returns the fifth limb of the sum. */
static inline uint64_t add_row(uint64_t t[LIMBS], const uint64_t x[LIMBS], uint64_t factor)
{
	uint64_t high[LIMBS], top;
	bool carry = false;

#pragma GCC unroll 4
	for (int j = 0; j < LIMBS; j++) {
		uint128_t wide = (uint128_t)x[j] * factor;

		high[j] = (uint64_t)(wide >> 64);
		t[j] = add_with_carry(t[j], (uint64_t)wide, &carry);
	}
	top = high[LIMBS - 1] + carry;
	carry = false;
#pragma GCC unroll 3
	for (int j = 1; j < LIMBS; j++)
		t[j] = add_with_carry(t[j], high[j - 1], &carry);
	return top + carry;
}

/* Takes and gives any numbers below 2^256; the result is not the least residue. */
static inline void multiply(uint64_t out[LIMBS], const uint64_t x[LIMBS], const uint64_t y[LIMBS])
{
	uint64_t t[2 * LIMBS] = { 0 }, top;
	bool carry = false;

#pragma GCC unroll 4
	for (int i = 0; i < LIMBS; i++)
		t[i + LIMBS] = add_row(&t[i], x, y[i]);
	top = add_row(t, &t[LIMBS], WRAP);
#pragma GCC unroll 4
	for (int i = 0; i < LIMBS; i++)
		t[i] = add_with_carry(t[i], i ? 0 : top * WRAP, &carry);
	/* After a carry the sum is small, so this addition cannot carry again. */
	out[0] = t[0] + (-(uint64_t)carry & WRAP);
	out[1] = t[1];
	out[2] = t[2];
	out[3] = t[3];
}

unsigned long compute(void)
{
#pragma GCC unroll 1
	for (int n = 0; n < COUNT; n++)
		multiply(product[n], a[n], b[n]);
	return product[COUNT - 1][0];
}
