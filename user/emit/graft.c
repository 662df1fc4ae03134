// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The old function is blanked, with its cold part and its jump tables. The new bytes are spliced
 * into its place, and then the cutting's other sections and all its relocations are added.
 */
#include "emit/graft.h"

#include "emit/convention.h"
#include "emit/cutting.h"
#include "emit/splice.h"
#include "object/annotation.h"
#include "target/target.h"

struct graft {
	const struct object *cutting;
	const struct symbol *scion; /* the function in the cutting */
	struct reach old;
	struct object *object;
	u32 symbol;	      /* the function in the host, and in `object` */
	struct place *starts; /* in `object`, by section of the cutting */
	u32 *symbols;	      /* in `object`, by symbol of the cutting */
	const char *suffix;   /* of the names of all copies, if the host keeps its function */
	struct buffer *why_not;
};

static bool is_cold_part(const struct part *part, const struct function *of)
{
	return part->function && starts_with(part->symbol->name, of->name) &&
	       starts_with(part->symbol->name + strlen(of->name), ".cold");
}

static bool is_own_code(const struct reach *old, struct place place)
{
	vec_for_each(part, &old->parts)
		if ((part == old->parts.at || is_cold_part(part, old->parts.at[0].function)) &&
		    part->section == place.section && place.offset - part->start < part->size)
			return true;
	return false;
}

/* Tracers and patchers list places in sections with such names. */
static bool holds_records(const struct section *section)
{
	return starts_with(section->name, "__") || starts_with(section->name, "xray_") ||
	       !(section->flags & SHF_ALLOC);
}

static bool can_be_replaced(const struct graft *graft)
{
	const struct function *function = graft->old.parts.at[0].function;
	const struct object *host = graft->old.object;

	if (graft->old.problem)
		return refuse(graft->why_not, "it %s", graft->old.problem);
	if (function->pinned)
		return refuse(graft->why_not, "it must keep its place: %s", function->pinned);
	vec_for_each(symbol, &host->symbols)
		if (symbol_names_prefix(symbol) || starts_with(symbol->name, "__ubsan_handle_func"))
			return refuse(graft->why_not, "the unit checks the types of its functions");
	vec_for_each(inbound, &function->inbound) {
		const struct section *section = &host->sections.at[inbound->section];
		struct place from = { inbound->section,
				      (s64)section->relocations.at[inbound->relocation].offset };

		if (holds_records(section) || (!inbound->is_entry && section_is_code(section) &&
					       !is_own_code(&graft->old, from)))
			return refuse(graft->why_not, "%s names a place in it", section->name);
	}
	if (object_find_section(host, PATCH_SITE_SECTION))
		return refuse(graft->why_not, "the unit leaves room for patches at its functions");
	return true;
}

/* Whether a relocation in data is a jump table's entry, or a label's, for the old code. */
static bool is_stale(const struct part *part, const struct section *section, u32 index,
		     bool is_cold)
{
	const struct function *function = part->function;
	const struct object *host = function->object;
	const struct relocation *relocation = &section->relocations.at[index];
	struct place place = object_place(host, relocation->symbol, relocation->addend);
	bool is_alone = function->prefix + function->size == host->sections.at[part->section].size;

	if (place.section != part->section)
		return false;
	if (equals(section->name, LABEL_SECTION))
		return place.offset - part->start < part->size;
	if (section_is_code(section) || section_is_commentary(section))
		return false;
	vec_for_each(inbound, &function->inbound)
		if (&host->sections.at[inbound->section] == section && inbound->relocation == index)
			return is_cold || !inbound->is_entry || inbound->bias;
	/* The entries for impossible cases may lead to the end. */
	return is_alone && (u64)place.offset > part->start &&
	       host->symbols.at[relocation->symbol].type == STT_SECTION;
}

static void remove_frames(struct object *object, struct place start)
{
	size_t kept = 0;

	vec_for_each(frame, &object->frames)
		if (frame->section == start.section && (s64)frame->start == start.offset)
			frame_free(frame);
		else
			object->frames.at[kept++] = *frame;
	object->frames.count = kept;
}

