// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes its own data, so its result is right only if every sample starts from the snapshot. */
#include <stdlib.h>

#define N 100

static long *numbers;

void prepare(void)
{
	numbers = malloc(N * sizeof(*numbers));
	for (long i = 0; i < N; i++)
		numbers[i] = i;
}

long compute(void)
{
	long squares = 0;

	for (long i = 0; i < N; i++) {
		squares += numbers[i] * numbers[i];
		numbers[i]++;
	}
	return squares;
}
