/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the IR said of a function, which machine code no longer shows. */
#ifndef ORDO_OBJECT_SIGNATURE_H
#define ORDO_OBJECT_SIGNATURE_H

#include "base/buffer.h"

enum value_type {
	TYPE_UNKNOWN,
	TYPE_VOID,
	TYPE_I8,
	TYPE_I16,
	TYPE_I32,
	TYPE_I64,
	TYPE_I128,
	TYPE_F32,
	TYPE_F64,
	TYPE_F80,
	TYPE_VECTOR,
	TYPE_COUNT,
};

enum parameter_kind {
	PARAMETER_INTEGER = 'i',
	PARAMETER_POINTER = 'p',
	PARAMETER_RESTRICT = 'r',
	PARAMETER_FLOAT = 'f',
	PARAMETER_DOUBLE = 'd',
	PARAMETER_VECTOR = 'v',
	PARAMETER_OTHER = 'm', /* in memory, in several registers, or a variable list */
};

struct signature {
	bool known; /* else only `ordered_memory` and `returns` may say anything */
	enum value_type returns;
	char parameters[32];	/* a parameter_kind each */
	bool ordered_memory;	/* it has an atomic or volatile access */
	bool custom_convention; /* it is not called by the platform's rules */
	bool plain_callees;	/* all that it calls is known to keep the platform's rules */
	bool in_bounds;		/* no pointer that it computes leaves the object that it began in */
	bool is_marked_used;	/* it is static, but no compiler may fit it to its callers */
	bool has_narrow_parameter; /* an integer of under 32 bits */
	bool avoids_vectors;	   /* it must leave the vector registers alone */
	bool knows_reserved; /* the unit's source and flags were seen, so `reserved` is whole */
	char reserved[128];  /* names of registers that the unit keeps for itself, with commas */
};

/*
 * Signatures travel inside the object, in a section that linkers discard. Each line holds, between
 * tabs: a return type, parameter kinds, a letter for each flag, and a name. The name "*" adds its
 * cautions (o, c, g) to every function, and gives its promises (p, b) to those that have no line.
 * Lines of two fields, "reserved" and names of registers, add up to the unit's whole list.
 */
#define SIGNATURE_SECTION ".ordo.signatures"
#define SIGNATURE_OF_ALL "*"

struct object;
struct signature signature_find(const struct object *object, const char *name);
struct signature signature_parse(const char *text, const char *name);
/* Append a line of the section each. Registers are spelled as in the source, less any "%". */
void signature_print(const struct signature *signature, const char *name, struct buffer *lines);
void signature_print_reserved(const char *registers, struct buffer *lines);

const char *value_type_name(enum value_type type);
/* Takes the names above and the usual C ones. Returns TYPE_UNKNOWN for others. */
enum value_type value_type_parse(const char *name);

#endif
