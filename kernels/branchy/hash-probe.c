// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks keys up in a half-full table with linear probing. Every other one is missing. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SLOT_BITS 9
#define SLOTS (1 << SLOT_BITS)
#define QUERIES 256

struct slot {
	uint32_t key, value;
};

_Alignas(64) struct slot slots[SLOTS];
_Alignas(64) uint32_t queries[QUERIES];

static uint32_t home_of(uint32_t key)
{
	return key * 0x9e3779b1U >> (32 - SLOT_BITS);
}

void prepare(void)
{
	memset(slots, 0, sizeof(slots));
	for (int n = 0; n < QUERIES; n++) {
		uint32_t key = rand() | 1, at = home_of(key);

		while (slots[at].key)
			at = (at + 1) % SLOTS;
		slots[at] = (struct slot){ key, rand() };
		queries[n] = rand() & 256 ? key : (uint32_t)rand() | 1;
	}
}

/* Returns the sum of the values found, with the number of misses in the upper half. */
uint64_t compute(void)
{
	uint32_t sum = 0, misses = 0;

	for (int n = 0; n < QUERIES; n++) {
		uint32_t key = queries[n], at = home_of(key);

		while (slots[at].key && slots[at].key != key)
			at = (at + 1) % SLOTS;
		if (slots[at].key)
			sum += slots[at].value;
		else
			misses++;
	}
	return (uint64_t)misses << 32 | sum;
}
