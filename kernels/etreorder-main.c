// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a kernel into an executable to rewrite: cc etreorder-main.c etreorder-u2.s */
#include <stdio.h>

void prepare(void);
long compute(void);

int main(void)
{
	prepare();
	printf("%ld\n", compute());
	return 0;
}
