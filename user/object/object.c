// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/object.h"

#include <ctype.h>

bool section_is_debugging(const struct section *section)
{
	return section->type != SHT_NULL && !(section->flags & SHF_ALLOC) &&
	       starts_with(section->name, ".debug_");
}

bool section_is_ir(const struct section *section)
{
	static const char *const names[] = { ".gnu.lto_", ".gnu.debuglto_", ".llvm.lto", ".llvmbc",
					     ".llvmcmd" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(section->name, names[i]))
			return true;
	return false;
}

bool section_is_commentary(const struct section *section)
{
	return section_is_debugging(section) || section_is_ir(section) ||
	       (!(section->flags & SHF_ALLOC) &&
		(starts_with(section->name, ".ordo.") || starts_with(section->name, ".llvm") ||
		 starts_with(section->name, ".stab")));
}

const struct section *object_find_section(const struct object *object, const char *name)
{
	vec_for_each(section, &object->sections)
		if (section->type != SHT_NULL && equals(section->name, name))
			return section;
	return NULL;
}

void object_add_section_symbol(struct object *object, u32 section)
{
	object->sections.at[section].symbol = object->symbols.count;
	*vec_add(&object->symbols) =
		(struct symbol){ .name = xstrdup(""), .section = section, .type = STT_SECTION };
}

u32 object_add_section(struct object *object, const char *name, u32 type, u64 flags)
{
	u32 index = object->sections.count;

	*vec_add(&object->sections) = (struct section){
		.name = xstrdup(name), .type = type, .flags = flags, .alignment = 1
	};
	object_add_section_symbol(object, index);
	return index;
}

bool symbol_returns_twice(const struct symbol *symbol)
{
	static const char *const names[] = { "setjmp", "sigsetjmp", "vfork", "getcontext" };
	const char *name = symbol->name + strspn(symbol->name, "_");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(name, names[i]) && strchr("@", name[strlen(names[i])]))
			return true;
	return false;
}

/* A function's static `n` is "n.0" to gcc and "function.n" to clang. */
char *symbol_plain_name(const struct symbol *symbol)
{
	const char *name = symbol->name, *dot = strchr(name, '.');

	if (symbol->binding != STB_LOCAL || symbol->type == STT_FUNC)
		return xstrdup(name);
	if (dot && !isdigit((u8)dot[1]))
		name = dot + 1;
	return xasprintf("%.*s", (int)strcspn(name, "."), name);
}

struct place object_place(const struct object *object, u32 symbol, s64 addend)
{
	const struct symbol *target = &object->symbols.at[symbol];

	if (!symbol_in_section(target))
		return (struct place){ 0 };
	return (struct place){ target->section, (s64)(target->value + addend) };
}

