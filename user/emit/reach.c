// SPDX-License-Identifier: GPL-2.0-or-later
#include "emit/reach.h"

#include "object/exceptions.h"
#include "target/target.h"

#define MOST_PARTS 2000

const struct symbol *reach_symbol(const struct object *object, const char *name)
{
	const struct symbol *found = NULL;

	vec_for_each(symbol, &object->symbols)
		if (symbol->type != STT_SECTION && symbol->type != STT_FILE &&
		    equals(symbol->name, name) && (!found || symbol->binding != STB_LOCAL))
			found = symbol;
	return found;
}

static bool can_be_lifted(const struct object *object, const struct symbol *symbol)
{
	return symbol->type == STT_FUNC && symbol_in_section(symbol) && symbol->size &&
	       symbol->size <= FUNCTION_MAX_BYTES &&
	       section_is_code(&object->sections.at[symbol->section]) &&
	       symbol->value + symbol->size <= object->sections.at[symbol->section].bytes.size;
}

const struct symbol *reach_function(const struct object *object, const char *name)
{
	const struct symbol *symbol = reach_symbol(object, name);

	return symbol && !object->is_linked && can_be_lifted(object, symbol) ? symbol : NULL;
}

/* A label, or a table that a compiler makes of a switch or of an array of pointers. */
static bool is_made_up(const char *name)
{
	return starts_with(name, ".L") || starts_with(name, "CSWTCH.") ||
	       starts_with(name, "reltable.") || ends_with(name, ".rel");
}

/* Whether it stands for something of the source. */
static bool is_named(const struct object *object, const struct symbol *symbol)
{
	if (!symbol_in_section(symbol) || symbol->type == STT_SECTION)
		return false;
	return symbol->binding != STB_LOCAL ||
	       (symbol->size && !(object->sections.at[symbol->section].flags & SHF_MERGE) &&
		!is_made_up(symbol->name));
}

static enum part_kind kind_of(const struct section *section)
{
	if (section_is_code(section))
		return PART_FUNCTION;
	return section_is_variable(section) ? PART_VARIABLE : PART_CONSTANT;
}

static struct part named_part(const struct object *object, const struct symbol *symbol)
{
	return (struct part){ kind_of(&object->sections.at[symbol->section]), symbol,
			      symbol->section, symbol->value, symbol->size };
}

static bool is_same_part(const struct part *a, const struct part *b)
{
	return a->section == b->section &&
	       (a->section ? a->start == b->start && !a->symbol == !b->symbol
			   : a->symbol == b->symbol);
}

static u32 add_part(struct reach *reach, struct part part, enum reference_use use)
{
	u32 index = 0;

	while (index < reach->parts.count && !is_same_part(&reach->parts.at[index], &part))
		index++;
	if (index == reach->parts.count)
		vec_push(&reach->parts, part);
	reach->parts.at[index].uses |= use;
	return index;
}

static bool ends_string(const struct section *section, u64 at)
{
	return !load_unsigned(section->bytes.bytes + at, MIN(section->entry_size, sizeof(u64)));
}

/* The linker takes such a section apart, so no reference counts on more than one entry. */
static struct part merged_entry(const struct section *section, struct place place)
{
	u64 unit = section->entry_size, start = place.offset - place.offset % unit, end = start;

	if (section->flags & SHF_STRINGS) {
		while (start && !ends_string(section, start - unit))
			start -= unit;
		while (end + 2 * unit <= section->bytes.size && !ends_string(section, end))
			end += unit;
	}
	return (struct part){ PART_CONSTANT, NULL, place.section, start, end + unit - start };
}

static bool is_merged(const struct section *section, struct place place)
{
	return (section->flags & SHF_MERGE) && section->entry_size &&
	       section->bytes.size % section->entry_size == 0 &&
	       (u64)place.offset < section->bytes.size;
}

/* The names of a section. */
struct tenants {
	const struct symbol *first, *at_place;
	bool are_several;
};

static struct tenants find_tenants(const struct object *object, struct place place)
{
	struct tenants tenants = { 0 };

