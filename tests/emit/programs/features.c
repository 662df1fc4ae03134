// SPDX-License-Identifier: GPL-2.0-or-later
/* One function for each thing that compilers do and that emitted code must keep. */
#include "features.h"

#include <stdarg.h>
#include <string.h>

#define KEPT __attribute__((noinline, used))
#define MIX(x) (((x) ^ (x) >> 29) * 0x9e3779b97f4a7c15)
/* More independent values than there are registers that need no saving. */
#define TERM(p, i) (((p)[i] * (2 * (i) + 11) >> 3) ^ (p)[(i) + 1])
#define TERMS(p)                                                                        \
	(TERM(p, 0) + TERM(p, 2) + TERM(p, 4) + TERM(p, 6) + TERM(p, 8) + TERM(p, 10) + \
	 TERM(p, 12) + TERM(p, 14) + TERM(p, 16) + TERM(p, 18) + TERM(p, 20) + TERM(p, 22))

word first[32], second[32];
static word hidden[32];
__thread word visible_counter;
static __thread word own_counter, own_table[4];
__thread word early_counter __attribute__((tls_model("initial-exec")));

word crowded(word *p, word n)
{
	return TERMS(p) + n;
}

word jump_table(word *p, word n)
{
	word sum = n;

	for (int i = 0; i < 24; i++) {
		switch (p[i] % 9) {
		case 0:
			sum += p[1] * 3 + p[2] * 7;
			__attribute__((fallthrough));
		case 1:
			sum ^= p[3] * 11 + (p[4] >> 3);
			break;
		case 2:
			sum = MIX(sum) + p[5];
			break;
		case 3:
			p[6] += sum * 5;
			break;
		case 4:
			sum -= outside(p, sum);
			break;
		case 6:
			sum += rarely(sum) + p[7] * 13;
			break;
		default:
			sum++;
		}
	}
	return sum;
}

word computed_goto(word *p, word n)
{
	static const void *const steps[] = { &&add, &&mix, &&store };
	int i = 0;

add:
	n += p[1] * 3 + p[2] * 7;
mix:
	n = MIX(n) + p[i];
store:
	p[i + 1] ^= n;
	if (++i < 20)
		goto *steps[p[i] % 3];
	return n;
}

word cold_part(word *p, word n)
{
	word a = p[0] * 3, b = p[1] * 5, c = p[2] * 7;

	for (int i = 0; i < 16; i++) {
		if (p[i] % 4 == 0)
			a += rarely(b + c) * c;
		b += MIX(a) + p[i];
		c ^= b * 9 + n;
	}
	return a + b + c;
}

word tail_call(word *p, word n)
{
	return outside(p + 1, TERMS(p) + n);
}

word indirect_tail_call(word *p, word n)
{
	return chosen(p + 1, TERMS(p) + n);
}

word red_zone(word *p, word n)
{
	word slots[8];

	for (int i = 0; i < 8; i++)
		slots[i] = p[i] * (i + 3);
	slots[n % 8] = TERMS(p);
	return slots[p[0] % 8] + slots[p[1] % 8] * 3;
}

word escaping_slot(word *p, word n)
{
	word slots[32], *kept;

	memcpy(slots, p, sizeof(slots));
	kept = identity(slots);
	slots[1] = n;
	kept[1] += 5;
	kept[2] = n * 3;
	return slots[1] * slots[2] + TERMS(kept);
}

word variable_frame(word *p, word n)
{
	word *slots = __builtin_alloca((n % 8 + 24) * sizeof(word));

	memcpy(slots, p, 24 * sizeof(word));
	return outside(slots, TERMS(slots)) + 1;
}

word stack_arguments(word *p, word a, word b, word c, word d, word e, word f, word g)
{
	return TERMS(p) + a + b * 3 + c * 5 + d * 7 + e * 9 + f * 11 + g * 13;
}

word passes_stack_arguments(word *p, word a, word b, word c, word d, word e, word f, word g)
{
	return outside_many(p, a, b, c, d, e, g + TERMS(p), f);
}

word variadic(word *p, ...)
{
	word sum = TERMS(p);
	va_list list;

	va_start(list, p);
	for (int i = 0; i < 7; i++)
		sum = sum * 3 + va_arg(list, word);
	va_end(list);
	return sum;
}

word thread_local_data(word *p, word n)
{
	visible_counter += p[0] * 3;
	own_counter ^= p[1] + n;
	own_table[n % 4] += p[2] * 5;
	early_counter += own_table[p[3] % 4];
	return visible_counter + own_counter * 3 + early_counter + TERMS(p);
}

word variables(word *p, word n)
{
	first[n % 32] = p[0] * 3;
	hidden[p[1] % 32] += second[2];
	imported[n % 4] += first[p[2] % 32];
	p[3] += n;
	second[2] ^= hidden[n % 32] + imported[1] + "a constant string"[n % 16];
	return first[3] + second[2] + p[3];
}

/* The caller passes the address of second[0]. */
word number_as_pointer(word address, word n)
{
	word *p = n % 8 ? (word *)address : first; // NOLINT(performance-no-int-to-ptr)

	p[0] = n * 3;
	n += second[0];
	second[0] = n * 5;
	return p[0] + n;
}

word restricted(word *restrict p, const word *restrict q)
{
	for (int i = 0; i < 4; i++)
		p[i] = MIX(q[i]) + p[i + 1];
	return p[0];
}

word overlapping(word *p, const word *q)
{
	for (int i = 0; i < 4; i++)
		p[i] = MIX(q[i]) + p[i + 1];
	return p[0];
}

word atomics(word *p, word n)
{
	__atomic_store_n(&p[0], n * 3, __ATOMIC_RELEASE);
	n += __atomic_fetch_add(&p[1], n, __ATOMIC_SEQ_CST);
	return n + __atomic_load_n(&p[2], __ATOMIC_ACQUIRE) + TERMS(p);
}

double floating(const double *x, double scale)
{
	return (x[0] * 1.5 + x[1] * scale) * (x[2] - 0.25) + (x[3] + x[4]) * (x[5] - scale);
}

struct pair two_results(word *p, word n)
{
	return (struct pair){ TERMS(p), MIX(n) + p[3] * 5 };
}

/* With -fipa-ra, gcc keeps the caller's values in the registers that this leaves alone. */
static KEPT word neighbour(word *p)
{
	return TERM(p, 0) + TERM(p, 2) + TERM(p, 4) + TERM(p, 6);
}

word calls_neighbour(word *p, word n)
{
	word a = p[0] * 3, b = p[1] * 5, c = p[2] * 7, d = p[3] * 9, e = neighbour(p);

	return (((e ^ a) * b + c) ^ d) * n + neighbour(p + 1);
}

static KEPT word recursive(word *p, word n)
{
	return n ? MIX(recursive(p + 1, n - 1)) + TERMS(p) : 1;
}

/* Both ways of taking a function's address must give the same. */
word (*stored_address)(word *, word) = recursive;

word compares_addresses(word *p, word n)
{
	return (stored_address == recursive) + stored_address(p, n % 4) * 2;
}
