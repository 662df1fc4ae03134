// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns an array of deadlines into a binary min-heap, in place. The first call sifts most parents
 * down; a later one is given a heap, and leaves each loop at its first comparison.
 */
#include <stdint.h>
#include <stdlib.h>

/* Odd, so that every parent has two children. */
#define COUNT 511

_Alignas(64) uint32_t heap[COUNT];

void prepare(void)
{
	for (int i = 0; i < COUNT; i++)
		heap[i] = rand();
}

static inline void sift_down(long hole)
{
	uint32_t deadline = heap[hole];

	while (hole < COUNT / 2) {
		long child = 2 * hole + 1;

		child += heap[child + 1] < heap[child];
		if (deadline <= heap[child])
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = deadline;
}

unsigned long compute(void)
{
	for (long parent = COUNT / 2 - 1; parent >= 0; parent--)
		sift_down(parent);
	return heap[0];
}
