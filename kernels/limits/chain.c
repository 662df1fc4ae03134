// SPDX-License-Identifier: GPL-2.0-or-later
/* Limited by a dependency chain: each step of the hash needs the last one's product. */
#define N 4096

unsigned long seed = 1;

unsigned long compute(void)
{
	unsigned long state = seed;

	for (int i = 0; i < N; i++) {
		state ^= state >> 29;
		state *= 0xbf58476d1ce4e5b9;
	}
	return state;
}