	vec_for_each(symbol, &object->symbols) {
		if (symbol->section != place.section || !is_named(object, symbol))
			continue;
		tenants.first = tenants.first ?: symbol;
		tenants.are_several |= symbol->value != tenants.first->value;
		if (place.offset - symbol->value < symbol->size && !tenants.at_place)
			tenants.at_place = symbol;
	}
	return tenants;
}

/*
 * An address may lie before or after the data that it is meant for, as the end of a loop does, and
 * so may the entry of a table of distances. It is clear only in a section that holds nothing else.
 */
static void aim_within_section(struct reach *reach, struct reference *reference, bool is_exact)
{
	const struct object *object = reach->object;
	const struct relocation *relocation = &reference->relocation;
	struct place place =
		object_place(object, relocation->symbol, relocation->addend + reference->bias);
	const struct section *section = &object->sections.at[place.section];
	struct tenants tenants = find_tenants(object, place);
	struct part whole = { kind_of(section), NULL, place.section, 0, section->size };
	const struct symbol *owner = is_exact ? tenants.at_place : NULL;

	if (tenants.first && !tenants.are_several &&
	    (section_is_code(section) || tenants.first->size == section->size))
		owner = tenants.first;
	reference->is_vague = !owner && tenants.first;
	reference->part =
		add_part(reach, owner ? named_part(object, owner) : whole, reference->use);
	if (!reference->is_vague || is_exact)
		return;
	vec_for_each(symbol, &object->symbols)
		if (symbol->section == place.section && is_named(object, symbol) &&
		    !section_is_code(section))
			add_part(reach, named_part(object, symbol), reference->use);
}

static void aim(struct reach *reach, struct reference *reference, bool is_exact)
{
	const struct object *object = reach->object;
	const struct relocation *relocation = &reference->relocation;
	const struct symbol *symbol = &object->symbols.at[relocation->symbol];
	struct place anchor = object_place(object, relocation->symbol,
					   symbol->type == STT_SECTION ? relocation->addend : 0);
	const struct section *section = &object->sections.at[anchor.section];

	if (!anchor.section || symbol->type == STT_GNU_IFUNC)
		reference->part =
			add_part(reach, (struct part){ PART_OUTSIDE, symbol }, reference->use);
	else if (is_named(object, symbol))
		reference->part = add_part(reach, named_part(object, symbol), reference->use);
	else if (is_merged(section, anchor))
		reference->part = add_part(reach, merged_entry(section, anchor), reference->use);
	else
		aim_within_section(reach, reference, is_exact);
}

static enum reference_use use_of(const struct insn *insn, const struct fixup *fixup)
{
	const struct relocation_type *type = isa.relocation_type(fixup->type);
	bool is_direct = type->base == BASE_SYMBOL;

	if (insn->flow != FLOW_NEXT && (fixup->is_immediate || type->base == BASE_GOT_ENTRY))
		return REFERENCE_CALL;
	if (fixup->is_immediate || !is_direct || !type->is_relative || !insn_accesses_memory(insn))
		return REFERENCE_ADDRESS;
	return insn->stores ? REFERENCE_STORE : REFERENCE_LOAD;
}

static void follow_fixup(struct reach *reach, u32 index, const struct insn *insn,
			 const struct fixup *fixup)
{
	const struct object *object = reach->object;
	struct reference reference = {
		{ reach->parts.at[index].start + insn->origin + fixup->offset, fixup->type,
		  fixup->target, fixup->addend },
		isa.relocation_type(fixup->type)->is_relative ? insn->length - fixup->offset : 0,
		use_of(insn, fixup)
	};
	u32 section = object_place(object, fixup->target, 0).section;

	aim(reach, &reference,
	    reference.use != REFERENCE_ADDRESS || section_is_code(&object->sections.at[section]));
	vec_push(&reach->parts.at[index].references, reference);
}

static void follow_handlers(struct reach *reach, u32 index, const struct frame *frame)
{
	const struct frame_pointer pointers[] = { frame->personality, frame->exception_table };

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		struct reference reference = { { .symbol = pointers[i].symbol,
						 .addend = pointers[i].addend },
					       .use = REFERENCE_LOAD };

		if (pointers[i].symbol)
			aim(reach, &reference, false);
		reach->parts.at[index].handlers[i] = reference;
	}
}

