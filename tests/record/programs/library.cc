// SPDX-License-Identifier: GPL-2.0-or-later
namespace series {
__attribute__((noinline)) static double sum(double x, int terms, int start)
{
	double total = start;

	for (int i = 0; i < terms; i++)
		total = total * x + 1;
	return total;
}
}

extern "C" double library_series(double x, int terms)
{
	return series::sum(x, terms, 3) + series::sum(x / 2, terms, 3);
}
