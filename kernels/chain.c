// SPDX-License-Identifier: GPL-2.0-or-later
/* One chain of multiplications sets the pace, so no order can be faster: any gain here is false. */
#define N 512

unsigned long x[N], y[N];

void prepare(void)
{
	for (int i = 0; i < N; i++)
		x[i] = 2654435761UL * i;
}

unsigned long compute(void)
{
	unsigned long state = 1;

	for (int i = 0; i < N; i++) {
		state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;
		state = (state + x[i]) * 0x94d049bb133111eb;
		y[i] = (x[i] << 3) ^ i;
	}
	return state;
}
