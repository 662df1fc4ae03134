// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * ChaCha20 encryption (RFC 8439) in scalar code. The hot block is a double round: four independent
 * add-rotate-xor chains at a time, over sixteen words that don't quite fit in the registers.
 */
#include <stdint.h>
#include <string.h>

#define BLOCKS 8

uint32_t key[8], nonce[3], counter;
_Alignas(64) uint32_t plaintext[BLOCKS][16], ciphertext[BLOCKS][16];

void prepare(void)
{
	uint32_t seed = 1;

	for (int i = 0; i < 8; i++)
		key[i] = seed *= 0x9e3779b1;
	for (int i = 0; i < 3; i++)
		nonce[i] = seed *= 0x9e3779b1;
	counter = 1;
	for (int block = 0; block < BLOCKS; block++)
		for (int i = 0; i < 16; i++)
			plaintext[block][i] = seed *= 0x9e3779b1;
}

/* Emits nothing. Without it clang packs the rounds into vectors, which can be twice as slow. */
static inline uint32_t keep_scalar(uint32_t word)
{
	__asm__("" : "+r"(word));
	return word;
}

static inline uint32_t rotate_left(uint32_t word, int bits)
{
	return keep_scalar(word << bits | word >> (32 - bits));
}

__attribute__((always_inline)) static inline void quarter_round(uint32_t x[16], int a, int b, int c,
								int d)
{
	x[a] += x[b];
	x[d] = rotate_left(x[d] ^ x[a], 16);
	x[c] += x[d];
	x[b] = rotate_left(x[b] ^ x[c], 12);
	x[a] += x[b];
	x[d] = rotate_left(x[d] ^ x[a], 8);
	x[c] += x[d];
	x[b] = rotate_left(x[b] ^ x[c], 7);
}

unsigned long compute(void)
{
	/* The first row spells "expand 32-byte k". */
	uint32_t state[16] = { 0x61707865, 0x3320646e, 0x79622d32, 0x6b206574 };

	memcpy(&state[4], key, sizeof(key));
	state[12] = counter;
	memcpy(&state[13], nonce, sizeof(nonce));
#pragma GCC unroll 1
	for (int block = 0; block < BLOCKS; block++) {
		uint32_t x[16];

#pragma GCC unroll 16
		for (int i = 0; i < 16; i++)
			x[i] = state[i];
#pragma GCC unroll 1
		for (int round = 0; round < 20; round += 2) {
			quarter_round(x, 0, 4, 8, 12);
			quarter_round(x, 1, 5, 9, 13);
			quarter_round(x, 2, 6, 10, 14);
			quarter_round(x, 3, 7, 11, 15);
			quarter_round(x, 0, 5, 10, 15);
			quarter_round(x, 1, 6, 11, 12);
			quarter_round(x, 2, 7, 8, 13);
			quarter_round(x, 3, 4, 9, 14);
		}
#pragma GCC unroll 16
		for (int i = 0; i < 16; i++)
			ciphertext[block][i] = plaintext[block][i] ^ (keep_scalar(x[i]) + state[i]);
		state[12]++;
	}
	return ciphertext[BLOCKS - 1][15];
}
