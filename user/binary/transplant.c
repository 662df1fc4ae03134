// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/transplant.h"

#include "emit/reach.h"
#include "target/target.h"

#define NO_HOME UINT64_MAX

struct planner {
	struct transplant *transplant;
	VEC(u32) pending; /* sections that are moved, and whose references are yet to be followed */
	struct buffer *why_not;
};

static const struct name_binding *binding_of(const struct transplant *transplant, u32 symbol)
{
	return bindings_get(transplant->bindings, transplant->unit->symbols.at[symbol].name);
}

static bool is_part_of(const char *name, const struct words *functions)
{
	vec_for_each(function, functions)
		if (starts_with(name, *function) &&
		    (!name[strlen(*function)] || starts_with(name + strlen(*function), ".cold")))
			return true;
	return false;
}

/* As does a table of distances between labels, once the code has changed. */
static bool has_other_contents(const struct section *section, const struct symbol *symbol,
			       const struct name_binding *binding)
{
	if (!binding || !binding->bytes || symbol->binding != STB_LOCAL ||
	    section_is_code(section) || symbol->value > section->bytes.size ||
	    symbol->size > section->bytes.size - symbol->value)
		return false;
	return symbol->size != binding->size ||
	       memcmp(section->bytes.bytes + symbol->value, binding->bytes, symbol->size) != 0;
}

/*
 * A section is the file's if all its symbols agree on where, and code can count on its alignment.
 * One whose entries the linker merges is in no one place.
 */
static void find_homes(struct transplant *transplant, const struct words *functions)
{
	const struct object *unit = transplant->unit;

	for (u32 i = 0; i < unit->symbols.count; i++) {
		const struct symbol *symbol = &unit->symbols.at[i];
		const struct name_binding *binding = binding_of(transplant, i);
		u64 home = binding && binding->home ? binding->home - symbol->value : NO_HOME;
		const struct section *section;
		u64 *known;

		if (!symbol_in_section(symbol) || !symbol->size)
			continue;
		section = &unit->sections.at[symbol->section];
		known = &transplant->homes[symbol->section];
		/* Copies that came with one graft are not those that came with another. */
		if (is_part_of(symbol->name, functions) || strstr(symbol->name, ".of.") ||
		    (*known && *known != home) || (section->flags & SHF_MERGE) ||
		    has_other_contents(section, symbol, binding) ||
		    (!section_is_code(section) && home % section->alignment))
			home = NO_HOME;
		*known = home;
	}
	for (u32 i = 0; i < unit->sections.count; i++)
		transplant->homes[i] = transplant->homes[i] == NO_HOME ? 0 : transplant->homes[i];
}

static bool is_entry(const struct object *unit, struct place place)
{
	vec_for_each(symbol, &unit->symbols)
		if (symbol->type == STT_FUNC && symbol->section == place.section &&
		    (s64)symbol->value == place.offset)
			return true;
	return false;
}

/* Such a table of the file's would lead back into the old code. */
static bool holds_labels(const struct transplant *transplant, const struct section *section)
{
	const struct object *unit = transplant->unit;

	vec_for_each(relocation, &section->relocations) {
		struct place place = object_place(unit, relocation->symbol, relocation->addend);

		if (!section_is_code(section) && transplant->is_moved[place.section] &&
		    section_is_code(&unit->sections.at[place.section]) && !is_entry(unit, place))
			return true;
	}
	return false;
}

/* What the file has somewhere in that section, so that a copy would have another address. */
static const struct symbol *find_lost(const struct transplant *transplant, u32 section)
{
	const struct object *unit = transplant->unit;

	if (transplant->is_moved[section] || (unit->sections.at[section].flags & SHF_MERGE))
		return NULL;
	vec_for_each(symbol, &unit->symbols) {
		const struct name_binding *binding =
			symbol->section == section
				? bindings_get(transplant->bindings, symbol->name)
				: NULL;

		if (binding && binding->size && !binding->home && !binding->is_absent)
			return symbol;
	}
	return NULL;
}

static void move(struct planner *planner, u32 section)
{
	if (planner->transplant->is_moved[section])
		return;
	planner->transplant->is_moved[section] = true;
	planner->transplant->homes[section] = 0;
	vec_push(&planner->pending, section);
}

