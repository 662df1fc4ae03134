// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SHA3-256 (FIPS 202). The hot block is one round of Keccak-f[1600]: plenty of independent logic
 * on 25 lanes, many of which live on the stack, so loads and stores compete for their places too.
 */
#include <stdint.h>

#define BLOCKS 4
#define ROUNDS 24
#define RATE_LANES 17

/* The last byte is padding. */
_Alignas(64) uint64_t message[BLOCKS][RATE_LANES], digest[4];

static const uint64_t round_constants[ROUNDS] = {
	0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
	0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
	0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
	0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
	0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
	0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

/* Indexed like the state, by row and then column. */
static const uint8_t rotations[5][5] = {
	{ 0, 1, 62, 28, 27 },  { 36, 44, 6, 55, 20 }, { 3, 10, 43, 25, 39 },
	{ 41, 45, 15, 21, 8 }, { 18, 2, 61, 56, 14 },
};

void prepare(void)
{
	uint64_t seed = 1;

	for (int block = 0; block < BLOCKS; block++)
		for (int i = 0; i < RATE_LANES; i++)
			message[block][i] = seed *= 0x9e3779b97f4a7c15;
	message[BLOCKS - 1][RATE_LANES - 1] = UINT64_C(0x86) << 56 | seed >> 8;
}

static inline uint64_t rotate_left(uint64_t word, int bits)
{
	return word << bits | word >> (-bits & 63);
}

__attribute__((always_inline)) static inline void permute_once(uint64_t state[5][5],
							       uint64_t constant)
{
	uint64_t parity[5], theta[5], moved[5][5];

#pragma GCC unroll 5
	for (int x = 0; x < 5; x++)
		parity[x] = state[0][x] ^ state[1][x] ^ state[2][x] ^ state[3][x] ^ state[4][x];
#pragma GCC unroll 5
	for (int x = 0; x < 5; x++)
		theta[x] = parity[(x + 4) % 5] ^ rotate_left(parity[(x + 1) % 5], 1);
		/* Rho and pi. */
#pragma GCC unroll 25
	for (int i = 0; i < 25; i++) {
		int y = i / 5, x = i % 5, from = (x + 3 * y) % 5;

		moved[y][x] = rotate_left(state[x][from] ^ theta[from], rotations[x][from]);
	}
	/* Chi and iota. */
#pragma GCC unroll 25
	for (int i = 0; i < 25; i++) {
		int y = i / 5, x = i % 5;

		state[y][x] = moved[y][x] ^ (~moved[y][(x + 1) % 5] & moved[y][(x + 2) % 5]);
	}
	state[0][0] ^= constant;
}

unsigned long compute(void)
{
	uint64_t state[5][5] = { 0 };

#pragma GCC unroll 1
	for (int block = 0; block < BLOCKS; block++) {
#pragma GCC unroll 17
		for (int i = 0; i < RATE_LANES; i++)
			state[i / 5][i % 5] ^= message[block][i];
#pragma GCC unroll 1
		for (int round = 0; round < ROUNDS; round++)
			permute_once(state, round_constants[round]);
	}
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		digest[i] = state[0][i];
	return digest[0];
}
