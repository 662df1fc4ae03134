/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a type of relocation means, on any target. */
#ifndef ORDO_TARGET_RELOCATION_H
#define ORDO_TARGET_RELOCATION_H

#include "code/bit_field.h"
#include "object/object.h"

/* What a relocation's value is made from, before the addend and its own place come in. */
enum relocation_base {
	BASE_SYMBOL,
	BASE_GOT_ENTRY,		  /* the address of a slot that holds the symbol's */
	BASE_THREAD_OFFSET,	  /* of the symbol, from the thread pointer */
	BASE_MODULE_OFFSET,	  /* of the symbol, in its module's thread-local block */
	BASE_THREAD_OFFSET_ENTRY, /* the address of a slot that holds the thread offset */
	BASE_SYMBOL_INDEX,	  /* the address of the argument for __tls_get_addr */
	BASE_MODULE_INDEX,
	BASE_UNSUPPORTED,
};

/* How far from its field a linker may change code that has a rewritten relocation. */
#define REWRITE_BEFORE 4
#define REWRITE_AFTER 1
#define SEQUENCE_AFTER 8

struct relocation_type {
	const char *name;
	u8 size; /* of the word that it changes */
	bool is_relative, is_unsigned;
	enum relocation_base base;
	const char *suffix; /* that asks an assembler for it; NULL if only .reloc can */
	bool is_rewritten;  /* the linker may replace the instruction, so it must keep its form */
	bool is_sequence;   /* the same, together with the instruction after it */
	bool is_distance;   /* within one section, an assembler would fill it in itself */
	struct bit_field field;
};

/*
 * Fills the field of a relocation whose base has the given value, in bytes that will lie at
 * `address`. Returns false if the result does not fit.
 */
bool relocation_fill(const struct relocation_type *type, const struct relocation *relocation,
		     u64 base, u8 *bytes, u64 address);

#endif
