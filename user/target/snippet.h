/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bare instructions that are timed by repeating them, and the frame that they run in. */
#ifndef ORDO_TARGET_SNIPPET_H
#define ORDO_TARGET_SNIPPET_H

#include "base/buffer.h"

#define SNIPPET_ENTRY "ordo.snippets"
/* The function that tells the entry which loop to run, and for how many rounds. */
#define SNIPPET_CHOICE "ordo.choice"
/* Each register points at this much scratch memory on either side. */
#define SNIPPET_REACH ((u64)1 << 20)

/* Machine code that names no symbol. */
struct snippet {
	struct buffer setup; /* runs once, before the copies */
	struct buffer body;
	u32 units; /* that one copy of the body counts as */
};

struct snippet_loop {
	const struct snippet *snippet;
	u32 copies; /* in each round */
};

/* Appends the assembly of both functions. The choice is the first loop, for one round. */
void snippet_print_frame(const struct snippet_loop *loops, size_t count, struct buffer *text);
/* Overwrites the code of SNIPPET_CHOICE. */
void snippet_choose(u8 *code, u32 loop, u32 rounds);
/*
 * Two chains to tell cycles by. `unit` takes one. `steady` takes some whole number, and hardly more
 * beside another thread.
 */
void snippet_make_rulers(struct snippet *unit, struct snippet *steady);

static inline void snippet_free(struct snippet *snippet)
{
	buffer_free(&snippet->setup);
	buffer_free(&snippet->body);
}

#endif