static bool follow(struct planner *planner, const struct relocation *relocation, bool takes_address)
{
	const struct transplant *transplant = planner->transplant;
	const struct symbol *symbol = &transplant->unit->symbols.at[relocation->symbol];
	const struct section *section =
		&transplant->unit->sections.at[symbol_in_section(symbol) ? symbol->section : 0];
	enum relocation_base base = isa.relocation_type(relocation->type)->base;
	const struct symbol *lost;
	u64 unused;

	if (!relocation->symbol || symbol->section == SHN_ABS ||
	    transplant_base(transplant, relocation, &unused))
		return true;
	if (base != BASE_SYMBOL && base != BASE_GOT_ENTRY)
		return refuse(planner->why_not, "it reaches '%s' in a way that the linker rewrote",
			      symbol->name);
	if (transplant_address(transplant, relocation->symbol) &&
	    !holds_labels(transplant, section))
		return true;
	if (!symbol_in_section(symbol) || section_is_variable(section))
		lost = symbol;
	else
		lost = takes_address ? find_lost(transplant, symbol->section) : NULL;
	if (lost)
		return refuse(planner->why_not, "it needs '%s', which is not found in the program",
			      *lost->name ? lost->name : section->name);
	move(planner, symbol->section);
	return true;
}

static bool follow_section(struct planner *planner, u32 index)
{
	const struct object *unit = planner->transplant->unit;
	const struct section *section = &unit->sections.at[index];

	vec_for_each(relocation, &section->relocations)
		if (!follow(planner, relocation,
			    !section_is_code(section) ||
				    !isa.is_branch_relocation(section, relocation)))
			return false;
	vec_for_each(frame, &unit->frames) {
		const struct relocation handlers[] = {
			{ 0, isa.branch_relocation.type, frame->personality.symbol },
			{ 0, isa.branch_relocation.type, frame->exception_table.symbol },
		};

		if (frame->section == index &&
		    !(follow(planner, &handlers[0], false) && follow(planner, &handlers[1], false)))
			return false;
	}
	return true;
}

bool transplant_plan(struct transplant *transplant, const struct object *unit,
		     const struct bindings *bindings, const struct words *functions, u64 bias,
		     struct buffer *why_not)
{
	struct planner planner = { transplant, .why_not = why_not };
	bool is_whole = true;

	*transplant = (struct transplant){ unit, bindings, bias,
					   xcalloc(unit->sections.count, sizeof(bool)),
					   xcalloc(unit->sections.count, sizeof(u64)) };
	find_homes(transplant, functions);
	vec_for_each(symbol, &unit->symbols)
		if (symbol_in_section(symbol) && is_part_of(symbol->name, functions))
			move(&planner, symbol->section);
	while (planner.pending.count && is_whole)
		is_whole = follow_section(&planner, planner.pending.at[--planner.pending.count]);
	vec_free(&planner.pending);
	return is_whole;
}

void transplant_free(struct transplant *transplant)
{
	free(transplant->is_moved);
	free(transplant->homes);
	*transplant = (struct transplant){ 0 };
}

u64 transplant_address(const struct transplant *transplant, u32 index)
{
	const struct symbol *symbol = &transplant->unit->symbols.at[index];
	const struct name_binding *binding = binding_of(transplant, index);
	u64 address = binding ? binding->home : 0;

	if (symbol_in_section(symbol) && !transplant->homes[symbol->section])
		return 0;
	if (symbol_in_section(symbol))
		address = transplant->homes[symbol->section] + symbol->value;
	if (binding && (binding->known & BIT(BASE_SYMBOL)))
		address = binding->values[BASE_SYMBOL];
	return address ? address + transplant->bias : 0;
}

bool transplant_base(const struct transplant *transplant, const struct relocation *relocation,
		     u64 *value)
{
	enum relocation_base base = isa.relocation_type(relocation->type)->base;
	const struct name_binding *binding =
		base == BASE_SYMBOL ? NULL : binding_of(transplant, relocation->symbol);

	if (!binding || !(binding->known & BIT(base)))
		return false;
	*value = binding->values[base];
	if (base != BASE_THREAD_OFFSET && base != BASE_MODULE_OFFSET)
		*value += transplant->bias;
	return true;
}
