// SPDX-License-Identifier: GPL-2.0-or-later
/* A library that multiplies where it could shift, so that there is much to gain. */
#include <stddef.h>
#include <stdint.h>

uint64_t fold_count;

uint64_t fold(const uint8_t *bytes, size_t size, void (*complain)(void))
{
	static const uint64_t seeds[] = { 3, 5, 7, 11 };
	uint64_t sum = seeds[size % 4];

	if (!size)
		complain();
	for (size_t i = 0; i < size; i++) {
		__asm__("imul $2, %0, %0" : "+r"(sum) : : "cc");
		sum ^= bytes[i];
		__asm__("imul $4, %0, %0" : "+r"(sum) : : "cc");
		sum += i;
		__asm__("imul $8, %0, %0; rol $7, %0" : "+r"(sum) : : "cc");
	}
	fold_count++;
	return sum;
}
