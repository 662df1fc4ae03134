// SPDX-License-Identifier: GPL-2.0-or-later
/* A program to record. Its first argument chooses how it behaves. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#define KEPT __attribute__((noipa))
#define NODES 4096
#define STEPS 20000
/* Each mode goes on for this much processor time, so that it gets its samples on any machine. */
#define SECONDS 0.15

struct node {
	struct node *next;
	uint64_t value;
};

double library_series(double x, int terms);

static __thread uint64_t visits;
static volatile uint64_t sink;

KEPT static uint64_t walk(struct node *node)
{
	uint64_t sum = 0;

	for (; node; node = node->next)
		sum += node->value = node->value * 3 + ++visits;
	return sum;
}

static inline __attribute__((always_inline)) uint64_t churn(uint64_t x)
{
	for (int i = 0; i < STEPS; i++)
		x = (x ^ x >> 7) * 0x9e3779b97f4a7c15;
	return x;
}

KEPT static uint64_t plain(uint64_t x)
{
	return churn(x);
}

KEPT static uint64_t asks_linux(uint64_t x)
{
	return churn(x) + getppid();
}

KEPT static uint64_t reads_ticks(uint64_t x)
{
	return churn(x) + __rdtsc();
}

KEPT static uint64_t stores_ticks(uint64_t x)
{
	sink = __rdtsc();
	__asm__ volatile("xor %%eax, %%eax; xor %%edx, %%edx" ::: "rax", "rdx", "memory");
	return churn(x);
}

KEPT static uint64_t count_shared(uint64_t *counter)
{
	return churn(++*counter);
}

KEPT static uint64_t recurse(uint64_t depth)
{
	volatile uint64_t frame[2048];

	frame[0] = churn(depth);
	return depth ? recurse(depth - 1) ^ frame[0] : 1;
}

static int has_time(double seconds)
{
	return clock() < seconds * CLOCKS_PER_SEC;
}

static void *repeat_plain(void *unused)
{
	while (has_time(SECONDS))
		sink = plain(sink + 1);
	return unused;
}

static struct node *make_list(void)
{
	struct node *list = NULL;

	for (int i = 0; i < NODES; i++) {
		struct node *node = malloc(sizeof(*node));

		*node = (struct node){ list, i };
		list = node;
	}
	return list;
}

/* A rehearsal that reached the program would count a visit or a call twice. */
static int mixed(void)
{
	uint64_t *shared = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct node *list = make_list();
	uint64_t rounds = 0;
	char line[64];

	for (; has_time(3 * SECONDS); rounds++) {
		for (int i = 0; i < 4; i++)
			walk(list);
		count_shared(shared);
		sink = recurse(2) + library_series(0.5, STEPS);
	}
	printf("%s %s", *shared == rounds && visits == 4 * rounds * NODES ? "intact" : "disturbed",
	       fgets(line, sizeof(line), stdin));
	return 7;
}

static int impure(void)
{
	while (has_time(2 * SECONDS))
		sink = asks_linux(1) + reads_ticks(2) + stores_ticks(3);
	return 0;
}

static int threads(void)
{
	pthread_t workers[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&workers[i], NULL, repeat_plain, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(workers[i], NULL);
	return 0;
}

/* Under a tracer, even the ignored SIGCHLD would make epoll_wait fail. */
static int forks(void)
{
	struct epoll_event event;
	int status, woken;

	repeat_plain(NULL);
	if (!fork())
		_exit(plain(1) ? 5 : 6);
	woken = epoll_wait(epoll_create(1), &event, 1, 100);
	wait(&status);
	printf("%d %d\n", WEXITSTATUS(status), woken);
	return 0;
}

static void *drain(void *end)
{
	unsigned char chunk[4096];
	uintptr_t sum = 0;

	for (ssize_t got; (got = read(*(int *)end, chunk, sizeof(chunk))) > 0;)
		while (got--)
			sum += chunk[got];
	return (void *)sum;
}

/* It counts on each write being whole, as it is when no signal comes. */
static int writes(void)
{
	static unsigned char bytes[4 << 20];
	uintptr_t sum = 0, rounds = 0;
	pthread_t reader;
	void *received;
	int ends[2];

	for (size_t i = 0; i < sizeof(bytes); i++)
		sum += bytes[i] = i >> 14;
	if (pipe(ends) || pthread_create(&reader, NULL, drain, ends))
		return 1;
	for (; has_time(SECONDS); rounds++)
		if (write(ends[1], bytes, sizeof(bytes)) != sizeof(bytes))
			return 2;
	close(ends[1]);
	pthread_join(reader, &received);
	return (uintptr_t)received == rounds * sum ? 0 : 3;
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];

	if (!strcmp(mode, "mixed"))
		return mixed();
	if (!strcmp(mode, "impure"))
		return impure();
	if (!strcmp(mode, "threads"))
		return threads();
	if (!strcmp(mode, "writes"))
		return writes();
	if (!strcmp(mode, "forks"))
		return forks();
	while (!strcmp(mode, "once") && has_time(SECONDS))
		sink = churn(sink);
	repeat_plain(NULL);
	if (!strcmp(mode, "crashes"))
		*(volatile int *)8 = 0;
	if (!strcmp(mode, "endless"))
		for (signal(SIGTERM, SIG_IGN);;)
			pause();
	return 0;
}