/* A symbol cannot be removed, so it becomes a label that means nothing. */
static void retire(struct symbol *symbol, u64 start)
{
	free(symbol->name);
	*symbol = (struct symbol){ xstrdup(".Lretired"), start, .section = symbol->section };
}

static void blank(struct object *object, const struct part *part, bool is_cold)
{
	const struct object *host = part->function->object;
	struct section *code = &object->sections.at[part->section];

	for (u32 i = 0; i < host->sections.count; i++) {
		const struct section *section = &host->sections.at[i];

		for (u32 j = 0; j < section->relocations.count; j++)
			if (is_stale(part, section, j, is_cold))
				section_remove_relocations(&object->sections.at[i],
							   section->relocations.at[j].offset, 1);
	}
	isa.fill_traps(code->bytes.bytes + part->start, part->size);
	section_remove_relocations(code, part->start, part->size);
	remove_frames(object, (struct place){ part->section, (s64)part->start });
	vec_for_each(symbol, &object->symbols)
		if (symbol->section == part->section && symbol->type != STT_SECTION &&
		    symbol->value - part->start < part->size &&
		    (is_cold || symbol->value != part->start))
			retire(symbol, part->start);
}

/* The old function as it is in the blanked object, where only its entry has ways in. */
static struct function *blanked_function(const struct function *old, const struct object *blanked)
{
	struct function *function = function_clone(old);

	function->object = blanked;
	function->frame = NULL;
	function->inbound.count = 0;
	vec_for_each(inbound, &old->inbound) {
		const struct section *before = &old->object->sections.at[inbound->section];
		const struct section *after = &blanked->sections.at[inbound->section];
		const struct relocation *kept = section_relocation_at(
			after, before->relocations.at[inbound->relocation].offset);

		if (!kept)
			continue;
		vec_push(&function->inbound, *inbound);
		vec_last(&function->inbound)->relocation = kept - after->relocations.at;
	}
	return function;
}

static void replace_code(struct graft *graft)
{
	const struct section *section = &graft->cutting->sections.at[graft->scion->section];
	struct object *blanked = object_clone(graft->old.object);
	const struct part *old = graft->old.parts.at;
	struct function *function;
	struct code code = { 0 };

	blank(blanked, old, false);
	vec_for_each(part, &graft->old.parts)
		if (is_cold_part(part, old->function))
			blank(blanked, part, true);
	function = blanked_function(old->function, blanked);
	buffer_append(&code.bytes, section->bytes.bytes + graft->scion->value, graft->scion->size);
	while (code.blocks.count < function->blocks.count)
		vec_add(&code.blocks);
	graft->object = splice_function(function, &code, graft->scion->value % CACHE_LINE);
	code_free(&code);
	function_free(function);
	object_free(blanked);
}

/* They join the function's group, so that the linker keeps or discards all together. */
static void add_sections(struct graft *graft)
{
	struct object *object = graft->object;
	const struct symbol entry = object->symbols.at[graft->symbol];
	u32 group = object->sections.at[entry.section].group;

	if (!graft->suffix)
		graft->starts[graft->scion->section] =
			(struct place){ entry.section, (s64)(entry.value - graft->scion->value) };
	for (u32 i = 0; i < graft->cutting->sections.count; i++) {
		const struct section *from = &graft->cutting->sections.at[i];
		struct section *section;

		if (from->type != SHT_PROGBITS || !(from->flags & SHF_ALLOC) || !from->size ||
		    graft->starts[i].section)
			continue;
		graft->starts[i].section = object_add_section(
			object, from->name, from->type, from->flags | (group ? SHF_GROUP : 0));
		section = vec_last(&object->sections);
		section->bytes = buffer_clone(&from->bytes);
		section->size = from->size;
		section->alignment = from->alignment;
		section->entry_size = from->entry_size;
		section->group = group;
	}
}

