// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An ordinary program that shares nothing with ordo. It calls the versions of a kernel that
 * versions.h lists, and prints raw times in ticks of the time-stamp counter.
 *
 *   driver survey VERSION
 *	prints the ticks of a repeated call, and the result for each of a few seeds.
 *   driver fresh|repeated direct|pointer CALLS SEED STACK_BYTES MILLISECONDS
 *	prints a line for each round: the least and the greatest width that the core had, and each
 *	version's time for CALLS calls.
 */
#include <alloca.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <x86intrin.h>

#define MOST_ROUNDS 4096
#define SURVEY_SEEDS 8
#define PROBE_PASSES 64

typedef long kernel_t(void);

/*
 * Every version has calling loops of its own, at the same place in a cache line, so that each call
 * has one target, as it does in a program that links only one version.
 */
#define CALLER __attribute__((aligned(64), noipa)) static void
#define CALLERS(n)                                          \
	CALLER direct_##n(long calls)                       \
	{                                                   \
		while (calls--)                             \
			compute_##n();                      \
	}                                                   \
	static kernel_t *volatile target_##n = compute_##n; \
	CALLER pointer_##n(long calls)                      \
	{                                                   \
		kernel_t *target = target_##n;              \
                                                            \
		while (calls--)                             \
			target();                           \
	}

__attribute__((noipa)) static long compute_nothing(void)
{
	return 0;
}

CALLER direct_nothing(long calls)
{
	while (calls--)
		compute_nothing();
}

#define VERSION(n)              \
	void prepare_##n(void); \
	kernel_t compute_##n;   \
	CALLERS(n)
#include "versions.h"
#undef VERSION

static const struct version {
	void (*prepare)(void);
	kernel_t *compute;
	void (*direct)(long calls);
	void (*pointer)(long calls);
} versions[] = {
#define VERSION(n) { prepare_##n, compute_##n, direct_##n, pointer_##n },
#include "versions.h"
};

#define COUNT (sizeof(versions) / sizeof(versions[0]))

struct plan {
	bool is_fresh, by_pointer;
	long calls;
	unsigned int seed;
	double seconds;
};

struct round {
	double least_width, greatest_width;
	long ticks[COUNT];
};

static struct round rounds[MOST_ROUNDS];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The first fence keeps the stores of `prepare` out of the span. */
__attribute__((noipa)) static long time_calls(void (*caller)(long), long calls)
{
	uint64_t started;

	_mm_mfence();
	_mm_lfence();
	started = __rdtsc();
	_mm_lfence();
	caller(calls);
	_mm_lfence();
	return (long)(__rdtsc() - started);
}

/* 96 slots a pass, which take as long as the core is narrow. */
CALLER no_ops(long passes)
{
	__asm__ volatile(".p2align 6\n 1: .rept 95\n xchg %%ax, %%ax\n .endr\n dec %0\n jnz 1b"
			 : "+r"(passes));
}

/* 24 cycles a pass, whatever else runs on the core. */
CALLER multiplications(long passes)
{
	long product = 3;

	__asm__ volatile("1: .rept 8\n imul %1, %1\n .endr\n dec %0\n jnz 1b"
			 : "+r"(passes), "+r"(product));
}

/* Instructions a cycle. A busy sibling thread, which may be another guest's, takes up to half. */
static double core_width(void)
{
	no_ops(PROBE_PASSES / 8);
	return 96.0 / 24 * (double)time_calls(multiplications, PROBE_PASSES) /
	       (double)time_calls(no_ops, PROBE_PASSES);
}

/* Each call has input that this version never saw. The first only warms the caches. */
static long time_fresh(const struct version *version, const struct plan *plan, unsigned int seed)
{
	long sum = 0;

	srand(seed);
	for (long call = 0; call <= plan->calls; call++) {
		long ticks;

		version->prepare();
		ticks = time_calls(plan->by_pointer ? version->pointer : version->direct, 1);
		sum += call ? ticks : 0;
	}
	return sum;
}

static long time_repeated(const struct version *version, const struct plan *plan)
{
	void (*caller)(long) = plan->by_pointer ? version->pointer : version->direct;

	time_calls(caller, 1 + plan->calls / 4);
	return time_calls(caller, plan->calls);
}

/* What a span costs with an empty kernel in it: the mean, since the counter may move in steps. */
static double clock_cost(void)
{
	double least = 1e9;

	for (int batch = 0; batch < 16; batch++) {
		double mean = 0;

		for (int i = 0; i < 32; i++)
			mean += (double)time_calls(direct_nothing, 1) / 32;
		least = mean < least ? mean : least;
	}
	return least;
}

/* All versions get the same inputs, in an order of their own for each round. */
static void play_round(struct round *round, const struct plan *plan, unsigned int seed)
{
	size_t order[COUNT] = { 0 };
	unsigned int state = seed;

	for (size_t i = 0; i < COUNT; i++) {
		size_t other = (size_t)rand_r(&state) % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	round->least_width = round->greatest_width = core_width();
	for (size_t i = 0; i < COUNT; i++) {
		const struct version *version = &versions[order[i]];
		double width;

		round->ticks[order[i]] = plan->is_fresh ? time_fresh(version, plan, seed)
							: time_repeated(version, plan);
		width = core_width();
		if (width < round->least_width)
			round->least_width = width;
		if (width > round->greatest_width)
			round->greatest_width = width;
	}
}

__attribute__((noipa)) static void play(const struct plan *plan, void *stack_padding)
{
	long overhead = (long)(clock_cost() * (double)(plan->is_fresh ? plan->calls : 1));
	size_t played = 0;
	double deadline;

	for (size_t i = 0; i < COUNT; i++) {
		srand(plan->seed);
		versions[i].prepare();
	}
	play_round(&rounds[0], plan, plan->seed);
	deadline = now() + plan->seconds;
	for (; played < MOST_ROUNDS && now() < deadline; played++)
		play_round(&rounds[played], plan, plan->seed + 1 + played);
	for (const struct round *round = rounds; round < rounds + played; round++) {
		printf("%.2f %.2f", round->least_width, round->greatest_width);
		for (size_t i = 0; i < COUNT; i++)
			printf(" %ld", round->ticks[i] - overhead);
		putchar('\n');
	}
}

static void survey(const struct version *version)
{
	long results[SURVEY_SEEDS], least = INT64_MAX;

	for (int i = 0; i < SURVEY_SEEDS; i++) {
		srand(1000 + i);
		version->prepare();
		results[i] = version->compute();
	}
	for (int i = 0; i < 16; i++) {
		long ticks = time_calls(version->direct, 16);

		least = ticks < least ? ticks : least;
	}
	printf("%ld", 1 + least / 16);
	for (int i = 0; i < SURVEY_SEEDS; i++)
		printf(" %ld", results[i]);
	putchar('\n');
}

int main(int count, char **words)
{
	if (count == 3 && !strcmp(words[1], "survey")) {
		survey(&versions[atoi(words[2])]);
	} else if (count == 7) {
		struct plan plan = {
			.is_fresh = !strcmp(words[1], "fresh"),
			.by_pointer = !strcmp(words[2], "pointer"),
			.calls = atol(words[3]),
			.seed = atol(words[4]),
			.seconds = atof(words[6]) / 1000,
		};

		play(&plan, alloca(1 + atol(words[5])));
	} else {
		fprintf(stderr, "%s: see the top of driver.c for the arguments\n", words[0]);
		return 2;
	}
	return 0;
}
