// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/references.h"

#include <xxhash.h>

#include "base/random.h"
#include "target/target.h"

#define MOST_FUNCTIONS 200

static const struct symbol *function_at(const struct object *object, struct place place)
{
	const struct symbol *found = NULL;

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == place.section && (s64)symbol->value == place.offset &&
		    *symbol->name && symbol->type != STT_SECTION &&
		    (!found || symbol->type == STT_FUNC))
			found = symbol;
	return found;
}

static struct place place_of(const struct function *function, const struct insn *insn,
			     const struct fixup *fixup)
{
	const struct relocation_type *type = isa.relocation_type(fixup->type);

	return object_place(function->object, fixup->target,
			    fixup->addend + (type->is_relative ? insn->length - fixup->offset : 0));
}

const struct symbol *references_callee(const struct function *function, const struct insn *insn)
{
	const struct fixup *fixup = insn->fixups;
	struct place place;

	if (!insn->fixup_count || fixup->to_block ||
	    (!fixup->is_immediate && isa.relocation_type(fixup->type)->base != BASE_GOT_ENTRY))
		return NULL;
	place = place_of(function, insn, fixup);
	return place.section ? function_at(function->object, place)
			     : &function->object->symbols.at[fixup->target];
}

static void add_function(struct references *references, const struct function *first,
			 const struct symbol *symbol)
{
	u32 index = symbol - first->object->symbols.at;
	struct function *lifted;

	vec_for_each(known, &references->functions)
		if ((*known)->symbol == index)
			return;
	if (index == first->symbol)
		return;
	if (references->functions.count == MOST_FUNCTIONS ||
	    isa.lift(first->object, index, TYPE_UNKNOWN, &lifted))
		references->problem = "calls more than can be followed";
	else
		vec_push(&references->functions, lifted);
}

/* Relative entries are those of jump tables, which proofs pair. */
static void check_data(struct references *references, const struct object *object, u32 index,
		       bool *is_seen)
{
	const struct section *section = &object->sections.at[index];

	if (is_seen[index])
		return;
	is_seen[index] = true;
	references->has_variables |= section_is_variable(section);
	vec_for_each(relocation, &section->relocations) {
		struct place place = object_place(object, relocation->symbol, relocation->addend);
		const struct symbol *symbol = place.section ? function_at(object, place) : NULL;

		if (place.section && !section_is_code(&object->sections.at[place.section])) {
			/* Such data is told apart by its symbol's name, not by what it holds. */
			if (object->symbols.at[relocation->symbol].type != STT_SECTION ||
			    object->sections.at[place.section].relocations.count ||
			    section_is_variable(section))
				references->problem = "uses a table of pointers to other data";
			check_data(references, object, place.section, is_seen);
		} else if (symbol && !isa.relocation_type(relocation->type)->is_relative &&
			   (symbol->type == STT_FUNC || symbol->binding != STB_LOCAL)) {
			references->problem = "uses a table of pointers to functions";
		}
	}
}

/* Proofs pair the entries of a function's own jump tables, and of no others. */
static bool is_foreign_table(const struct function *function, struct place place)
{
	const struct object *object = function->object;
	const struct section *section = &object->sections.at[place.section];

	vec_for_each(inbound, &function->inbound)
		if (inbound->section == place.section &&
		    (s64)section->relocations.at[inbound->relocation].offset == place.offset)
			return false;
	vec_for_each(entry, &section->relocations) {
		u32 target = object_place(object, entry->symbol, entry->addend).section;

		if ((s64)entry->offset == place.offset)
			return target && section_is_code(&object->sections.at[target]);
	}
	return false;
}

static bool holds_address(const struct object *object, const struct insn *insn)
{
	bool holds = object_place_of_address(object, insn->address.offset).section;

	for (int i = 0; i < insn->operand_count && insn->flow == FLOW_NEXT; i++)
		holds |= insn->operands[i].kind == OPERAND_IMMEDIATE &&
			 object_place_of_address(object, insn->operands[i].immediate).section;
	return holds;
}

