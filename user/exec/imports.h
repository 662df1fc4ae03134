/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What users' code may take from outside the image. Children are forks of this process, so the
 * addresses hold for them too.
 */
#ifndef ORDO_EXEC_IMPORTS_H
#define ORDO_EXEC_IMPORTS_H

#include "base/base.h"

#define HEAP_MAX_BYTES ((u64)1 << 30)
/* Where the image's heap lies, and so the limit for everything else in it. */
#define HEAP_ADDRESS ((u64)0x3f000000)
/* What the timed code itself can still allocate. The rest is for constructors and `prepare`. */
#define HEAP_SPARE_BYTES ((u64)16 << 20)
/* Never mapped. An allocation beyond those limits faults here, which tells the parent why. */
#define HEAP_FULL_ADDRESS (HEAP_ADDRESS + HEAP_MAX_BYTES)

struct library_symbol {
	void *address; /* NULL if no library has it */
	u64 data_size; /* 0 for a function */
	bool uses_heap;
};

/* From libc, libm and the compilers' runtimes; but malloc and its kin use the image's heap. */
struct library_symbol imports_find(const char *name);

/* The heap's first bytes, so that its state is a part of every snapshot. */
struct heap_header {
	u64 used, limit; /* in bytes from the header on */
	u64 last;	 /* the newest block that has not been given back, or 0 */
};

#endif
