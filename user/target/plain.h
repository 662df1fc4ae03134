/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few integer instructions that changes of control flow recognise and add. */
#ifndef ORDO_TARGET_PLAIN_H
#define ORDO_TARGET_PLAIN_H

#include "target/operation.h"

/* Of a comparison of a with b. Each odd one is the opposite of the one before it. */
enum condition {
	IF_OVERFLOW,
	IF_NO_OVERFLOW,
	IF_BELOW,
	IF_NOT_BELOW,
	IF_EQUAL,
	IF_NOT_EQUAL,
	IF_NOT_ABOVE,
	IF_ABOVE,
	IF_NEGATIVE,
	IF_NOT_NEGATIVE,
	IF_EVEN_PARITY,
	IF_ODD_PARITY,
	IF_LESS,
	IF_NOT_LESS,
	IF_NOT_GREATER,
	IF_GREATER,
};

/* Their inputs are a and b, in that order. */
enum plain_kind {
	PLAIN_NONE,
	PLAIN_CONSTANT,
	PLAIN_COPY,
	PLAIN_OFFSET,	  /* a + constant, sparing the flags */
	PLAIN_SCALED_SUM, /* a + b * scale + constant, likewise */
	PLAIN_ADD_CONSTANT,
	PLAIN_SUBTRACT_CONSTANT,
	PLAIN_SUBTRACT,
	PLAIN_OR,
	PLAIN_MULTIPLY,
	PLAIN_COMPARE,
	PLAIN_COMPARE_CONSTANT,
	PLAIN_SELECT, /* b if the condition holds, or else a */
	PLAIN_BRANCH,
};

struct plain {
	enum plain_kind kind;
	u8 bytes;     /* 4 or 8 */
	s64 constant; /* of 32 bits, but for PLAIN_CONSTANT */
	u8 scale;
	enum condition condition;
};

/* With any registers. It is not for PLAIN_OR and PLAIN_MULTIPLY. */
void plain_make(const struct plain *plain, struct insn *insn);
/*
 * Knows PLAIN_OR and those after it. A subtraction of a constant counts as a comparison, and so
 * does a test against zero.
 */
struct plain plain_recognise(const struct operation *operation);
/* Of a conditional branch that write_branch can write. */
enum condition branch_condition(const struct insn *branch);
bool plain_can_scale(s64 factor);
/* The caller frees it. */
struct form *form_copy(const struct form *form);

#endif
