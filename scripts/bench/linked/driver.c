// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An ordinary program that shares nothing with ordo. It times the kernels that variants.h lists, in
 * turn, and prints each one's time over the first one's.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define QUIET_PAIRS 300
#define SAMPLE_SECONDS 30e-6
#define PATIENCE_SECONDS 60

#define VARIANT(n)                         \
	void prepare_##n(void);            \
	long compute_##n(void);            \
	static void repeat_##n(long calls) \
	{                                  \
		while (calls--)            \
			compute_##n();     \
	}
#include "variants.h"
#undef VARIANT

static const struct {
	void (*prepare)(void);
	long (*compute)(void);
	void (*repeat)(long calls);
} variants[] = {
#define VARIANT(n) { prepare_##n, compute_##n, repeat_##n },
#include "variants.h"
};

#define COUNT (sizeof(variants) / sizeof(variants[0]))

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_calls(void (*repeat)(long), long calls)
{
	double started = now();

	repeat(calls);
	return now() - started;
}

static void seven_no_ops(long count)
{
	__asm__ volatile(".p2align 6\n 1: .rept 56\n xchg %%ax, %%ax\n .endr\n dec %0\n jnz 1b"
			 : "+r"(count));
}

static void two_additions(long count)
{
	long sum = 0;

	__asm__ volatile("1: .rept 16\n add %0, %1\n .endr\n dec %0\n jnz 1b"
			 : "+r"(count), "+r"(sum));
}

/* In a virtual machine, another guest can take half of the core's width for seconds on end. */
static bool has_the_whole_core(void)
{
	return time_calls(seven_no_ops, 400) < time_calls(two_additions, 400);
}

static double time_warm(size_t variant, long calls)
{
	variants[variant].repeat(1 + calls / 4);
	return time_calls(variants[variant].repeat, calls);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The mean of the middle half, since a kernel can settle at several speeds. */
static double time_over_first(size_t variant, long calls, double deadline)
{
	double ratios[QUIET_PAIRS], sum = 0;

	for (size_t kept = 0; kept < QUIET_PAIRS;) {
		bool was_quiet = has_the_whole_core();
		double first = time_warm(0, calls);

		was_quiet &= has_the_whole_core();
		ratios[kept] = time_warm(variant, calls) / first;
		kept += (was_quiet && has_the_whole_core()) || now() > deadline;
	}
	qsort(ratios, QUIET_PAIRS, sizeof(ratios[0]), by_value);
	for (size_t i = QUIET_PAIRS / 4; i < QUIET_PAIRS * 3 / 4; i++)
		sum += ratios[i];
	return 2 * sum / QUIET_PAIRS;
}

int main(void)
{
	double deadline = now() + PATIENCE_SECONDS;
	long calls;

	for (size_t i = 0; i < COUNT; i++) {
		variants[i].prepare();
		printf("%ld%c", variants[i].compute(), i + 1 < COUNT ? ' ' : '\n');
	}
	calls = 1 + (long)(SAMPLE_SECONDS / (time_warm(0, 100) / 100));
	for (size_t i = 0; i < COUNT; i++)
		printf("%.5f%c", time_over_first(i, calls, deadline), i + 1 < COUNT ? ' ' : '\n');
	return 0;
}
