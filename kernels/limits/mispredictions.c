// SPDX-License-Identifier: GPL-2.0-or-later
/* Limited by mispredictions: a branch on more random bits than a predictor can learn. */
#define N 2048

unsigned long bits[N];
volatile unsigned long ones;

void prepare(void)
{
	unsigned long state = 1;

	for (int i = 0; i < N; i++) {
		state += 0x9e3779b97f4a7c15;
		bits[i] = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
		bits[i] = (bits[i] ^ bits[i] >> 27) * 0x94d049bb133111eb;
	}
}

void compute(void)
{
	for (int i = 0; i < N; i++)
		for (unsigned long word = bits[i] | 1UL << 63; word != 1; word >>= 1)
			if (word & 1)
				ones = word;
}