/* The host's data stays where it is, but its section can be aligned further. */
static bool provide(struct graft *graft, const struct symbol *wanted, struct symbol *own)
{
	if (own->section == SHN_UNDEF)
		return true;
	if (own->size != wanted->size)
		return refuse(graft->why_not, "it counts on another size of '%s'", own->name);
	if (symbol_is_common(own)) {
		own->value = MAX(own->value, wanted->value);
	} else if (symbol_in_section(own) && own->value % MAX(wanted->value, 1) == 0) {
		struct section *section = &graft->object->sections.at[own->section];

		section->alignment = MAX(section->alignment, wanted->value);
	} else {
		return refuse(graft->why_not,
			      "it counts on a greater alignment of '%s'; compile with "
			      "-fdata-sections",
			      own->name);
	}
	return true;
}

static bool bind_symbol(struct graft *graft, u32 index)
{
	struct object *object = graft->object;
	struct symbol symbol = graft->cutting->symbols.at[index];
	const struct symbol *own = NULL;

	if (!symbol_in_section(&symbol) || &graft->cutting->symbols.at[index] == graft->scion)
		own = reach_symbol(graft->old.object, symbol.name);
	if (own) {
		graft->symbols[index] = own - graft->old.object->symbols.at;
		return !symbol_is_common(&symbol) ||
		       provide(graft, &symbol, &object->symbols.at[graft->symbols[index]]);
	}
	if (symbol_is_common(&symbol))
		return refuse(graft->why_not, "it needs '%s', which the unit lacks", symbol.name);
	if (symbol_in_section(&symbol)) {
		struct place start = graft->starts[symbol.section];

		graft->symbols[index] = object->sections.at[start.section].symbol;
		if (symbol.type == STT_SECTION || !start.section)
			return true;
		symbol.section = start.section;
		symbol.value += start.offset;
	}
	symbol.name = graft->suffix && symbol_in_section(&symbol)
			      ? xasprintf("%s.%s", symbol.name, graft->suffix)
			      : xstrdup(symbol.name);
	graft->symbols[index] = object->symbols.count;
	vec_push(&object->symbols, symbol);
	return true;
}

static void translate(const struct graft *graft, u32 *index, s64 *addend)
{
	const struct symbol *symbol = &graft->cutting->symbols.at[*index];

	if (symbol->type == STT_SECTION && symbol_in_section(symbol))
		*addend += graft->starts[symbol->section].offset;
	*index = graft->symbols[*index];
}

static void add_relocations(struct graft *graft, u32 index)
{
	struct place start = graft->starts[index];
	struct section *section = &graft->object->sections.at[start.section];

	vec_for_each(from, &graft->cutting->sections.at[index].relocations) {
		struct relocation relocation = *from;

		relocation.offset += start.offset;
		translate(graft, &relocation.symbol, &relocation.addend);
		vec_push(&section->relocations, relocation);
	}
	section_sort_relocations(section);
}

static void add_frame(struct graft *graft, const struct frame *from)
{
	struct frame *frame = vec_add(&graft->object->frames);

	frame_copy(frame, from);
	frame->section = graft->starts[from->section].section;
	frame->start += graft->starts[from->section].offset;
	translate(graft, &frame->personality.symbol, &frame->personality.addend);
	translate(graft, &frame->exception_table.symbol, &frame->exception_table.addend);
}

/* A unit without signatures stays so: with some, its other functions would count as assembly. */
static void add_signatures(struct graft *graft)
{
	const struct section *own = object_find_section(graft->old.object, SIGNATURE_SECTION);
	const struct section *added = object_find_section(graft->cutting, SIGNATURE_SECTION);
	struct signature signature = graft->old.parts.at[0].function->signature;
	struct section *section;

	if (!own)
		return;
	/* Of a function's lines the last counts, with the cautions of all. */
	section = &graft->object->sections.at[own - graft->old.object->sections.at];
	signature.in_bounds = signature.plain_callees = false;
	if (signature.known)
		signature_print(&signature, graft->scion->name, &section->bytes);
	if (added)
		buffer_append(&section->bytes, buffer_text(&added->bytes), added->bytes.size);
	section->size = section->bytes.size;
}

