/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a function leads to in its unit: other functions, constants and variables. */
#ifndef ORDO_EMIT_REACH_H
#define ORDO_EMIT_REACH_H

#include "base/words.h"
#include "code/function.h"

enum part_kind {
	PART_OUTSIDE, /* the linker or the loader finds it */
	PART_FUNCTION,
	PART_CONSTANT,
	PART_VARIABLE, /* what its first value points to is not followed */
};

enum reference_use {
	REFERENCE_CALL = 1, /* or a jump */
	REFERENCE_LOAD = 2,
	REFERENCE_STORE = 4,
	REFERENCE_ADDRESS = 8, /* for any purpose */
};

struct reference {
	struct relocation relocation; /* made up if the assembler needed none */
	s64 bias;		      /* what the relocation's value lacks of the place meant */
	enum reference_use use;
	u32 part;
	bool is_vague; /* it may mean any part of that one's section */
};

struct part {
	enum part_kind kind;
	const struct symbol *symbol; /* NULL for data that the compiler made up */
	u32 section;
	u64 start, size;
	struct function *function;
	VEC(struct reference) references;
	/* Of a function with an exception table: its personality routine, and that table. */
	struct reference handlers[2];
	u8 uses; /* of all references to it */
};

struct reach {
	const struct object *object;
	VEC(struct part) parts; /* the function first, and the rest in the order of their uses */
	const char *problem;	/* why the list is not whole, or NULL */
};

/* The symbol that has this name, a global one before a local one; or NULL. */
const struct symbol *reach_symbol(const struct object *object, const char *name);
/* The same if it is a compiled function's, in an object that is not linked. */
const struct symbol *reach_function(const struct object *object, const char *name);

void reach_find(const struct object *object, const struct symbol *function, struct reach *reach);
/* The part that starts where a symbol of the reach's object does, or NULL. */
const struct part *reach_part(const struct reach *reach, const struct symbol *symbol);
/* How far into its part a reference's relocation leads. It can be outside the part. */
s64 reach_offset(const struct reach *reach, const struct reference *reference);
void reach_free(struct reach *reach);

/* Adds those extensions of the instruction set that a part's code uses and the list lacks. */
void part_list_extensions(const struct part *part, struct words *extensions);

/* Appends the reason why something cannot be done, and evaluates to false. */
#define refuse(why_not, ...) (buffer_printf(why_not, __VA_ARGS__), false)

#endif
