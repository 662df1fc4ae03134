// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Products modulo 2^255 - 19, the field of X25519 and Ed25519, in five limbs of 51 bits. The hot
 * block is one product: 25 wide multiplications, each added in by a short-lived carry.
 */
#include <stdint.h>

#define COUNT 96
#define MASK51 ((UINT64_C(1) << 51) - 1)

typedef unsigned __int128 uint128_t;

_Alignas(64) uint64_t a[COUNT][5], b[COUNT][5], product[COUNT][5];

void prepare(void)
{
	uint64_t seed = 1;

	for (int n = 0; n < COUNT; n++) {
		for (int i = 0; i < 5; i++) {
			a[n][i] = (seed *= 0x9e3779b97f4a7c15) >> 13;
			b[n][i] = (seed *= 0x9e3779b97f4a7c15) >> 13;
		}
	}
}

/* Takes and gives limbs below 2^52; the result is not the least residue. */
static inline void multiply(uint64_t out[5], const uint64_t x[5], const uint64_t y[5])
{
	uint64_t limb[5], carry = 0;

#pragma GCC unroll 5
	for (int k = 0; k < 5; k++) {
		uint128_t column = 0;

		/* Products of weight 2^255 and above wrap around to 19. */
#pragma GCC unroll 5
		for (int i = 0; i < 5; i++)
			column += (uint128_t)x[i] * (i <= k ? y[k - i] : 19 * y[k + 5 - i]);
		column += carry;
		limb[k] = (uint64_t)column & MASK51;
		carry = (uint64_t)(column >> 51);
	}
	limb[0] += 19 * carry;
	out[0] = limb[0] & MASK51;
	out[1] = limb[1] + (limb[0] >> 51);
	out[2] = limb[2];
	out[3] = limb[3];
	out[4] = limb[4];
}

unsigned long compute(void)
{
#pragma GCC unroll 1
	for (int n = 0; n < COUNT; n++)
		multiply(product[n], a[n], b[n]);
	return product[COUNT - 1][0];
}
