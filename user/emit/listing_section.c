// SPDX-License-Identifier: GPL-2.0-or-later
/* Section directives that gcc's assembler and LLVM's read alike. */
#include "emit/listing.h"
#include "object/elf.h"
#include "target/target.h"

static const struct {
	u64 flag;
	char letter;
} flag_letters[] = { { SHF_ALLOC, 'a' },   { SHF_WRITE, 'w' },	      { SHF_EXECINSTR, 'x' },
		     { SHF_MERGE, 'M' },   { SHF_STRINGS, 'S' },      { SHF_TLS, 'T' },
		     { SHF_EXCLUDE, 'e' }, { SECTION_RETAINED, 'R' }, { SHF_LINK_ORDER, 'o' } };

/* Two hints for the linker have no directive in gcc's assembler. Programs work without them. */
bool listing_has_section(const struct section *section)
{
	return elf_keeps_section(section) && section->type != SHT_GROUP &&
	       section->type != SECTION_ADDRESS_SIGNIFICANCE &&
	       section->type != SECTION_CALL_GRAPH_PROFILE && !equals(section->name, ".comment");
}

static u64 flags_without_letters(const struct section *section)
{
	u64 flags = section->flags & ~(u64)SHF_GROUP;

	for (size_t i = 0; i < ARRAY_SIZE(flag_letters); i++)
		flags &= ~flag_letters[i].flag;
	return flags;
}

/* Returns NULL if there is none. */
static const char *inexpressible_part(const struct object *object, const struct section *section)
{
	const struct section *tied_to = &object->sections.at[section->link];
	bool is_ordered = section->flags & SHF_LINK_ORDER;

	if (section->info || (section->link && !is_ordered) ||
	    (is_ordered && (!listing_has_section(tied_to) || tied_to->link ||
			    (section->group && section->group != tied_to->group))))
		return "tie to another section";
	if ((flags_without_letters(section) & ~(u64)(SHF_MASKOS | SHF_MASKPROC)) ||
	    (flags_without_letters(section) && is_ordered))
		return "flags";
	vec_for_each(relocation, &section->relocations)
		if (!isa.relocation_type(relocation->type)->name)
			return "relocations";
	return NULL;
}

int listing_check_sections(const struct object *object)
{
	vec_for_each(section, &object->sections) {
		const char *part = inexpressible_part(object, section);

		if (part && listing_has_section(section))
			return fail(ENOTSUP,
				    "%s: assembly cannot express the %s of section %s; write a .o "
				    "file instead",
				    object->name, part, section->name);
	}
	return 0;
}

static void print_flags(struct buffer *text, const struct section *section)
{
	if (flags_without_letters(section)) {
		buffer_printf(text, ",\"%#" PRIx64 "\"", section->flags);
		return;
	}
	/* The assemblers want a group and a tie in different orders, but both can inherit a group.
	 */
	buffer_printf(text, ",\"%s", !section->group ? "" : section->link ? "?" : "G");
	for (size_t i = 0; i < ARRAY_SIZE(flag_letters); i++)
		if (section->flags & flag_letters[i].flag)
			buffer_printf(text, "%c", flag_letters[i].letter);
	buffer_printf(text, "\"");
}

static void print_type(struct buffer *text, const struct section *section)
{
	static const char *const types[] = {
		[SHT_PROGBITS] = "progbits",	 [SHT_NOTE] = "note",
		[SHT_NOBITS] = "nobits",	 [SHT_INIT_ARRAY] = "init_array",
		[SHT_FINI_ARRAY] = "fini_array", [SHT_PREINIT_ARRAY] = "preinit_array"
	};

	if (section->type < ARRAY_SIZE(types) && types[section->type])
		buffer_printf(text, ",@%s", types[section->type]);
	else
		buffer_printf(text, ",@%#x", section->type);
	if (section->flags & SHF_MERGE)
		buffer_printf(text, ",%" PRIu64, section->entry_size);
}

static void print_group(const struct listing *listing, const struct section *group)
{
	const struct object *object = listing->object;
	const struct symbol *key = &object->symbols.at[group->signature];
	bool is_section = !*key->name && symbol_in_section(key);

	buffer_printf(listing->text, ",");
	listing_append_name(listing->text,
			    is_section ? object->sections.at[key->section].name : key->name);
	if (load_unsigned(group->bytes.bytes, 4) & GRP_COMDAT)
		buffer_printf(listing->text, ",comdat");
}

/* Whether an earlier section has the same name in the same group. */
static bool has_namesake(const struct object *object, const struct section *section)
{
	for (const struct section *other = object->sections.at; other < section; other++)
		if (other->type != SHT_NULL && other->group == section->group &&
		    equals(other->name, section->name))
			return true;
	return false;
}

static void print_directive(struct listing *listing, u32 index)
{
	const struct object *object = listing->object;
	const struct section *section = &object->sections.at[index];

	buffer_printf(listing->text, "\t.section ");
	listing_append_name(listing->text, section->name);
	print_flags(listing->text, section);
	print_type(listing->text, section);
	if (section->link)
		buffer_printf(listing->text, ",.Lo%u_0", section->link);
	else if (section->group)
		print_group(listing, &object->sections.at[section->group]);
	if (has_namesake(object, section))
		buffer_printf(listing->text, ",unique,%u", index);
	buffer_printf(listing->text, "\n");
}

void listing_print_section_header(struct listing *listing, u32 index)
{
	const struct section *section = &listing->object->sections.at[index];

	buffer_printf(listing->text, "\n");
	if (section->link && section->group)
		print_directive(listing, section->link);
	print_directive(listing, index);
	if (section->alignment > 1)
		buffer_printf(listing->text, "\t.balign %" PRIu64 "\n", section->alignment);
}
