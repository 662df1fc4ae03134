/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The self-contained address space that every backend runs, always at the same addresses. */
#ifndef ORDO_EXEC_IMAGE_H
#define ORDO_EXEC_IMAGE_H

#include "base/base.h"

#define IMAGE_PAGE 4096

enum segment_access {
	ACCESS_CODE,	 /* executable; only patches change it */
	ACCESS_CONSTANT, /* read-only; only patches change it */
	ACCESS_DATA,	 /* writable; every job starts from `bytes`, and digests cover it */
	ACCESS_SCRATCH,	 /* writable; neither restored nor digested */
};

/* Address and size are whole pages, and the size may be 0. */
struct segment {
	u64 address, size;
	enum segment_access access;
	u8 *bytes; /* from image_allocate; NULL stands for zeros */
};

/* Whole pages of a segment that are a private mapping of a file, and so cost nothing untouched. */
struct overlay {
	u64 address, size, offset;
	int file;
};

/* A symbol that only the C library defines, and that therefore lies outside the image. */
struct import {
	char *name;
	u64 address;
};

struct image {
	VEC(struct segment) segments;
	VEC(struct overlay) overlays;
	VEC(struct import) imports;
	u64 entry;	    /* the stub, which is called as void (*)(void) */
	u64 stack_top;	    /* the stack pointer before that call */
	u64 thread_pointer; /* its control block lies in the image */
	u64 output;	    /* where the stub leaves its readings, in a scratch segment */
	u32 output_size;
	u64 counters; /* the stub's table of what to read, in a scratch segment */
	u64 thread_data, thread_data_size; /* in a data segment, below the thread pointer */
	bool has_captured_thread; /* the thread pointer is a program's, and so is all around it */
};

/* For a process that has the image at its addresses. */
static inline void *image_pointer(u64 address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The segments' own copy of the byte at an address, or NULL. */
u8 *image_bytes(const struct image *image, u64 address);

/* Zeros for a segment, which take memory only once they are written. */
u8 *image_allocate(u64 size);
void image_add_overlay(struct image *image, struct overlay overlay);
/* Visits each stretch of pages that this process may have written since they were mapped. */
void image_visit_written(const u8 *bytes, u64 size,
			 void (*visit)(u64 offset, u64 size, void *context), void *context);
/* Puts the image at its addresses in this process. Returns a negative errno unreported. */
int image_map(const struct image *image);

void image_free(struct image *image);

#endif
