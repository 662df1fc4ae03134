// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The Poly1305 authenticator (RFC 8439) in limbs of 44, 44 and 42 bits. The hot block absorbs 16
 * bytes: nine wide products, then a carry chain that the next iteration waits for.
 */
#include <stdint.h>

#define BLOCKS 192
#define MASK44 ((UINT64_C(1) << 44) - 1)
#define MASK42 ((UINT64_C(1) << 42) - 1)

typedef unsigned __int128 uint128_t;

uint64_t key[4], tag[2];
_Alignas(64) uint64_t message[BLOCKS][2];

void prepare(void)
{
	uint64_t seed = 1;

	for (int i = 0; i < 4; i++)
		key[i] = seed *= 0x9e3779b97f4a7c15;
	for (int block = 0; block < BLOCKS; block++)
		for (int i = 0; i < 2; i++)
			message[block][i] = seed *= 0x9e3779b97f4a7c15;
}

/* Reduces h fully and adds the second half of the key. Needs h < 2 * (2^130 - 5). */
static inline void write_tag(uint64_t h0, uint64_t h1, uint64_t h2)
{
	/* h + 5 reaches 2^130 exactly when the prime has to be subtracted once more. */
	uint64_t excess = (h2 + ((h1 + ((h0 + 5) >> 44)) >> 44)) >> 42;
	uint128_t sum = h0 + 5 * excess + ((uint128_t)h1 << 44) + ((uint128_t)h2 << 88);

	sum += (uint128_t)key[3] << 64 | key[2];
	tag[0] = (uint64_t)sum;
	tag[1] = (uint64_t)(sum >> 64);
}

unsigned long compute(void)
{
	uint64_t low = key[0] & 0x0ffffffc0fffffff, high = key[1] & 0x0ffffffc0ffffffc;
	uint64_t r0 = low & MASK44, r1 = (low >> 44 | high << 20) & MASK44, r2 = high >> 24;
	/* Products of weight 2^132 wrap around to 4 * 5. */
	uint64_t wrapped1 = 20 * r1, wrapped2 = 20 * r2;
	uint64_t h0 = 0, h1 = 0, h2 = 0;

#pragma GCC unroll 1
	for (int block = 0; block < BLOCKS; block++) {
		uint64_t m0 = message[block][0], m1 = message[block][1];
		uint128_t d0, d1, d2;

		h0 += m0 & MASK44;
		h1 += (m0 >> 44 | m1 << 20) & MASK44;
		h2 += m1 >> 24 | UINT64_C(1) << 40;

		d0 = (uint128_t)h0 * r0 + (uint128_t)h1 * wrapped2 + (uint128_t)h2 * wrapped1;
		d1 = (uint128_t)h0 * r1 + (uint128_t)h1 * r0 + (uint128_t)h2 * wrapped2;
		d2 = (uint128_t)h0 * r2 + (uint128_t)h1 * r1 + (uint128_t)h2 * r0;

		d1 += (uint64_t)(d0 >> 44);
		d2 += (uint64_t)(d1 >> 44);
		h0 = ((uint64_t)d0 & MASK44) + 5 * (uint64_t)(d2 >> 42);
		h1 = ((uint64_t)d1 & MASK44) + (h0 >> 44);
		h2 = (uint64_t)d2 & MASK42;
		h0 &= MASK44;
	}
	write_tag(h0, h1, h2);
	return tag[0];
}
