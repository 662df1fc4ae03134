/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A few primitives in a row: what they compute, what they cost, and their text in files. */
#ifndef ORDO_SYNTH_SEQUENCE_H
#define ORDO_SYNTH_SEQUENCE_H

#include "target/primitive.h"

#define SEQUENCE_INPUTS 4
/* Of steps, and of the instructions that they come to. */
#define SEQUENCE_LENGTH 3
/* The inputs, and then each step's result. */
#define SEQUENCE_VALUES (SEQUENCE_INPUTS + SEQUENCE_LENGTH)

struct sequence_step {
	const struct primitive *primitive;
	u8 a, b; /* values; one and the same if it has one operand */
	u64 constant;
};

struct sequence {
	u8 count;
	u8 result; /* the last step's, or an input if there is none */
	struct sequence_step steps[SEQUENCE_LENGTH];
};

/* Operands have a word for each test; a vector takes several in a row. */
u64 primitive_word(const struct primitive *primitive, bool has_lanes, const u64 *a, const u64 *b,
		   u64 constant, size_t word);

unsigned int sequence_size(const struct sequence *sequence);
/* The cycle in which its result is ready, given those of the inputs. */
unsigned int sequence_delay(const struct sequence *sequence, const u8 *arrivals);

/* On one line. */
void sequence_print(const struct sequence *sequence, struct buffer *text);
/* Up to the end of a line. False unless it is well formed, with nothing but those primitives. */
bool sequence_parse(const char *text, const struct vocabulary *vocabulary, unsigned int input_count,
		    struct sequence *sequence);

#endif