struct place object_place_of_address(const struct object *object, u64 address)
{
	vec_for_each(section, &object->sections)
		if ((section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    section->type != SHT_NULL && address - section->address < section->size)
			return (struct place){ section - object->sections.at,
					       (s64)(address - section->address) };
	return (struct place){ 0 };
}

const struct frame *object_frame_at(const struct object *object, struct place place)
{
	vec_for_each(frame, &object->frames)
		if (frame->section == place.section && place.offset - frame->start < frame->size)
			return frame;
	return NULL;
}

size_t section_first_relocation(const struct section *section, u64 offset)
{
	size_t low = 0, high = section->relocations.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (section->relocations.at[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct relocation *section_relocation_at(const struct section *section, u64 offset)
{
	size_t index = section_first_relocation(section, offset);

	if (index == section->relocations.count || section->relocations.at[index].offset != offset)
		return NULL;
	return &section->relocations.at[index];
}

static int by_offset(const void *a, const void *b)
{
	return COMPARE(((const struct relocation *)a)->offset,
		       ((const struct relocation *)b)->offset);
}

void section_sort_relocations(struct section *section)
{
	vec_sort(&section->relocations, by_offset);
}

void section_remove_relocations(struct section *section, u64 offset, u64 size)
{
	size_t kept = 0;

	vec_for_each(relocation, &section->relocations)
		if (relocation->offset - offset >= size)
			section->relocations.at[kept++] = *relocation;
	section->relocations.count = kept;
}

void section_remove(struct section *section)
{
	section->type = SHT_NULL;
	vec_free(&section->relocations);
}

static void shift_addend(const struct object *object, u32 index, s64 *addend, struct place first,
			 s64 growth)
{
	const struct symbol *symbol = &object->symbols.at[index];

	if (symbol->section == first.section && (s64)symbol->value < first.offset &&
	    (s64)symbol->value + *addend >= first.offset)
		*addend += growth;
}

/* Adds `growth` to all that names a place from `first` on. */
static void shift_references(struct object *object, struct place first, s64 growth)
{
	vec_for_each(section, &object->sections)
		vec_for_each(relocation, &section->relocations)
			shift_addend(object, relocation->symbol, &relocation->addend, first,
				     growth);
	vec_for_each(frame, &object->frames)
		shift_addend(object, frame->exception_table.symbol, &frame->exception_table.addend,
			     first, growth);
	vec_for_each(symbol, &object->symbols)
		if (symbol->section == first.section && (s64)symbol->value >= first.offset)
			symbol->value += growth;
}

void object_replace(struct object *object, struct place place, u64 size, struct section *piece)
{
	struct section *section = &object->sections.at[place.section];
	s64 growth = (s64)(piece->bytes.size - size);
	u64 end = place.offset + size;

	section_remove_relocations(section, place.offset, size);
	shift_references(object, (struct place){ place.section, (s64)end + !size }, growth);
	vec_for_each(relocation, &section->relocations)
		relocation->offset += relocation->offset >= end ? growth : 0;
	vec_for_each(relocation, &piece->relocations) {
		relocation->offset += place.offset;
		vec_push(&section->relocations, *relocation);
	}
	section_sort_relocations(section);
	buffer_append(&piece->bytes, buffer_text(&section->bytes) + end, section->bytes.size - end);
	buffer_truncate(&section->bytes, place.offset);
	buffer_append(&section->bytes, buffer_text(&piece->bytes), piece->bytes.size);
	section->size = section->bytes.size;
	buffer_free(&piece->bytes);
	vec_free(&piece->relocations);
}

void frame_copy(struct frame *to, const struct frame *from)
{
	*to = *from;
	vec_copy(&to->rules, &from->rules);
	to->raw = buffer_clone(&from->raw);
}

void frame_free(struct frame *frame)
{
	vec_free(&frame->rules);
	buffer_free(&frame->raw);
}

struct object *object_clone(const struct object *object)
{
	struct object *clone = xcalloc(1, sizeof(*clone));

	clone->name = xstrdup(object->name);
	clone->is_linked = object->is_linked;
	clone->is_fixed = object->is_fixed;
	clone->has_eh_frame = object->has_eh_frame;
	clone->has_debug_frame = object->has_debug_frame;
	clone->os_abi = object->os_abi;
	clone->abi_version = object->abi_version;
	vec_for_each(section, &object->sections) {
		struct section *copy = vec_add(&clone->sections);

		*copy = *section;
		copy->name = xstrdup(section->name);
		copy->bytes = buffer_clone(&section->bytes);
		vec_copy(&copy->relocations, &section->relocations);
	}
	vec_copy(&clone->symbols, &object->symbols);
	vec_for_each(symbol, &clone->symbols)
		symbol->name = xstrdup(symbol->name);
	vec_for_each(frame, &object->frames)
		frame_copy(vec_add(&clone->frames), frame);
	return clone;
}

struct object *object_clone_with_file(const struct object *object)
{
	struct object *copy = object_clone(object);

	copy->file = buffer_clone(&object->file);
	return copy;
}

void object_free(struct object *object)
{
	if (!object)
		return;
	vec_for_each(section, &object->sections) {
		free(section->name);
		buffer_free(&section->bytes);
		vec_free(&section->relocations);
	}
	vec_for_each(symbol, &object->symbols)
		free(symbol->name);
	vec_for_each(frame, &object->frames)
		frame_free(frame);
	vec_free(&object->sections);
	vec_free(&object->symbols);
	vec_free(&object->frames);
	buffer_free(&object->file);
	free(object->name);
	free(object);
}
