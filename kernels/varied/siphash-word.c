// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SipHash-1-3 of one 64-bit key, as a hash table takes it. A call is five rounds and about 30
 * cycles with no loop, so that the call itself and the clock's own cost weigh as much as any order.
 */
#include <stdint.h>
#include <stdlib.h>

uint64_t secret[2], word;

static uint64_t draw(void)
{
	uint64_t drawn = 0;

	for (int i = 0; i < 3; i++)
		drawn = drawn << 22 ^ (uint64_t)rand();
	return drawn;
}

void prepare(void)
{
	secret[0] = draw();
	secret[1] = draw();
	word = draw();
}

static inline uint64_t rotate_left(uint64_t value, int bits)
{
	return value << bits | value >> (64 - bits);
}

static inline void mix(uint64_t v[4])
{
	v[0] += v[1];
	v[2] += v[3];
	v[1] = rotate_left(v[1], 13) ^ v[0];
	v[3] = rotate_left(v[3], 16) ^ v[2];
	v[0] = rotate_left(v[0], 32) + v[3];
	v[2] += v[1];
	v[1] = rotate_left(v[1], 17) ^ v[2];
	v[3] = rotate_left(v[3], 21) ^ v[0];
	v[2] = rotate_left(v[2], 32);
}

static inline void absorb(uint64_t v[4], uint64_t block)
{
	v[3] ^= block;
	mix(v);
	v[0] ^= block;
}

unsigned long compute(void)
{
	uint64_t v[4] = { secret[0] ^ 0x736f6d6570736575, secret[1] ^ 0x646f72616e646f6d,
			  secret[0] ^ 0x6c7967656e657261, secret[1] ^ 0x7465646279746573 };

	absorb(v, word);
	absorb(v, (uint64_t)sizeof(word) << 56);
	v[2] ^= 0xff;
	mix(v);
	mix(v);
	mix(v);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}
