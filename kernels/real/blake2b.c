// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * BLAKE2b-512 (RFC 7693) of whole blocks. The hot block is one round: add-rotate-xor chains as in
 * ChaCha, with message words fetched through a table, which gives each two loads to place.
 */
#include <stdint.h>

#define BLOCKS 8
#define ROUNDS 12
/* A 64-byte digest, no key, fanout 1 and depth 1. */
#define PARAMETERS 0x01010040

_Alignas(64) uint64_t message[BLOCKS][16], digest[8];

static const uint64_t initial[8] = {
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

static const uint8_t sigma[ROUNDS][16] = {
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	{ 14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3 },
	{ 11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4 },
	{ 7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8 },
	{ 9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13 },
	{ 2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9 },
	{ 12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11 },
	{ 13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10 },
	{ 6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5 },
	{ 10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0 },
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	{ 14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3 },
};

void prepare(void)
{
	uint64_t seed = 1;

	for (int block = 0; block < BLOCKS; block++)
		for (int i = 0; i < 16; i++)
			message[block][i] = seed *= 0x9e3779b97f4a7c15;
}

/* Emits nothing. Without it clang packs the rounds into vectors, which can be twice as slow. */
static inline uint64_t keep_scalar(uint64_t word)
{
	__asm__("" : "+r"(word));
	return word;
}

static inline uint64_t rotate_right(uint64_t word, int bits)
{
	return word >> bits | word << (64 - bits);
}

__attribute__((always_inline)) static inline void mix(uint64_t v[16], int a, int b, int c, int d,
						      uint64_t first, uint64_t second)
{
	v[a] += v[b] + first;
	v[d] = rotate_right(v[d] ^ v[a], 32);
	v[c] += v[d];
	v[b] = rotate_right(v[b] ^ v[c], 24);
	v[a] += v[b] + second;
	v[d] = rotate_right(v[d] ^ v[a], 16);
	v[c] += v[d];
	v[b] = rotate_right(v[b] ^ v[c], 63);
}

unsigned long compute(void)
{
#pragma GCC unroll 8
	for (int i = 0; i < 8; i++)
		digest[i] = initial[i];
	digest[0] ^= PARAMETERS;

#pragma GCC unroll 1
	for (int block = 0; block < BLOCKS; block++) {
		const uint64_t *m = message[block];
		uint64_t v[16];

#pragma GCC unroll 8
		for (int i = 0; i < 8; i++) {
			v[i] = digest[i];
			v[i + 8] = initial[i];
		}
		v[12] ^= (block + 1) * sizeof(message[0]);
		v[14] ^= -(uint64_t)(block == BLOCKS - 1);
#pragma GCC unroll 1
		for (int round = 0; round < ROUNDS; round++) {
			const uint8_t *pick = sigma[round];

			mix(v, 0, 4, 8, 12, m[pick[0]], m[pick[1]]);
			mix(v, 1, 5, 9, 13, m[pick[2]], m[pick[3]]);
			mix(v, 2, 6, 10, 14, m[pick[4]], m[pick[5]]);
			mix(v, 3, 7, 11, 15, m[pick[6]], m[pick[7]]);
			mix(v, 0, 5, 10, 15, m[pick[8]], m[pick[9]]);
			mix(v, 1, 6, 11, 12, m[pick[10]], m[pick[11]]);
			mix(v, 2, 7, 8, 13, m[pick[12]], m[pick[13]]);
			mix(v, 3, 4, 9, 14, m[pick[14]], m[pick[15]]);
		}
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			digest[i] ^= keep_scalar(v[i]) ^ keep_scalar(v[i + 8]);
	}
	return digest[0];
}
