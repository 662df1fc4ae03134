// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table is a header, the call sites, the actions and the types. Only the first two depend on the
 * code, and nothing in the others counts from them.
 */
#include "object/exceptions.h"

#include "object/dwarf.h"
#include "object/encoding.h"

#define WIDEST_ALIGNMENT 64

/* Positions are offsets in the table's section. */
struct header {
	struct place place;
	u8 type_encoding, site_encoding;
	u64 sites, actions;
	u64 types_end; /* the same as `actions` if there are no types */
};

static struct place table_place(const struct object *object, const struct frame *frame)
{
	return object_place(object, frame->exception_table.symbol, frame->exception_table.addend);
}

static bool read_header(const struct object *object, const struct frame *frame,
			struct header *header)
{
	struct place place = table_place(object, frame);
	struct cursor cursor = cursor_at(object, &object->sections.at[place.section], place.offset);
	u64 size;

	*header = (struct header){ place };
	/* Otherwise the landing pads count from some other place than the frame's start. */
	if (take_integer(&cursor, 1) != DW_EH_PE_omit)
		return false;
	header->type_encoding = take_integer(&cursor, 1);
	if (header->type_encoding != DW_EH_PE_omit) {
		size = take_leb(&cursor, false);
		header->types_end = cursor.at + size;
	}
	header->site_encoding = take_integer(&cursor, 1);
	size = take_leb(&cursor, false);
	header->sites = cursor.at;
	take(&cursor, size);
	header->actions = cursor.at;
	header->types_end = header->types_end ?: header->actions;
	return !cursor.failed;
}

static u64 take_offset(struct cursor *cursor, u8 encoding)
{
	if (encoding == DW_EH_PE_uleb128)
		return take_leb(cursor, false);
	cursor->failed |= encoding != DW_EH_PE_udata4;
	return take_integer(cursor, sizeof(u32));
}

bool exceptions_read(const struct object *object, const struct frame *frame,
		     struct call_sites *sites)
{
	struct header header;
	struct cursor cursor;

	if (!read_header(object, frame, &header))
		return false;
	cursor = (struct cursor){ object, &object->sections.at[header.place.section], header.sites,
				  header.actions };
	while (cursor.at < cursor.end && !cursor.failed) {
		struct call_site *site = vec_add(&sites->all);

		site->start = take_offset(&cursor, header.site_encoding);
		site->end = site->start + take_offset(&cursor, header.site_encoding);
		site->landing_pad = take_offset(&cursor, header.site_encoding);
		site->action = take_leb(&cursor, false);
	}
	return !cursor.failed;
}

/* It is the personality routine that gives a table its format. */
static bool has_known_personality(const struct object *object, const struct frame *frame)
{
	static const char *const names[] = { "__gxx_personality_v0", "__gcc_personality_v0",
					     "rust_eh_personality" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (ends_with(object->symbols.at[frame->personality.symbol].name, names[i]))
			return true;
	return false;
}

static bool is_shared(const struct object *object, const struct frame *frame,
		      const struct header *own)
{
	vec_for_each(other, &object->frames) {
		struct header header;

		if (other == frame || !frame_has_exception_table(other) ||
		    table_place(object, other).section != own->place.section)
			continue;
		if (!read_header(object, other, &header) ||
		    ((u64)header.place.offset < own->types_end &&
		     (u64)own->place.offset < header.types_end))
			return true;
	}
	return false;
}

const char *exceptions_obstacle(const struct object *object, const struct frame *frame)
{
	const struct section *section;
	struct header header;

	read_header(object, frame, &header);
	section = &object->sections.at[header.place.section];
	if (!has_known_personality(object, frame))
		return "its exception table is for an unknown personality routine";
	if (!starts_with(section->name, EXCEPTION_SECTION) ||
	    section->alignment > WIDEST_ALIGNMENT || header.types_end < header.actions ||
	    (frame->exception_table.encoding & DW_EH_PE_indirect) ||
	    section_first_relocation(section, header.place.offset) !=
		    section_first_relocation(section, header.actions))
		return "its exception table is not laid out as a compiler's";
	if (is_shared(object, frame, &header))
		return "its exception table may be shared with other code";
	return NULL;
}

static void put_offset(struct buffer *out, u8 encoding, u64 offset)
{
	if (encoding == DW_EH_PE_uleb128)
		put_leb(out, (s64)offset, false);
	else
		put(out, sizeof(u32), offset);
}

/* All that comes before the actions. */
static struct buffer encode(const struct header *header, const struct call_sites *sites)
{
	struct buffer entries = { 0 }, counted = { 0 }, out = { 0 };

	vec_for_each(site, &sites->all) {
		put_offset(&entries, header->site_encoding, site->start);
		put_offset(&entries, header->site_encoding, site->end - site->start);
		put_offset(&entries, header->site_encoding, site->landing_pad);
		put_leb(&entries, (s64)site->action, false);
	}
	put(&counted, 1, header->site_encoding);
	put_leb(&counted, (s64)entries.size, false);
	buffer_append(&counted, buffer_text(&entries), entries.size);

	put(&out, 1, DW_EH_PE_omit);
	put(&out, 1, header->type_encoding);
	if (header->type_encoding != DW_EH_PE_omit)
		put_leb(&out, (s64)(counted.size + header->types_end - header->actions), false);
	buffer_append(&out, counted.bytes, counted.size);
	buffer_free(&entries);
	buffer_free(&counted);
	return out;
}

void exceptions_write(struct object *object, struct frame *frame, const struct call_sites *sites)
{
	const struct section *section;
	struct section piece = { 0 };
	struct header header;
	struct buffer encoded;
	u64 old_size, filler;

	read_header(object, frame, &header);
	section = &object->sections.at[header.place.section];
	encoded = encode(&header, sites);
	old_size = header.actions - header.place.offset;
	/* A header needs no alignment, so the filler that keeps that of the rest goes before it. */
	filler = (old_size - encoded.size) % MAX(section->alignment, 1);
	for (u64 i = 0; i < filler; i++)
		put(&piece.bytes, 1, 0);
	buffer_append(&piece.bytes, encoded.bytes, encoded.size);
	buffer_free(&encoded);
	object_replace(object, header.place, old_size, &piece);
	frame->exception_table.symbol = section->symbol;
	frame->exception_table.addend = header.place.offset + (s64)filler;
}
