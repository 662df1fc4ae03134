/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For files that define schemas. This defines point_schema(), for `struct point`:
 *
 *	SCHEMA(point, FIELD(x), FIELD(label, OPTIONAL), STRUCTS(neighbours, link));
 *
 * A member's name is its key, and the compiler supplies its type.
 */
#ifndef ORDO_BASE_SCHEMA_TABLE_H
#define ORDO_BASE_SCHEMA_TABLE_H

#include "base/base.h"

enum schema_kind {
	SCHEMA_BOOL,
	SCHEMA_U32,
	SCHEMA_U64,
	SCHEMA_S64,
	SCHEMA_DOUBLE, /* null in JSON unless it is finite */
	SCHEMA_TEXT,
	SCHEMA_CONST_TEXT,
	SCHEMA_TEXT_MAP,
	SCHEMA_STRUCT,
	SCHEMA_CONST_POINTER, /* to a struct; never decoded, and left out if NULL */
};

struct schema_field {
	const char *name;
	size_t offset;
	enum schema_kind kind;
	u32 depth; /* of the VECs around it */
	const struct schema *(*schema)(void);
	const char *key;
	size_t condition; /* 1 more than the offset of a bool, or 0 */
	bool is_optional, is_nullable, is_inline, is_whole;
};

struct schema {
	size_t size, count;
	const struct schema_field *at;
};

/* clang-format off */
#define SCHEMA(tag, ...)                                                                    \
	const struct schema *tag##_schema(void)                                             \
	{                                                                                   \
		typedef struct tag self;                                                    \
		static const struct schema_field fields[] = { __VA_ARGS__ };                \
		static const struct schema schema = { sizeof(self), ARRAY_SIZE(fields), fields }; \
		return &schema;                                                             \
	}                                                                                   \
	struct tag

#define SCHEMA_SCALAR(value)                                                                \
	_Generic(((self *)0)->value, bool: SCHEMA_BOOL, u32: SCHEMA_U32, u64: SCHEMA_U64,   \
		 s64: SCHEMA_S64, double: SCHEMA_DOUBLE, char *: SCHEMA_TEXT,               \
		 const char *: SCHEMA_CONST_TEXT, struct text_map: SCHEMA_TEXT_MAP)
#define SCHEMA_NESTED(value, tag)                                                           \
	_Generic(((self *)0)->value, struct tag: SCHEMA_STRUCT,                             \
		 const struct tag *: SCHEMA_CONST_POINTER)
#define SCHEMA_AT(member, kind, depth, ...)                                                 \
	{ #member, offsetof(self, member), kind, depth, __VA_ARGS__ }

/* A scalar; a VEC of them, or of such VECs; a struct, or a pointer to one; a VEC of either. */
#define FIELD(member, ...) SCHEMA_AT(member, SCHEMA_SCALAR(member), 0, __VA_ARGS__)
#define LIST(member, ...) SCHEMA_AT(member, SCHEMA_SCALAR(member.at[0]), 1, __VA_ARGS__)
#define LIST2(member, ...) SCHEMA_AT(member, SCHEMA_SCALAR(member.at->at[0]), 2, __VA_ARGS__)
#define LIST3(member, ...) SCHEMA_AT(member, SCHEMA_SCALAR(member.at->at->at[0]), 3, __VA_ARGS__)
#define STRUCT(member, tag, ...)                                                            \
	SCHEMA_AT(member, SCHEMA_NESTED(member, tag), 0, tag##_schema, __VA_ARGS__)
#define STRUCTS(member, tag, ...)                                                           \
	SCHEMA_AT(member, SCHEMA_NESTED(member.at[0], tag), 1, tag##_schema, __VA_ARGS__)
/* clang-format on */

/* Left out while it is empty, false, NULL, NaN or an integer 0. Absent text decodes as NULL. */
#define OPTIONAL .is_optional = true
/* Text or a pointer that is always there, but may be null. */
#define NULLABLE .is_nullable = true
/* There only if that member is true. Decoding sets it if the key is there. */
#define WHEN(flag) .condition = (offsetof(self, flag) + 1)
/* A struct whose keys join those of the one around it, and replace earlier ones. */
#define INLINE .is_inline = true
/* A figure that is a count, unless it is null. */
#define WHOLE .is_whole = true
#define KEY(text) .key = (text)

#endif
