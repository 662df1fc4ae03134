// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/abi.h"
#include "object/encoding.h"

const u8 *take(struct cursor *cursor, u64 size)
{
	if (cursor->failed || cursor->at > cursor->end || size > cursor->end - cursor->at) {
		cursor->failed = true;
		return NULL;
	}
	cursor->at += size;
	return (const u8 *)buffer_text(&cursor->section->bytes) + cursor->at - size;
}

u64 take_integer(struct cursor *cursor, size_t size)
{
	const u8 *bytes = take(cursor, size);

	return bytes ? load_unsigned(bytes, size) : 0;
}

/* All that these tables count fits 35 bits. */
s64 take_leb(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (int shift = 0; shift < 35; shift += 7) {
		u64 byte = take_integer(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return (s64)(is_signed && (byte & 0x40) ? value - BIT(shift + 7) : value);
	}
	cursor->failed = true;
	return 0;
}

void put(struct buffer *out, size_t size, u64 value)
{
	store_integer(buffer_extend(out, size), size, value);
}

void put_leb(struct buffer *out, s64 value, bool is_signed)
{
	for (bool more = true; more; value >>= 7) {
		more = is_signed ? value < -64 || value > 63 : value > 127;
		put(out, 1, (value & 0x7f) | (more ? 0x80 : 0));
	}
}

u32 relocation_of_word(size_t size, bool is_relative)
{
	if (is_relative)
		return size == 4 ? abi.distance32 : abi.distance64;
	return size == 4 ? abi.address32 : abi.address64;
}

void put_place(struct section *out, size_t size, const struct object *object, struct place place)
{
	*vec_add(&out->relocations) =
		(struct relocation){ out->bytes.size, relocation_of_word(size, false),
				     object->sections.at[place.section].symbol, place.offset };
	put(&out->bytes, size, 0);
}
