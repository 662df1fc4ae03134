// SPDX-License-Identifier: GPL-2.0-or-later
/* Expressions, and bytes that are not instructions. */
#include <ctype.h>

#include "emit/listing.h"
#include "object/abi.h"
#include "target/target.h"

#define BYTES_PER_LINE 16
#define LETTERS_PER_LINE 64

void listing_append_name(struct buffer *text, const char *name)
{
	bool is_plain = *name && !isdigit((u8)*name);

	for (const char *letter = name; *letter; letter++)
		is_plain &= isalnum((u8)*letter) || *letter == '_' || *letter == '.';
	buffer_printf(text, "%s", is_plain ? "" : "\"");
	for (; *name; name++)
		buffer_printf(text, "%s%c", strchr("\"\\", *name) ? "\\" : "",
			      iscntrl((u8)*name) ? '_' : *name);
	buffer_printf(text, "%s", is_plain ? "" : "\"");
}

static bool can_label(const struct listing *listing, struct place place)
{
	const struct section *section = &listing->object->sections.at[place.section];

	return listing->marks[place.section] && (u64)place.offset <= section->bytes.size;
}

void listing_mark_label(struct listing *listing, struct place place)
{
	const struct section *section = &listing->object->sections.at[place.section];
	size_t next = section_first_relocation(section, place.offset);
	const struct relocation *before = next ? &section->relocations.at[next - 1] : NULL;

	if (can_label(listing, place) &&
	    !(before &&
	      before->offset + isa.relocation_type(before->type)->size > (u64)place.offset))
		listing->marks[place.section][place.offset] |= LISTING_LABEL | LISTING_BREAK;
}

void listing_append_expression(const struct listing *listing, u32 symbol, s64 addend,
			       const char *suffix, struct buffer *text)
{
	struct place place = object_place(listing->object, symbol, addend);

	if (listing->object->symbols.at[symbol].type != STT_SECTION) {
		buffer_printf(text, "%s%s", listing->names.at[symbol], suffix);
	} else {
		if (!can_label(listing, place) ||
		    !(listing->marks[place.section][place.offset] & LISTING_LABEL))
			place.offset = 0;
		buffer_printf(text, ".Lo%u_%" PRIx64 "%s", place.section, place.offset, suffix);
		addend -= place.offset;
	}
	if (addend)
		buffer_printf(text, "%+" PRId64, addend);
}

void listing_print_relocation(struct listing *listing, const struct relocation *relocation, u64 at)
{
	buffer_printf(listing->text, "\t.reloc .+%" PRIu64 ", %s, ", relocation->offset - at,
		      isa.relocation_type(relocation->type)->name);
	listing_append_expression(listing, relocation->symbol, relocation->addend, "",
				  listing->text);
	buffer_printf(listing->text, "\n");
}

/* Prints a relocated word as a directive if one can express it, and returns its size. */
static u64 print_word(struct listing *listing, const struct relocation *relocation)
{
	u32 type = relocation->type;
	u64 size = isa.relocation_type(type)->size;

	if (type != abi.address64 && type != abi.address32 && type != abi.distance32) {
		listing_print_relocation(listing, relocation, relocation->offset);
		return 0;
	}
	buffer_printf(listing->text, size == 8 ? "\t.quad " : "\t.long ");
	listing_append_expression(listing, relocation->symbol, relocation->addend, "",
				  listing->text);
	buffer_printf(listing->text, type == abi.distance32 ? "-.\n" : "\n");
	return size;
}

void listing_print_string(struct buffer *text, const char *directive, const u8 *bytes, u64 count)
{
	buffer_printf(text, "\t%s \"", directive);
	for (u64 i = 0; i < count; i++)
		buffer_printf(text,
			      isprint(bytes[i]) && !strchr("\"\\", bytes[i]) ? "%c" : "\\%03o",
			      bytes[i]);
	buffer_printf(text, "\"\n");
}

/* The bytes from `at` on that one line may hold, up to `most`. */
static u64 free_run(const struct listing *listing, u32 index, u64 at, u64 most, bool all_equal)
{
	const struct section *section = &listing->object->sections.at[index];
	size_t next = section_first_relocation(section, at + 1);
	u64 end = next < section->relocations.count ? section->relocations.at[next].offset
						    : section->size;
	u64 count = 1;

	while (count < MIN(most, end - at) &&
	       !(listing->marks[index][at + count] & LISTING_BREAK) &&
	       (!all_equal || section->bytes.bytes[at + count] == section->bytes.bytes[at]))
		count++;
	return count;
}

u64 listing_print_data(struct listing *listing, u32 index, u64 at)
{
	const struct section *section = &listing->object->sections.at[index];
	const struct relocation *relocation = section_relocation_at(section, at);
	const u8 *bytes = section->bytes.bytes + at;
	u64 count = relocation ? print_word(listing, relocation) : 0;

	if (count)
		return at + count;
	count = free_run(listing, index, at, UINT64_MAX, true);
	if (count >= BYTES_PER_LINE / 2) {
		buffer_printf(listing->text, "\t.skip %" PRIu64 ", %#x\n", count, *bytes);
		return at + count;
	}
	if (section->flags & SHF_STRINGS) {
		count = free_run(listing, index, at, LETTERS_PER_LINE, false);
		count = MIN(count, strnlen((const char *)bytes, count) + 1);
		listing_print_string(listing->text, ".ascii", bytes, count);
		return at + count;
	}
	count = free_run(listing, index, at, BYTES_PER_LINE, false);
	for (u64 i = 0; i < count; i++)
		buffer_printf(listing->text, "%s0x%02x", i ? "," : "\t.byte ", bytes[i]);
	buffer_printf(listing->text, "\n");
	return at + count;
}
