/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows which words of the input each byte of a running program was computed from. Every byte of
 * memory and of the registers has a label: none, one word, or the union of two earlier labels.
 */
#ifndef ORDO_EXEC_TAINT_H
#define ORDO_EXEC_TAINT_H

#include "base/table.h"
#include "target/influence.h"

#define TAINT_WORD_BYTES 4

/* A word of the input, in terms that hold for every build of the program. */
struct input_word {
	u64 variable, offset;
};

/* What may show in the time that an instruction takes. */
enum channel {
	CHANNEL_BRANCH,
	CHANNEL_ADDRESS,
	CHANNEL_DIVISION, /* and the other instructions of variable time */
	CHANNEL_COUNT
};

struct taint {
	/* Set by the caller. Says whether the byte at an address starts out secret, and its word.
	 */
	bool (*find_word)(void *context, u64 address, struct input_word *word);
	void *context;

	struct table words, page_numbers;
	VEC(u32) word_labels;
	VEC(u32 *) pages;
	struct {
		u64 number;
		u32 *labels;
	} recent[64];
	VEC(struct taint_node) nodes;
	VEC(struct input_word) revealed;
	bool has_lost_track; /* a secret was stored, and nobody knows where */
};

/* It lasts as long as the process. */
void taint_init(struct taint *taint, bool (*find_word)(void *, u64, struct input_word *),
		void *context);
/* Does to the labels what the instruction does to the data. Fills those that it exposes, or 0. */
void taint_step(struct taint *taint, const struct influence *influence,
		const struct register_file *registers, u32 exposed[CHANNEL_COUNT]);
/* About how many words a label is made of; at most 32. */
int taint_breadth(const struct taint *taint, u32 label);
/* Makes the words of a label public, and lists them in `revealed`. */
void taint_reveal(struct taint *taint, u32 label);

#endif
