// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The XXH64 hash of whole stripes. The hot block is four stripes: four multiply-rotate-multiply
 * chains that queue for the multiplier.
 */
#include <stdint.h>

#define STRIPES 256
#define PRIME1 UINT64_C(0x9e3779b185ebca87)
#define PRIME2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define PRIME3 UINT64_C(0x165667b19e3779f9)
#define PRIME4 UINT64_C(0x85ebca77c2b2ae63)

_Alignas(64) uint64_t message[STRIPES][4];
uint64_t seed, digest;

void prepare(void)
{
	uint64_t word = 1;

	for (int stripe = 0; stripe < STRIPES; stripe++)
		for (int i = 0; i < 4; i++)
			message[stripe][i] = word *= 0x9e3779b97f4a7c15;
	seed = 2023;
}

/* Emits nothing. Without it clang packs the lanes into vectors, whose products are slow. */
static inline uint64_t keep_scalar(uint64_t word)
{
	__asm__("" : "+r"(word));
	return word;
}

static inline uint64_t rotate_left(uint64_t word, int bits)
{
	return word << bits | word >> (64 - bits);
}

static inline uint64_t absorb(uint64_t lane, uint64_t word)
{
	return keep_scalar(rotate_left(lane + word * PRIME2, 31)) * PRIME1;
}

static inline uint64_t avalanche(uint64_t hash)
{
	hash = (hash ^ hash >> 33) * PRIME2;
	hash = (hash ^ hash >> 29) * PRIME3;
	return hash ^ hash >> 32;
}

unsigned long compute(void)
{
	uint64_t lane[4] = { seed + PRIME1 + PRIME2, seed + PRIME2, seed, seed - PRIME1 };
	uint64_t hash;

#pragma GCC unroll 1
	for (long stripe = 0; stripe < STRIPES; stripe += 4) {
#pragma GCC unroll 16
		for (int i = 0; i < 16; i++)
			lane[i % 4] = absorb(lane[i % 4], message[stripe + i / 4][i % 4]);
	}
	hash = rotate_left(lane[0], 1) + rotate_left(lane[1], 7) + rotate_left(lane[2], 12) +
	       rotate_left(lane[3], 18);
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		hash = (hash ^ absorb(0, lane[i])) * PRIME1 + PRIME4;
	digest = avalanche(hash + sizeof(message));
	return digest;
}
