/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cone or a sequence as machine code that stands alone: inputs in the first argument registers
 * that it leaves free, and the result where a function's is. Rules are proved and printed as these.
 */
#ifndef ORDO_SYNTH_SNIPPET_H
#define ORDO_SYNTH_SNIPPET_H

#include "base/words.h"
#include "code/term.h"
#include "code/symbolic.h"
#include "synth/cone.h"

/* What both sides of a rule share. */
struct snippet_frame {
	u8 class, input_count;
	u8 words; /* of a register */
	u8 inputs[SEQUENCE_INPUTS], result;
	u8 input_bytes[SEQUENCE_INPUTS]; /* all above those is zero */
};

struct snippet {
	struct snippet_frame frame;
	struct buffer bytes;
	u8 delay; /* the cycle in which the result is ready, by the cone's model */
};

void snippet_of_cone(struct snippet *snippet, const struct graph *graph, const struct cone *cone);
void snippet_of_sequence(struct snippet *snippet, const struct snippet_frame *frame,
			 const struct vocabulary *vocabulary, const struct sequence *sequence);
void snippet_free(struct snippet *snippet);

/* Decodes the instruction at `offset` and steps past it. False at the end. */
bool snippet_next(const struct snippet *snippet, size_t *offset, struct insn *insn);
term snippet_input(const struct snippet_frame *frame, struct terms *terms, unsigned int input,
		   unsigned int word);
/* Gives each word of the result. False if the meaning of an instruction is not known. */
bool snippet_run(const struct snippet *snippet, struct terms *terms, term *result);
void snippet_print(const struct snippet *snippet, struct words *lines);

#endif
