/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing Thrift's compact protocol, as far as Parquet's metadata needs it. */
#ifndef ORDO_RUN_THRIFT_H
#define ORDO_RUN_THRIFT_H

#include "base/buffer.h"

#define THRIFT_MAX_DEPTH 8

enum thrift_type {
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_TEXT = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

/* All zeros is an empty message. */
struct thrift {
	struct buffer bytes;
	u8 last_fields[THRIFT_MAX_DEPTH];
	size_t depth;
};

/* In place of a field's number: an element of a list, or the message itself. */
#define THRIFT_ELEMENT 0

/* Within a structure, the fields' numbers must rise by 1 to 15. */
void thrift_i32(struct thrift *thrift, u8 field, s32 value);
void thrift_i64(struct thrift *thrift, u8 field, s64 value);
void thrift_text(struct thrift *thrift, u8 field, const char *text);
/* The elements follow. */
void thrift_list(struct thrift *thrift, u8 field, enum thrift_type type, size_t count);
void thrift_begin(struct thrift *thrift, u8 field);
void thrift_end(struct thrift *thrift);

#endif
