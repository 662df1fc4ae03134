// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/thrift.h"

#define LONG_LIST 15

static void put_byte(struct thrift *thrift, u8 byte)
{
	buffer_append(&thrift->bytes, &byte, 1);
}

static void put_varint(struct thrift *thrift, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		put_byte(thrift, value | 0x80);
	put_byte(thrift, value);
}

static void put_zigzag(struct thrift *thrift, s64 value)
{
	put_varint(thrift, (u64)value << 1 ^ (u64)(value >> 63));
}

static void put_field(struct thrift *thrift, u8 field, enum thrift_type type)
{
	u8 *last = &thrift->last_fields[thrift->depth];

	if (field == THRIFT_ELEMENT)
		return;
	assert(field > *last && field - *last <= 15);
	put_byte(thrift, (field - *last) << 4 | type);
	*last = field;
}

void thrift_i32(struct thrift *thrift, u8 field, s32 value)
{
	put_field(thrift, field, THRIFT_I32);
	put_zigzag(thrift, value);
}

void thrift_i64(struct thrift *thrift, u8 field, s64 value)
{
	put_field(thrift, field, THRIFT_I64);
	put_zigzag(thrift, value);
}

void thrift_text(struct thrift *thrift, u8 field, const char *text)
{
	put_field(thrift, field, THRIFT_TEXT);
	put_varint(thrift, strlen(text));
	buffer_append(&thrift->bytes, text, strlen(text));
}

void thrift_list(struct thrift *thrift, u8 field, enum thrift_type type, size_t count)
{
	put_field(thrift, field, THRIFT_LIST);
	put_byte(thrift, MIN(count, LONG_LIST) << 4 | type);
	if (count >= LONG_LIST)
		put_varint(thrift, count);
}

void thrift_begin(struct thrift *thrift, u8 field)
{
	put_field(thrift, field, THRIFT_STRUCT);
	assert(thrift->depth + 1 < THRIFT_MAX_DEPTH);
	thrift->last_fields[++thrift->depth] = 0;
}

void thrift_end(struct thrift *thrift)
{
	put_byte(thrift, 0);
	thrift->depth--;
}
