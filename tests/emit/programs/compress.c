// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints what zlib makes of some text, at every level, length and alignment that has its own path.
 */
#include <stdio.h>
#include <zlib.h>

#define SIZE 150000

static unsigned char text[SIZE], packed[2 * SIZE];

int main(void)
{
	unsigned long noise = 1;

	for (unsigned long i = 0; i < SIZE; i++) {
		noise = noise * 6364136223846793005 + 1;
		text[i] = i > 999 && noise >> 58 ? text[i - 1 - (i / 16 * 7919) % 999]
						 : 'a' + (noise >> 40) % 26;
	}
	for (unsigned int size = 0; size < SIZE - 8; size += size / 4 + 1)
		printf("%lx %lx\n", crc32(1, text + size % 8, size),
		       adler32(1, text + size % 8, size));
	for (int level = 0; level <= 9; level++) {
		unsigned long size = sizeof(packed), digest = 0;

		if (compress2(packed, &size, text, SIZE, level) != Z_OK)
			return 1;
		for (unsigned long i = 0; i < size; i++)
			digest = digest * 31 + packed[i];
		printf("%lu %lx\n", size, digest);
	}
	return 0;
}