static bool add_cutting(struct graft *graft)
{
	const struct object *cutting = graft->cutting;

	add_sections(graft);
	for (u32 i = 1; i < cutting->symbols.count; i++)
		if (cutting->symbols.at[i].type != STT_FILE && !bind_symbol(graft, i))
			return false;
	for (u32 i = 0; i < cutting->sections.count; i++)
		if (graft->starts[i].section)
			add_relocations(graft, i);
	vec_for_each(frame, &cutting->frames)
		if (graft->old.parts.at[0].function->frame)
			add_frame(graft, frame);
	return true;
}

static bool implant(struct graft *graft)
{
	if (!can_be_replaced(graft))
		return false;
	replace_code(graft);
	add_signatures(graft);
	return add_cutting(graft);
}

/* The cutting's references to its function's name lead to the host's function. */
static bool implant_beside(struct graft *graft)
{
	const struct symbol *scion = graft->scion;

	graft->object = object_clone(graft->old.object);
	if (!add_cutting(graft))
		return false;
	*vec_add(&graft->object->symbols) =
		(struct symbol){ xasprintf("%s.%s", scion->name, graft->suffix), scion->value,
				 scion->size, graft->starts[scion->section].section, STT_FUNC };
	return true;
}

static bool suits_callers(const struct graft *graft)
{
	struct reach new;
	bool suits;

	reach_find(graft->object, &graft->object->symbols.at[graft->symbol], &new);
	suits = new.problem ? refuse(graft->why_not, "it %s", new.problem)
			    : convention_suits_callers(&graft->old, &new, graft->why_not);
	reach_free(&new);
	return suits;
}

static bool implant_for_callers(struct graft *graft)
{
	return implant(graft) && suits_callers(graft);
}

static struct object *perform(bool (*operation)(struct graft *graft), const struct object *host,
			      const struct object *cutting, const char *name, const char *suffix,
			      struct buffer *why_not)
{
	const struct symbol *symbol = reach_function(host, name);
	struct graft graft = { cutting, reach_function(cutting, name), .suffix = suffix,
			       .why_not = why_not };

	if (!symbol || !graft.scion) {
		buffer_printf(why_not, "one of the builds has no function '%s' of its own", name);
		return NULL;
	}
	graft.symbol = symbol - host->symbols.at;
	graft.starts = xcalloc(cutting->sections.count, sizeof(*graft.starts));
	graft.symbols = xcalloc(cutting->symbols.count, sizeof(*graft.symbols));
	reach_find(host, symbol, &graft.old);
	if (!operation(&graft)) {
		object_free(graft.object);
		graft.object = NULL;
	}
	reach_free(&graft.old);
	free(graft.starts);
	free(graft.symbols);
	return graft.object;
}

struct object *graft_cutting(const struct object *host, const struct object *cutting,
			     const char *name, struct buffer *why_not)
{
	return perform(implant_for_callers, host, cutting, name, NULL, why_not);
}

bool graft_is_possible(const struct object *host, const struct object *cutting, const char *name,
		       struct buffer *why_not)
{
	struct object *grafted = graft_cutting(host, cutting, name, why_not);
	bool is_possible = grafted;

	object_free(grafted);
	return is_possible;
}

struct object *graft_beside(const struct object *host, const struct object *cutting,
			    const char *name, const char *suffix, struct buffer *why_not)
{
	return perform(implant_beside, host, cutting, name, suffix, why_not);
}

struct object *graft_forwarder(const struct object *host, const struct object *cutting,
			       const char *name, struct buffer *why_not)
{
	return perform(implant, host, cutting, name, NULL, why_not);
}

struct object *graft_function(const struct object *host, const struct object *donor,
			      const char *name, struct buffer *why_not)
{
	struct object *cutting = cutting_take(host, donor, name, KIN_SAME_SOURCE, why_not);
	struct object *grafted = cutting ? graft_cutting(host, cutting, name, why_not) : NULL;
	struct object *input = NULL;

	if (grafted && annotation_reread(grafted, grafted, &input))
		buffer_printf(why_not, "it cannot be written as an object");
	object_free(grafted);
	object_free(cutting);
	return input;
}
