/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The process in which a witness runs, and what it records. */
#ifndef ORDO_EXEC_WITNESS_CHILD_H
#define ORDO_EXEC_WITNESS_CHILD_H

#include "base/words.h"
#include "exec/link.h"
#include "verify/interface.h"

#define WITNESS_CALLS 64
#define WITNESS_WORDS 32768

/* Both versions have an undefined symbol at one address, and so does a record for a variable. */
#define WITNESS_EXTERNALS BIT(30)
#define WITNESS_VARIABLES BIT(62)
#define WITNESS_SPAN BIT(18)
#define WITNESS_VARIABLE_SPAN BIT(32)

struct witness_names {
	struct words externals;
	struct words variables; /* that both versions have */
};

struct witness_call {
	u64 callee;
	struct register_file registers;
	u64 stack[MOST_SLOTS + 1];
	u64 memory; /* a hash of what has changed by then */
};

struct witness_word {
	u64 address, before, after;
};

struct witness_record {
	enum {
		ENDING_NONE, /* it ran too long, made a system call or outgrew the record */
		ENDING_RETURN,
		ENDING_TRAP, /* a division's, or an instruction that is there to stop it */
		ENDING_BAD_ACCESS,
	} ending;
	char fault[64];
	struct register_file registers;
	size_t call_count, word_count;
	struct witness_call calls[WITNESS_CALLS];
	struct witness_word words[WITNESS_WORDS]; /* that have changed, by address */
};

struct witness_variable {
	u64 address, size;
	bool is_input; /* other units may have changed it */
};

struct witness {
	struct object *object;
	struct linked linked;
	u64 entry, owned_stack;
	VEC(struct witness_variable) variables;
	struct witness_record *record; /* of the last run */
};

/* Fills the record, and ends the process: with status 0 if the record is valid. */
void witness_child_run(const struct witness *witness, const struct example *example, u64 junk);

/* What an example has at an aligned address. */
u64 witness_first_word(const struct example *example, u64 address);
/* Whether it is an address in a version's own code, data or frame. */
bool witness_is_private(u64 value);

#endif
