// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An ordinary program that shares nothing with ordo. It times the kernels that variants.h lists, in
 * turn, and prints each one's time over the first one's.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define ROUNDS 1000
#define SAMPLE_SECONDS 30e-6
/* Only the fastest rounds count: the others had a neighbour or an interrupt. */
#define QUIET_ROUNDS (ROUNDS / 5)
#define PATIENCE_SECONDS 30

#define VARIANT(n)              \
	void prepare_##n(void); \
	long compute_##n(void);
#include "variants.h"
#undef VARIANT

static const struct {
	void (*prepare)(void);
	long (*compute)(void);
} variants[] = {
#define VARIANT(n) { prepare_##n, compute_##n },
#include "variants.h"
};

#define COUNT (sizeof(variants) / sizeof(variants[0]))

/* Each row starts with its total, by which the rows are sorted. */
static double rounds[ROUNDS][1 + COUNT];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_calls(long (*compute)(void), long calls)
{
	double started = now();

	for (long i = 0; i < calls; i++)
		compute();
	return now() - started;
}

static long three_no_ops(void)
{
	long count = 100;

	__asm__ volatile("1: .rept 96\n nop\n .endr\n dec %0\n jnz 1b" : "+r"(count));
	return count;
}

static long one_addition(void)
{
	long count = 100, sum = 0;

	__asm__ volatile("1: .rept 32\n add %0, %1\n .endr\n dec %0\n jnz 1b"
			 : "+r"(count), "+r"(sum));
	return sum;
}

/* In a virtual machine, another guest can take half of the core's width for seconds on end. */
static void wait_for_the_whole_core(double deadline)
{
	while (time_calls(three_no_ops, 4) > time_calls(one_addition, 4) && now() < deadline)
		;
}

static int by_first(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(void)
{
	double deadline = now() + PATIENCE_SECONDS;
	long calls;

	for (size_t i = 0; i < COUNT; i++) {
		variants[i].prepare();
		printf("%ld%c", variants[i].compute(), i + 1 < COUNT ? ' ' : '\n');
	}
	calls = 1 + (long)(SAMPLE_SECONDS / (time_calls(variants[0].compute, 100) / 100));
	for (size_t round = 0; round < ROUNDS; round++) {
		wait_for_the_whole_core(deadline);
		for (size_t i = 0; i < COUNT; i++) {
			time_calls(variants[i].compute, 1 + calls / 4);
			rounds[round][1 + i] = time_calls(variants[i].compute, calls);
			rounds[round][0] += rounds[round][1 + i];
		}
	}
	qsort(rounds, ROUNDS, sizeof(rounds[0]), by_first);
	for (size_t i = 0; i < COUNT; i++) {
		double ratios[QUIET_ROUNDS];

		for (size_t round = 0; round < QUIET_ROUNDS; round++)
			ratios[round] = rounds[round][1 + i] / rounds[round][1];
		qsort(ratios, QUIET_ROUNDS, sizeof(ratios[0]), by_first);
		printf("%.5f%c", ratios[QUIET_ROUNDS / 2], i + 1 < COUNT ? ' ' : '\n');
	}
	return 0;
}
