/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading and appending the integers that the tables in sections are made of. */
#ifndef ORDO_OBJECT_ENCODING_H
#define ORDO_OBJECT_ENCODING_H

#include "object/object.h"

/* A position in a section. Reading beyond `end` gives zeros and sets `failed`. */
struct cursor {
	const struct object *object;
	const struct section *section;
	u64 at, end;
	bool failed;
};

static inline struct cursor cursor_at(const struct object *object, const struct section *section,
				      u64 at)
{
	return (struct cursor){ object, section, at, section->bytes.size };
}

/* Steps over `size` bytes and returns them, or NULL. */
const u8 *take(struct cursor *cursor, u64 size);
u64 take_integer(struct cursor *cursor, size_t size);
s64 take_leb(struct cursor *cursor, bool is_signed);

void put(struct buffer *out, size_t size, u64 value);
void put_leb(struct buffer *out, s64 value, bool is_signed);
/* The type of relocation that fills 4 or 8 bytes with an address, or with the distance to it. */
u32 relocation_of_word(size_t size, bool is_relative);
/* Appends a word that the linker fills with a place's address, or its offset in a debug section. */
void put_place(struct section *out, size_t size, const struct object *object, struct place place);

#endif