static void follow(struct references *references, const struct function *first,
		   const struct function *function, const struct insn *insn, bool *is_seen)
{
	const struct object *object = function->object;

	references->leaves_linked_code |= object->is_fixed && holds_address(object, insn);
	for (const struct fixup *fixup = insn->fixups; fixup < insn->fixups + insn->fixup_count;
	     fixup++) {
		struct place place =
			fixup->to_block ? (struct place){ 0 } : place_of(function, insn, fixup);
		bool is_code =
			place.section && section_is_code(&object->sections.at[place.section]);
		const struct symbol *symbol = is_code ? function_at(object, place) : NULL;
		bool is_own = place.section == function->section &&
			      (u64)place.offset - function->start < function->size;

		if (!place.section)
			continue;
		references->leaves_linked_code |= object->is_linked && !symbol;
		references->is_recursive |=
			place.section == first->section && place.offset == (s64)first->start;
		if (!is_code) {
			if (object->symbols.at[fixup->target].binding == STB_WEAK &&
			    !section_is_variable(&object->sections.at[place.section]))
				references->problem = "uses a weak constant";
			if (function->has_outward_table || is_foreign_table(function, place))
				references->problem = "uses a table that leads to other code";
			check_data(references, object, place.section, is_seen);
		} else if (insn->flow == FLOW_NEXT && (!symbol || symbol->type != STT_FUNC)) {
			references->problem = "uses data that lies among its code";
		} else if (symbol && !is_own) {
			references->takes_addresses |= insn->flow == FLOW_NEXT;
			add_function(references, first, symbol);
		} else if (!is_own && !object->is_linked) {
			references->problem = "goes into the middle of other code";
		}
	}
}

/* Of a callee in another file, a last call shows that it does not return. */
static bool is_seen_to_return(const struct references *references, const struct function *caller,
			      const struct insn *call)
{
	const struct symbol *symbol = references_callee(caller, call);

	vec_for_each(callee, &references->functions)
		vec_for_each(block, &(*callee)->blocks)
			if (symbol == &caller->object->symbols.at[(*callee)->symbol] &&
			    block_last(block)->flow == FLOW_RETURN)
				return true;
	return false;
}

static bool runs_on(const struct references *references, const struct function *function)
{
	const struct insn *last;

	if (!function->blocks.count)
		return true;
	last = block_last(vec_last(&function->blocks));
	while (last->is_padding && last > vec_last(&function->blocks)->insns.at)
		last--;
	return last->flow == FLOW_BRANCH || last->flow == FLOW_NEXT ||
	       (last->flow == FLOW_CALL && is_seen_to_return(references, function, last));
}

void references_find(const struct function *function, struct references *references)
{
	bool *is_seen = xcalloc(function->object->sections.count, sizeof(bool));

	*references = (struct references){ 0 };
	for (size_t i = 0; i <= references->functions.count; i++) {
		const struct function *next = i ? references->functions.at[i - 1] : function;

		vec_for_each(block, &next->blocks)
			vec_for_each(insn, &block->insns)
				follow(references, function, next, insn, is_seen);
		if (runs_on(references, next))
			references->problem = "runs on into the code after it";
	}
	free(is_seen);
}

void references_free(struct references *references)
{
	vec_for_each(function, &references->functions)
		function_free(*function);
	vec_free(&references->functions);
}

const struct symbol *references_variable(const struct object *object, const char *name)
{
	vec_for_each(symbol, &object->symbols)
		if (*name && equals(symbol->name, name) && symbol->type != STT_SECTION &&
		    symbol_in_section(symbol) &&
		    section_is_variable(&object->sections.at[symbol->section]))
			return symbol;
	return NULL;
}

/* The bytes up to the next symbol, all of which go by this one's name. */
static u64 room_of(const struct object *object, const struct symbol *variable)
{
	u64 end = object->sections.at[variable->section].size;

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == variable->section && symbol->value > variable->value)
			end = MIN(end, symbol->value);
	return end - MIN(end, variable->value);
}

u64 references_extent(const struct object *object, const struct symbol *variable)
{
	return MIN(variable->size ?: UINT64_MAX, room_of(object, variable));
}

/* Zeros do not show in it, so padding makes no difference. */
static u64 hash_of_first_value(const struct object *object, const struct symbol *variable)
{
	const struct section *section = &object->sections.at[variable->section];
	u64 room = room_of(object, variable), hash = 0;

	for (u64 i = 0; i < room && variable->value + i < section->bytes.size; i++)
		if (section->bytes.bytes[variable->value + i])
			hash = hash_with(hash_with(hash, i),
					 section->bytes.bytes[variable->value + i]);
	vec_for_each(pointer, &section->relocations) {
		const char *name = object->symbols.at[pointer->symbol].name;
		u64 offset = pointer->offset - variable->value;

		if (offset < room)
			hash += XXH3_64bits_withSeed(
				name, strlen(name),
				hash_with(hash_with(offset, pointer->type), pointer->addend));
	}
	return hash;
}

const char *references_changed_variable(const struct object *a, const struct object *b)
{
	vec_for_each(symbol, &a->symbols) {
		const struct symbol *other = references_variable(b, symbol->name);

		if (other && references_variable(a, symbol->name) == symbol &&
		    hash_of_first_value(a, symbol) != hash_of_first_value(b, other))
			return symbol->name;
	}
	return NULL;
}
