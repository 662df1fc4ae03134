// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorts short rows in place, as the last stage of a quicksort does. The first call moves each key
 * past a quarter of its row, and every later one finds the rows sorted and moves nothing.
 */
#include <stdint.h>
#include <stdlib.h>

#define ROWS 8
#define LENGTH 32

_Alignas(64) int32_t keys[ROWS][LENGTH];

void prepare(void)
{
	for (int row = 0; row < ROWS; row++)
		for (int i = 0; i < LENGTH; i++)
			keys[row][i] = rand() - RAND_MAX / 2;
}

static inline void sort(int32_t *row)
{
#pragma GCC unroll 1
	for (long sorted = 1; sorted < LENGTH; sorted++) {
		int32_t key = row[sorted];
		long hole = sorted;

		for (; hole > 0 && row[hole - 1] > key; hole--)
			row[hole] = row[hole - 1];
		row[hole] = key;
	}
}

/* Returns the sum of the rows' upper medians. */
long compute(void)
{
	long sum = 0;

#pragma GCC unroll 1
	for (int row = 0; row < ROWS; row++) {
		sort(keys[row]);
		sum += keys[row][LENGTH / 2];
	}
	return sum;
}
