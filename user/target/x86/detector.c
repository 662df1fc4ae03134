// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stub relies on IRET, which turns a null selector of 1 into 0. FRED's ERETU leaves it alone,
 * and an emulator may. A page fault returns the way an interrupt does, and can be had at will.
 */
#include "target/detector.h"

#include <sys/mman.h>
#include <unistd.h>

/* So that a kernel which returns by IRET only now and then does not pass. */
#define ATTEMPTS 4

const char detector_remedy[] = "boot with fred=off";

static bool sees_page_fault(void)
{
	char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	unsigned int selector = 1;

	if (page == MAP_FAILED)
		return false;
	__asm__ volatile("mov %0, %%es; movb $1, %1; mov %%es, %0; mov %2, %%es"
			 : "+&r"(selector), "=m"(*page)
			 : "r"(0));
	munmap(page, getpagesize());
	return selector == 0;
}

bool detector_is_blind(void)
{
	static bool is_known, is_blind;

	for (int i = 0; i < ATTEMPTS && !is_known; i++)
		is_blind |= !sees_page_fault();
	is_known = true;
	return is_blind;
}
