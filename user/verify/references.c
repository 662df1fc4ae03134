// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/references.h"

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
		if (!is_code) {
			if (object->symbols.at[fixup->target].binding == STB_WEAK &&
			    !section_is_variable(&object->sections.at[place.section]))
				references->problem = "uses a weak constant";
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

void references_find(const struct function *function, struct references *references)
{
	bool *is_seen = xcalloc(function->object->sections.count, sizeof(bool));

	*references = (struct references){ 0 };
	for (size_t i = 0; i <= references->functions.count; i++) {
		const struct function *next = i ? references->functions.at[i - 1] : function;
		const struct insn *last =
			next->blocks.count ? block_last(vec_last(&next->blocks)) : NULL;

		if (!last || last->flow == FLOW_BRANCH ||
		    (last->flow == FLOW_NEXT && !last->is_padding && !last->is_opaque))
			references->problem = "runs on into the code after it";
		vec_for_each(block, &next->blocks)
			vec_for_each(insn, &block->insns)
				follow(references, function, next, insn, is_seen);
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

u64 references_extent(const struct object *object, const struct symbol *variable)
{
	u64 end = object->sections.at[variable->section].size;

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == variable->section && symbol->value > variable->value)
			end = MIN(end, symbol->value);
	return MIN(variable->size ?: end, end - MIN(end, variable->value));
}

static u8 first_value(const struct object *object, const struct symbol *variable, u64 offset)
{
	const struct buffer *bytes = &object->sections.at[variable->section].bytes;

	return variable->value + offset < bytes->size ? bytes->bytes[variable->value + offset] : 0;
}

const char *references_changed_variable(const struct object *a, const struct object *b)
{
	vec_for_each(symbol, &a->symbols) {
		const struct symbol *other = references_variable(b, symbol->name);
		u64 size;

		if (!other || references_variable(a, symbol->name) != symbol)
			continue;
		size = MIN(MAX(references_extent(a, symbol), references_extent(b, other)),
			   MAX(a->sections.at[symbol->section].bytes.size,
			       b->sections.at[other->section].bytes.size));
		for (u64 i = 0; i < size; i++)
			if (first_value(a, symbol, i) != first_value(b, other, i))
				return symbol->name;
	}
	return NULL;
}
