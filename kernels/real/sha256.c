// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SHA-256 (FIPS 180-4) in scalar code. The hot block is eight rounds, whose dependency chain leaves
 * gaps, and eight words of the message schedule to fill them with.
 */
#include <stdint.h>

#define BLOCKS 6
/* In bytes: the longest message whose padding fits in BLOCKS. */
#define LENGTH (64 * BLOCKS - 9)

_Alignas(64) uint8_t message[64 * BLOCKS];
uint32_t digest[8];

static const uint32_t initial[8] = {
	0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
	0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

static const uint32_t round_constants[64] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

void prepare(void)
{
	uint32_t seed = 1;

	for (int i = 0; i < LENGTH; i++)
		message[i] = (seed *= 0x9e3779b1) >> 24;
	message[LENGTH] = 0x80;
	for (int i = 0; i < 8; i++)
		message[LENGTH + 1 + i] = (uint8_t)(UINT64_C(8) * LENGTH >> (56 - 8 * i));
}

static inline uint32_t load_big_endian(const uint8_t *bytes)
{
	return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static inline uint32_t rotate_right(uint32_t word, int bits)
{
	return word >> bits | word << (32 - bits);
}

/* The word of the message schedule that lies sixteen after w[0]. */
static inline uint32_t expand(const uint32_t *w)
{
	uint32_t sigma0 = rotate_right(w[1], 7) ^ rotate_right(w[1], 18) ^ w[1] >> 3;
	uint32_t sigma1 = rotate_right(w[14], 17) ^ rotate_right(w[14], 19) ^ w[14] >> 10;

	return w[0] + sigma0 + w[9] + sigma1;
}

/* Round i of eight. The words stay where they are, and their roles move on by one each round. */
__attribute__((always_inline)) static inline void step(uint32_t v[8], int i, uint32_t input)
{
	uint32_t a = v[(8 - i) % 8], b = v[(9 - i) % 8], c = v[(10 - i) % 8];
	uint32_t e = v[(12 - i) % 8], f = v[(13 - i) % 8], g = v[(14 - i) % 8];
	uint32_t *d = &v[(11 - i) % 8], *h = &v[(15 - i) % 8];

	*h += input + (g ^ (e & (f ^ g)));
	*h += rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25);
	*d += *h;
	*h += b ^ ((a ^ b) & (b ^ c));
	*h += rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22);
}

unsigned long compute(void)
{
#pragma GCC unroll 8
	for (int i = 0; i < 8; i++)
		digest[i] = initial[i];

#pragma GCC unroll 1
	for (int block = 0; block < BLOCKS; block++) {
		/* The last sixteen words go unused: the price of one loop body for all rounds. */
		uint32_t w[64 + 16], v[8];

#pragma GCC unroll 16
		for (int i = 0; i < 16; i++)
			w[i] = load_big_endian(&message[64 * block + 4 * i]);
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			v[i] = digest[i];
#pragma GCC unroll 1
		for (long round = 0; round < 64; round += 8) {
#pragma GCC unroll 8
			for (int i = 0; i < 8; i++) {
				step(v, i, round_constants[round + i] + w[round + i]);
				w[round + i + 16] = expand(&w[round + i]);
			}
		}
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			digest[i] += v[i];
	}
	return digest[0];
}
