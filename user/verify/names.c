// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/names.h"

#include <xxhash.h>

#include "target/target.h"

enum {
	KIND_NAME = 100,
	KIND_SECTION,
	KIND_CONTENTS,
};

void names_free(struct names *names)
{
	table_free(&names->bases);
	vec_free(&names->named);
}

static u64 hash_of_text(u64 kind, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), kind);
}

static void remember(struct names *names, term base, struct named named)
{
	u32 number;

	names->bases.key_size = sizeof(base);
	number = table_add(&names->bases, &base);
	if (number == names->named.count)
		vec_add(&names->named);
	names->named.at[number] = named;
}

static const struct named *recall(const struct names *names, term base)
{
	s64 known = names->bases.count ? table_find(&names->bases, &base) : -1;

	return known < 0 ? NULL : &names->named.at[known];
}

/* Writing an object renumbers its sections, but keeps the order of those with one name. */
static u64 hash_of_section(const struct object *object, const struct section *section)
{
	u64 namesakes = 0;

	for (const struct section *earlier = object->sections.at; earlier < section; earlier++)
		namesakes += earlier->type == section->type && equals(earlier->name, section->name);
	return hash_with(hash_of_text(KIND_SECTION, section->name), namesakes);
}

/* Jump tables are paired entry by entry, so where they lead is left out. */
static u64 hash_of_contents(const struct object *object, const struct section *section)
{
	u64 hash = XXH3_64bits_withSeed(section->bytes.bytes, section->bytes.size, KIND_CONTENTS);

	vec_for_each(relocation, &section->relocations) {
		const struct symbol *symbol = &object->symbols.at[relocation->symbol];
		const struct section *target =
			symbol->type == STT_SECTION ? &object->sections.at[symbol->section] : NULL;

		hash = hash_with(hash_with(hash, relocation->offset), relocation->type);
		if (!target)
			hash = hash_with(hash_of_text(hash, symbol->name), relocation->addend);
		else if (!section_is_code(target))
			hash = hash_with(
				XXH3_64bits_withSeed(target->bytes.bytes, target->bytes.size, hash),
				relocation->addend);
	}
	return hash;
}

/* The last one at or before a place, and of several there the first by name. */
static const struct symbol *symbol_before(const struct object *object, struct place place)
{
	const struct symbol *found = NULL;

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == place.section && symbol->type != STT_SECTION &&
		    *symbol->name && (s64)symbol->value <= place.offset &&
		    (!found || symbol->value > found->value ||
		     (symbol->value == found->value && strcmp(symbol->name, found->name) < 0)))
			found = symbol;
	return found;
}

/* Gives a hash, and leaves in the place what lies beyond the thing that it names. */
static u64 name_place(struct names *names, const struct function *function, struct place *place)
{
	const struct object *object = function->object;
	const struct section *section = &object->sections.at[place->section];
	bool ends_section = function->start + function->size == section->size;
	const struct symbol *symbol = NULL;
	u64 hash;

	if (place->section == function->section &&
	    (u64)place->offset - function->start < function->size + ends_section) {
		place->offset -= (s64)function->start;
		return hash_of_text(KIND_NAME, function->name);
	}
	if (!names->is_same_unit && (section_is_code(section) || section_is_variable(section)))
		symbol = symbol_before(object, *place);
	if (symbol) {
		u64 low_bits = MAX(section->alignment, 1) | symbol->value;

		place->offset -= (s64)symbol->value;
		hash = hash_of_text(KIND_NAME, symbol->name);
		remember(names, term_stable(names->terms, hash, 64),
			 (struct named){ .alignment = low_bits & -low_bits });
		return hash;
	}
	if (names->is_same_unit)
		return hash_of_section(object, section);
	hash = hash_with(hash_of_contents(object, section), section->size);
	if (!section->relocations.count && !section_is_variable(section))
		remember(names, term_stable(names->terms, hash, 64),
			 (struct named){ .section = section, section->alignment });
	return hash;
}

static term address_of(struct names *names, const struct function *function, u32 index, s64 addend,
		       u64 kind)
{
	const struct symbol *symbol = &function->object->symbols.at[index];
	struct place place = object_place(function->object, index, addend);
	bool goes_by_name =
		!place.section || (symbol->type != STT_SECTION && index != function->symbol &&
				   (symbol->binding == STB_WEAK || symbol->type == STT_GNU_IFUNC));
	u64 hash = goes_by_name ? hash_of_text(KIND_NAME, symbol->name)
				: name_place(names, function, &place);

	return term_offset(names->terms,
			   term_stable(names->terms, kind ? hash_with(hash, kind) : hash, 64),
			   goes_by_name ? addend : place.offset);
}

static bool adds_own_address(const struct insn *insn, const struct fixup *fixup)
{
	if (insn->flow != FLOW_NEXT || fixup->is_immediate)
		return insn->flow != FLOW_NEXT;
	return insn->is_opaque || !(insn->loads || insn->stores || insn->is_sum) ||
	       (insn->address.base == REG_NONE && insn->address.index == REG_NONE);
}

term names_resolve(struct names *names, const struct function *function, const struct insn *insn,
		   const struct fixup *fixup)
{
	const struct relocation_type *type = isa.relocation_type(fixup->type);
	bool is_distance = type->is_relative && !adds_own_address(insn, fixup);
	s64 addend = fixup->addend +
		     (type->is_relative && !is_distance ? insn->length - fixup->offset : 0);
	u64 kind = type->base == BASE_UNSUPPORTED ? hash_with(type->base, fixup->type) : type->base;
	term value, slot;

	if (type->base == BASE_SYMBOL || type->base == BASE_THREAD_OFFSET ||
	    type->base == BASE_MODULE_OFFSET) {
		value = address_of(names, function, fixup->target, addend, kind);
	} else {
		value = address_of(names, function, fixup->target, 0, 0);
		slot = term_stable(names->terms, hash_with(kind, value), 64);
		if (type->base == BASE_GOT_ENTRY)
			remember(names, slot, (struct named){ value });
		value = term_offset(names->terms, slot, addend);
	}
	if (!is_distance)
		return value;
	return term_add(
		names->terms, 64, value,
		address_of(names, function, function->symbol, insn->origin + fixup->offset, 0), -1);
}

term names_read_constant(struct names *names, term base, u64 offset, unsigned int bytes)
{
	const struct named *named = recall(names, base);

	if (!named || !named->section)
		return named && !offset && bytes == sizeof(u64) ? named->content : 0;
	if (offset >= named->section->bytes.size || named->section->bytes.size - offset < bytes)
		return 0;
	return term_constant(names->terms,
			     load_unsigned(named->section->bytes.bytes + offset, bytes));
}

bool names_is_aligned(struct names *names, term address, unsigned int bytes)
{
	u64 offset;
	const struct named *named = recall(names, term_split(names->terms, address, &offset));

	return named && named->alignment >= bytes && offset % bytes == 0;
}
