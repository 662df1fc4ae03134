/* Functions that need something of their unit. BUILD tells whose code runs. */
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

typedef long step(long);

static const unsigned primes[8] = { 2, 3, 5, 7, 11, 13, 17, 19 };
static const char *const colours[] = { "red", "green", "blue", "mauve" };
static long total = 100;
static __thread long per_thread = 3;
int samples[64];
extern long outside;
void complain(long) __attribute__((cold));

APART static long mix(long x, long unused, long y)
{
	return x * 31 + (y >> 3);
}
static long twice(long x)
{
	return 2 * x;
}

/* These stay the host's. */
long get_total(void)
{
	return total + per_thread;
}
void set_total(long x)
{
	total = per_thread = x;
}
int is_primes(const void *p)
{
	return p == primes;
}
int is_twice(step *p)
{
	return p == twice;
}
APART long exported(long x)
{
	return x ^ outside;
}

long constants(long x)
{
	return (long)(x * 1.625 + 0.3) + primes[x & 7] + BUILD;
}
long strings(long x)
{
	return strlen(colours[x & 3]) + strlen(x & 4 ? "thirty" : "one") + BUILD;
}
long helper(long x)
{
	return mix(x, 0, x + 1) + mix(x + 2, 1, x) + BUILD;
}
long state(long x)
{
	return (total += x) + outside++ + BUILD;
}
long threaded(long x)
{
	return (per_thread += x) + BUILD;
}
long calls(long x)
{
	return exported(x) + exported(x + 1) + BUILD;
}
long recursive(long x)
{
	return x < 2 ? BUILD : (recursive(x - 1) ^ x) - recursive(x / 2) + BUILD;
}

long own_state(long x)
{
	static long count = 7;

	return (count += x) + BUILD;
}

long escapes(const void **table, step **function, void **self)
{
	*table = primes;
	*function = twice;
	*self = (void *)escapes;
	return BUILD;
}

long vectors(long x)
{
	long sum = BUILD;

	for (int i = 0; i < 64; i++)
		samples[i] += i * 3 + (int)x;
	for (int i = 0; i < 64; i++)
		sum += samples[i];
	return sum;
}

long choice(long x)
{
	switch (x & 7) {
	case 0:
		return exported(x) + BUILD;
	case 1:
		return x * 9 + BUILD;
	case 2:
		return x / 3 + BUILD;
	case 3:
		complain(x);
		return exported(3) + BUILD;
	case 4:
		return (x ^ 77) + BUILD;
	case 5:
		return outside + BUILD;
	case 6:
		if (x > 1000)
			abort();
		return BUILD - x;
	default:
		return x * x + BUILD;
	}
}

long caller(long x)
{
	return choice(x) * 0 + helper(x) * 0 + x;
}
