/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the assembly printer share. */
#ifndef ORDO_EMIT_LISTING_H
#define ORDO_EMIT_LISTING_H

#include "base/table.h"
#include "base/words.h"
#include "code/insn.h"
#include "object/object.h"

/* For each byte of a section, and one more for its end. */
enum listing_mark {
	LISTING_BREAK = 1, /* a line must start here */
	LISTING_LABEL = 2, /* and it has a label of ours */
	LISTING_CODE = 4,  /* an instruction starts here */
};

struct listing {
	const struct object *object;
	struct buffer *text;
	u8 **marks;	    /* by section; NULL for those that are left out */
	struct words names; /* by symbol, quoted where that is needed */
	/* The instructions whose text LLVM assembles to their very bytes. */
	struct table encodings;
	VEC(bool) round_trips;
};

/* Whether a section is printed as one. */
bool listing_has_section(const struct section *section);
/* Refuses a section or a relocation that assemblers have no words for. */
int listing_check_sections(const struct object *object);
void listing_print_section_header(struct listing *listing, u32 index);

/* Quotes it where that is needed. */
void listing_append_name(struct buffer *text, const char *name);
/* Asks for a label. Only places marked before printing starts have one. */
void listing_mark_label(struct listing *listing, struct place place);
/* Appends "symbol@suffix+addend", with a label in place of a section's symbol. */
void listing_append_expression(const struct listing *listing, u32 symbol, s64 addend,
			       const char *suffix, struct buffer *text);
/* Prints bytes and relocations from `at` on, and returns where the line ended. */
u64 listing_print_data(struct listing *listing, u32 index, u64 at);
void listing_print_string(struct buffer *text, const char *directive, const u8 *bytes, u64 count);
/* Prints a relocation that no operand can express, for the line that starts at `at`. */
void listing_print_relocation(struct listing *listing, const struct relocation *relocation, u64 at);

/* Marks a section's instructions and what they lead to. */
void listing_survey_code(struct listing *listing, u32 index);
/* After all sections have been surveyed. */
void listing_check_round_trips(struct listing *listing);
u64 listing_print_insn(struct listing *listing, u32 index, u64 at);

#endif
