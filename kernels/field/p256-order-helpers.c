// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Montgomery products modulo the order of the curve P-256, as generators write them: unrolled, with
 * one call of a carry helper to a line. Compilers break the carry chains that the helpers spell.
 */
#include <stdint.h>

#define COUNT 64
#define LIMBS 4
/* -1 / prime, modulo 2^64. */
#define NEGATED_INVERSE 0xccd1c8aaee00bc4f

typedef unsigned __int128 uint128_t;

_Alignas(64) uint64_t a[COUNT][LIMBS], b[COUNT][LIMBS], product[COUNT][LIMBS];

static const uint64_t prime[LIMBS] = {
	0xf3b9cac2fc632551,
	0xbce6faada7179e84,
	0xffffffffffffffff,
	0xffffffff00000000,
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

static inline void multiply_wide(uint64_t *low, uint64_t *high, uint64_t x, uint64_t y)
{
	uint128_t wide = (uint128_t)x * y;

	*low = (uint64_t)wide;
	*high = (uint64_t)(wide >> 64);
}

static inline void add_with_carry(uint64_t *sum, uint8_t *carry_out, uint8_t carry, uint64_t x,
				  uint64_t y)
{
	uint128_t wide = (uint128_t)x + y + carry;

	*sum = (uint64_t)wide;
	*carry_out = (uint8_t)(wide >> 64);
}

static inline void subtract_with_borrow(uint64_t *difference, uint8_t *borrow_out, uint8_t borrow,
					uint64_t x, uint64_t y)
{
	uint128_t wide = (uint128_t)x - y - borrow;

	*difference = (uint64_t)wide;
	*borrow_out = (uint8_t)(wide >> 64) & 1;
}

static inline void choose(uint64_t *out, uint8_t bit, uint64_t if_set, uint64_t if_clear)
{
	uint64_t mask = -(uint64_t)bit;

	/* Hides that the mask has two values, so that no compiler branches on it. */
	__asm__("" : "+r"(mask));
	*out = (if_set & mask) | (if_clear & ~mask);
}

/* x * y / 2^256, for x and y below the prime. */
static inline void multiply(uint64_t out[LIMBS], const uint64_t x[LIMBS], const uint64_t y[LIMBS])
{
	uint64_t low[LIMBS], high[LIMBS], t[LIMBS + 1], quotient, unused;
	uint8_t carry, top;

	/* Add x * y[0], then the multiple of the prime that clears the lowest limb. */
	multiply_wide(&low[0], &high[0], x[0], y[0]);
	multiply_wide(&low[1], &high[1], x[1], y[0]);
	multiply_wide(&low[2], &high[2], x[2], y[0]);
	multiply_wide(&low[3], &high[3], x[3], y[0]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	t[0] = low[0];
	t[1] = low[1];
	t[2] = low[2];
	t[3] = low[3];
	t[4] = high[3];
	quotient = t[0] * NEGATED_INVERSE;
	multiply_wide(&low[0], &high[0], quotient, prime[0]);
	multiply_wide(&low[1], &high[1], quotient, prime[1]);
	multiply_wide(&low[2], &high[2], quotient, prime[2]);
	multiply_wide(&low[3], &high[3], quotient, prime[3]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&unused, &carry, 0, t[0], low[0]);
	add_with_carry(&t[0], &carry, carry, t[1], low[1]);
	add_with_carry(&t[1], &carry, carry, t[2], low[2]);
	add_with_carry(&t[2], &carry, carry, t[3], low[3]);
	add_with_carry(&t[3], &carry, carry, t[4], high[3]);
	t[4] = carry;

	multiply_wide(&low[0], &high[0], x[0], y[1]);
	multiply_wide(&low[1], &high[1], x[1], y[1]);
	multiply_wide(&low[2], &high[2], x[2], y[1]);
	multiply_wide(&low[3], &high[3], x[3], y[1]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&t[0], &carry, 0, t[0], low[0]);
	add_with_carry(&t[1], &carry, carry, t[1], low[1]);
	add_with_carry(&t[2], &carry, carry, t[2], low[2]);
	add_with_carry(&t[3], &carry, carry, t[3], low[3]);
	add_with_carry(&t[4], &top, carry, t[4], high[3]);
	quotient = t[0] * NEGATED_INVERSE;
	multiply_wide(&low[0], &high[0], quotient, prime[0]);
	multiply_wide(&low[1], &high[1], quotient, prime[1]);
	multiply_wide(&low[2], &high[2], quotient, prime[2]);
	multiply_wide(&low[3], &high[3], quotient, prime[3]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&unused, &carry, 0, t[0], low[0]);
	add_with_carry(&t[0], &carry, carry, t[1], low[1]);
	add_with_carry(&t[1], &carry, carry, t[2], low[2]);
	add_with_carry(&t[2], &carry, carry, t[3], low[3]);
	add_with_carry(&t[3], &carry, carry, t[4], high[3]);
	t[4] = (uint64_t)top + carry;

	multiply_wide(&low[0], &high[0], x[0], y[2]);
	multiply_wide(&low[1], &high[1], x[1], y[2]);
	multiply_wide(&low[2], &high[2], x[2], y[2]);
	multiply_wide(&low[3], &high[3], x[3], y[2]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&t[0], &carry, 0, t[0], low[0]);
	add_with_carry(&t[1], &carry, carry, t[1], low[1]);
	add_with_carry(&t[2], &carry, carry, t[2], low[2]);
	add_with_carry(&t[3], &carry, carry, t[3], low[3]);
	add_with_carry(&t[4], &top, carry, t[4], high[3]);
	quotient = t[0] * NEGATED_INVERSE;
	multiply_wide(&low[0], &high[0], quotient, prime[0]);
	multiply_wide(&low[1], &high[1], quotient, prime[1]);
	multiply_wide(&low[2], &high[2], quotient, prime[2]);
	multiply_wide(&low[3], &high[3], quotient, prime[3]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&unused, &carry, 0, t[0], low[0]);
	add_with_carry(&t[0], &carry, carry, t[1], low[1]);
	add_with_carry(&t[1], &carry, carry, t[2], low[2]);
	add_with_carry(&t[2], &carry, carry, t[3], low[3]);
	add_with_carry(&t[3], &carry, carry, t[4], high[3]);
	t[4] = (uint64_t)top + carry;

	multiply_wide(&low[0], &high[0], x[0], y[3]);
	multiply_wide(&low[1], &high[1], x[1], y[3]);
	multiply_wide(&low[2], &high[2], x[2], y[3]);
	multiply_wide(&low[3], &high[3], x[3], y[3]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&t[0], &carry, 0, t[0], low[0]);
	add_with_carry(&t[1], &carry, carry, t[1], low[1]);
	add_with_carry(&t[2], &carry, carry, t[2], low[2]);
	add_with_carry(&t[3], &carry, carry, t[3], low[3]);
	add_with_carry(&t[4], &top, carry, t[4], high[3]);
	quotient = t[0] * NEGATED_INVERSE;
	multiply_wide(&low[0], &high[0], quotient, prime[0]);
	multiply_wide(&low[1], &high[1], quotient, prime[1]);
	multiply_wide(&low[2], &high[2], quotient, prime[2]);
	multiply_wide(&low[3], &high[3], quotient, prime[3]);
	add_with_carry(&low[1], &carry, 0, low[1], high[0]);
	add_with_carry(&low[2], &carry, carry, low[2], high[1]);
	add_with_carry(&low[3], &carry, carry, low[3], high[2]);
	high[3] += carry;
	add_with_carry(&unused, &carry, 0, t[0], low[0]);
	add_with_carry(&t[0], &carry, carry, t[1], low[1]);
	add_with_carry(&t[1], &carry, carry, t[2], low[2]);
	add_with_carry(&t[2], &carry, carry, t[3], low[3]);
	add_with_carry(&t[3], &carry, carry, t[4], high[3]);
	t[4] = (uint64_t)top + carry;

	/* The sum is below twice the prime: subtract it, unless that borrows. */
	subtract_with_borrow(&low[0], &carry, 0, t[0], prime[0]);
	subtract_with_borrow(&low[1], &carry, carry, t[1], prime[1]);
	subtract_with_borrow(&low[2], &carry, carry, t[2], prime[2]);
	subtract_with_borrow(&low[3], &carry, carry, t[3], prime[3]);
	subtract_with_borrow(&unused, &carry, carry, t[4], 0);
	choose(&out[0], carry, t[0], low[0]);
	choose(&out[1], carry, t[1], low[1]);
	choose(&out[2], carry, t[2], low[2]);
	choose(&out[3], carry, t[3], low[3]);
}

unsigned long compute(void)
{
#pragma GCC unroll 1
	for (int n = 0; n < COUNT; n++)
		multiply(product[n], a[n], b[n]);
	return product[COUNT - 1][0];
}
