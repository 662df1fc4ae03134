// SPDX-License-Identifier: GPL-2.0-or-later
// An exception passes through a function that has no handler, and one that has.
#include <cstdio>
#include <stdexcept>

typedef unsigned long word;
#define APART __attribute__((noinline))
#define TERM(i) ((p[i] * (2 * (i) + 11) >> 3) ^ p[(i) + 1])
#define TERMS (TERM(0) + TERM(2) + TERM(4) + TERM(6) + TERM(8) + TERM(10) + TERM(12) + TERM(14))

struct guard {
	word *count;
	~guard()
	{
		*count += 3;
	}
};

word (*volatile check)(word) = [](word n) {
	if (n % 3 == 0)
		throw std::runtime_error("a multiple of three");
	return n;
};

APART word passes(word *p)
{
	return check(TERMS) + 1;
}

template <int factor> APART word shared(word *p)
{
	return passes(p) * factor + TERMS;
}

APART word catches(word *p, word n)
{
	word a = n * 3, b = n * 5 + p[0], c = n * 7 + p[1], d = n ^ p[2], e = n + p[3];

	try {
		guard counted = { &p[4] };

		a += shared<3>(p) + TERMS;
	} catch (const std::runtime_error &) {
		b += a * c;
	}
	return ((a * b + c) ^ d) * e;
}

int main()
{
	word data[16], digest = 1;

	for (int round = 0; round < 50; round++) {
		for (word &value : data)
			value = digest = digest * 6364136223846793005 + (digest >> 33) + 1;
		digest = catches(data, digest) + data[4];
	}
	std::printf("%lx\n", digest);
}