static void follow_code(struct reach *reach, u32 index)
{
	const struct object *object = reach->object;
	const struct symbol *symbol = reach->parts.at[index].symbol;
	struct function *function;

	if (!symbol || !can_be_lifted(object, symbol) ||
	    isa.lift(object, symbol - object->symbols.at, TYPE_UNKNOWN, &function)) {
		reach->problem = "leads to code that is not marked as a function with a size";
		return;
	}
	reach->parts.at[index].function = function;
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			if (insn->is_undecoded)
				reach->problem = "leads to an instruction that is not known";
			for (int i = 0; i < insn->fixup_count; i++)
				if (!insn->fixups[i].to_block)
					follow_fixup(reach, index, insn, &insn->fixups[i]);
		}
	}
	if (function->frame)
		follow_handlers(reach, index, function->frame);
}

static void follow_data(struct reach *reach, u32 index)
{
	const struct object *object = reach->object;
	const struct part part = reach->parts.at[index];
	const struct section *section = &object->sections.at[part.section];

	if (part.start + part.size > section->size || section->type == SHT_NULL) {
		reach->problem = "leads to data that lies outside its section";
		return;
	}
	for (size_t i = section_first_relocation(section, part.start);
	     part.kind == PART_CONSTANT &&
	     i < section_first_relocation(section, part.start + part.size);
	     i++) {
		struct reference reference = { section->relocations.at[i],
					       .use = REFERENCE_ADDRESS };
		u32 target = object_place(object, reference.relocation.symbol, 0).section;

		aim(reach, &reference,
		    section_is_code(&object->sections.at[target]) &&
			    !isa.relocation_type(reference.relocation.type)->is_relative);
		vec_push(&reach->parts.at[index].references, reference);
	}
}

/* What only a vague reference leads to is listed, but need not be understood. */
static bool is_followed(const struct reach *reach, const struct part *part)
{
	return part->kind != PART_OUTSIDE &&
	       (part->symbol || (reach->object->sections.at[part->section].flags & SHF_MERGE) ||
		!find_tenants(reach->object, (struct place){ part->section }).first);
}

void reach_find(const struct object *object, const struct symbol *function, struct reach *reach)
{
	*reach = (struct reach){ object };
	add_part(reach, named_part(object, function), 0);
	for (u32 i = 0; i < reach->parts.count && !reach->problem; i++) {
		if (reach->parts.count > MOST_PARTS)
			reach->problem = "leads to over 2,000 functions and pieces of data";
		else if (is_followed(reach, &reach->parts.at[i]))
			(reach->parts.at[i].kind == PART_FUNCTION ? follow_code
								  : follow_data)(reach, i);
	}
}

const struct part *reach_part(const struct reach *reach, const struct symbol *symbol)
{
	vec_for_each(part, &reach->parts)
		if (symbol && part->symbol &&
		    (part->symbol == symbol || (part->section && part->section == symbol->section &&
						part->start == symbol->value)))
			return part;
	return NULL;
}

s64 reach_offset(const struct reach *reach, const struct reference *reference)
{
	const struct relocation *relocation = &reference->relocation;
	const struct part *part = &reach->parts.at[reference->part];

	if (part->kind == PART_OUTSIDE)
		return relocation->addend;
	return object_place(reach->object, relocation->symbol, relocation->addend).offset -
	       (s64)part->start;
}

void part_list_extensions(const struct part *part, struct words *extensions)
{
	if (!part->function)
		return;
	vec_for_each(block, &part->function->blocks) {
		vec_for_each(insn, &block->insns) {
			const char *extension = isa.extension(insn->bytes, insn->length);

			if (extension && !words_have(extensions, extension))
				words_add(extensions, extension);
		}
	}
}

void reach_free(struct reach *reach)
{
	vec_for_each(part, &reach->parts) {
		function_free(part->function);
		vec_free(&part->references);
	}
	vec_free(&reach->parts);
}
