// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One product of complex numbers modulo the prime 2^61 - 1. A call is four wide multiplications and
 * about a dozen cycles, and successive calls overlap in the processor.
 */
#include <stdint.h>
#include <stdlib.h>

#define PRIME ((UINT64_C(1) << 61) - 1)

typedef unsigned __int128 uint128_t;

/* Each is a real and an imaginary part, below the prime. */
uint64_t a[2], b[2], product[2];

static uint64_t draw(void)
{
	uint64_t high = rand();

	return (high << 31 | (uint64_t)rand()) % PRIME;
}

void prepare(void)
{
	for (int i = 0; i < 2; i++) {
		a[i] = draw();
		b[i] = draw();
	}
}

/* Takes a number below 2^123. Bits from the 61st up wrap around with a weight of one. */
static inline uint64_t reduce(uint128_t wide)
{
	uint64_t folded = ((uint64_t)wide & PRIME) + (uint64_t)(wide >> 61);

	folded = (folded & PRIME) + (folded >> 61);
	return (folded + ((folded + 1) >> 61)) & PRIME;
}

unsigned long compute(void)
{
	uint64_t real = reduce((uint128_t)a[0] * b[0] + (uint128_t)a[1] * (PRIME - b[1]));
	uint64_t imaginary = reduce((uint128_t)a[0] * b[1] + (uint128_t)a[1] * b[0]);

	product[0] = real;
	product[1] = imaginary;
	return real ^ imaginary;
}
