// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "blur.h"

static uint8_t pictures[2][WIDTH * HEIGHT];

int main(int argc, char **argv)
{
	long passes = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	uint64_t total = 0;

	for (uint32_t i = 0; i < sizeof(pictures[0]); i++)
		pictures[0][i] = i * i * 2654435761U >> 24;
	for (long pass = 0; pass < passes; pass++) {
		blur(pictures[!(pass % 2)], pictures[pass % 2]);
		total = total * 31 + checksum(pictures[pass % 2], sizeof(pictures[0]));
	}
	printf("%016" PRIx64 " after %ld rows\n", total, rows_blurred());
	return 0;
}
