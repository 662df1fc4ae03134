// SPDX-License-Identifier: GPL-2.0-or-later
/* Returns 1 if it runs with interrupts on. */
long compute(void)
{
	return (long)(__builtin_ia32_readeflags_u64() >> 9 & 1);
}
