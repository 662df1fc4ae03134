/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MATRIX_UNIT_H
#define MATRIX_UNIT_H

#define WORDS 32

typedef unsigned long word;

struct entry {
	const char *name;
	word (*function)(word *words, word n);
};

/* Ends with one that has no name. */
extern const struct entry entries[];

/* The driver's. */
extern word outside;
extern __thread word outside_thread;
word call_outside(word n);

#endif
