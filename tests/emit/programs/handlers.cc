// SPDX-License-Identifier: GPL-2.0-or-later
// Catching, destroying and rethrowing around a loop. With FAULTS, a load throws as well.
#include <csignal>
#include <cstdio>

typedef unsigned long word;
#define APART extern "C" __attribute__((noinline))
#define TERM(i) ((unsigned)p[i] * (2 * (i) + 11) >> 3 ^ (unsigned)p[(i) + 1])
#define TERMS (TERM(0) + TERM(2) + TERM(4) + TERM(6))
#define STEP(i) p[i] = (unsigned)p[(i) + 8] * 9 + (i);
#define STEPS STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5)

static word trail;

struct guard {
	word mark;
	~guard()
	{
		trail = trail * 31 + mark;
	}
};

void (*volatile check)(word) = [](word n) {
	if (n % 7 == 0)
		throw (int)(n >> 8);
	if (n % 11 == 0)
		throw n;
	if (n % 29 == 0)
		throw 'c';
};

APART word kernel(word *p, word n, const word *maybe)
{
	guard outer = { n };
	word a = n * 3, b = n ^ p[0];

	STEPS
	for (word i = 0; i < n % 4 + 2; i++) {
		try {
			guard inner = { a };

			a += TERMS;
			check(a);
			STEPS
#ifdef FAULTS
			b += *maybe;
#endif
			b ^= TERMS;
			check(b);
		} catch (int thrown) {
			b += a * thrown;
			STEPS
		} catch (word thrown) {
			trail += a ^ b;
			if (thrown & 16)
				throw;
		}
		p[8 + i] += a - b;
	}
	return a * b;
}

// Its table comes after the kernel's.
APART word caller(word *p, word n)
{
	try {
		return kernel(p, n, n & 64 ? p : nullptr) + TERMS;
	} catch (word thrown) {
		std::putchar('w');
		return thrown;
	} catch (char) {
		std::putchar('c');
		return TERMS;
	}
}

int main()
{
	struct sigaction action = {};
	word data[16], digest = 1;

	action.sa_handler = [](int) { throw 5; };
	action.sa_flags = SA_NODEFER;
#ifdef FAULTS
	sigaction(SIGSEGV, &action, nullptr);
#endif
	for (int round = 0; round < 300; round++) {
		for (word &value : data)
			value = digest = digest * 6364136223846793005 + (digest >> 33) + 1;
		digest += caller(data, digest);
	}
	std::printf(" %lx %lx\n", digest, trail);
}
