// SPDX-License-Identifier: GPL-2.0-or-later
#include "emit/cutting.h"

#include "emit/convention.h"
#include "emit/counterpart.h"
#include "object/provenance.h"
#include "target/target.h"

#define COPIED_FLAGS (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR | SHF_MERGE | SHF_STRINGS)

struct copy {
	struct place place; /* in section 0 until it is made */
	u32 symbol;	    /* at that place, if it needs one */
};

struct cutter {
	struct builds builds;
	const char *name;
	struct object *cutting;
	struct copy *copies; /* by part of the donor */
	VEC(u32) copied;
	struct buffer signatures;
};

static u32 add_symbol(struct object *object, struct symbol symbol)
{
	vec_push(&object->symbols, symbol);
	return object->symbols.count - 1;
}

static struct object *empty_cutting(const struct object *donor)
{
	struct object *cutting = xcalloc(1, sizeof(*cutting));

	cutting->name = xstrdup(donor->name);
	cutting->has_eh_frame = true;
	*vec_add(&cutting->sections) = (struct section){ .name = xstrdup(""), .alignment = 1 };
	add_symbol(cutting, (struct symbol){ .name = xstrdup("") });
	return cutting;
}

/* "g.cold" becomes "g.of.f.cold" in a cutting of f. The caller frees it. */
static char *name_of_copy(const struct cutter *cutter, const char *name)
{
	const char *cold = strstr(name, ".cold") ?: "";
	int stem = (int)(strlen(name) - strlen(cold));

	if (strstr(name, ".of.") ||
	    (strlen(cutter->name) == (size_t)stem && starts_with(name, cutter->name)))
		return xstrdup(name);
	return xasprintf("%.*s.of.%s%s", stem, name, cutter->name, cold);
}

/* Entries that the linker merges share a section, and all else gets its own. */
static u32 section_for(struct cutter *cutter, const struct part *part)
{
	const struct reach *donor = &cutter->builds.donor;
	const struct section *from = &donor->object->sections.at[part->section];
	struct section *section;
	u32 index;

	vec_for_each(other, &cutter->copied)
		if ((from->flags & SHF_MERGE) && donor->parts.at[*other].section == part->section)
			return cutter->copies[*other].place.section;
	index = object_add_section(cutter->cutting, from->name, SHT_PROGBITS,
				   from->flags & COPIED_FLAGS);
	section = &cutter->cutting->sections.at[index];
	section->entry_size = from->entry_size;
	section->alignment = part == donor->parts.at ? CACHE_LINE : from->alignment;
	return index;
}

static void name_copy(struct cutter *cutter, const struct part *part, struct copy *copy)
{
	struct symbol symbol = { .section = copy->place.section, .value = copy->place.offset };

	if (part->symbol) {
		symbol.name = name_of_copy(cutter, part == cutter->builds.donor.parts.at
							   ? cutter->name
							   : part->symbol->name);
		symbol.type = part->function ? STT_FUNC : STT_OBJECT;
		symbol.size = part->size;
	} else if (cutter->cutting->sections.at[symbol.section].flags & SHF_MERGE) {
		symbol.name = xasprintf(".LC%zu", cutter->copied.count);
	} else {
		return;
	}
	if (part == cutter->builds.donor.parts.at)
		symbol.binding = STB_GLOBAL;
	copy->symbol = add_symbol(cutter->cutting, symbol);
	if (part->function && part->function->signature.known)
		signature_print(&part->function->signature, symbol.name, &cutter->signatures);
}

/* It keeps its offset from the section's alignment. Its references are filled in later. */
static const struct copy *copy_part(struct cutter *cutter, u32 index)
{
	const struct part *part = &cutter->builds.donor.parts.at[index];
	const struct section *from = &cutter->builds.donor.object->sections.at[part->section];
	struct copy *copy = &cutter->copies[index];
	struct section *section;
	u64 padding;
	u8 *bytes;

	if (copy->place.section)
		return copy;
	copy->place.section = section_for(cutter, part);
	section = &cutter->cutting->sections.at[copy->place.section];
	padding = (part->start - section->size) % section->alignment;
	bytes = buffer_extend(&section->bytes, padding + part->size);
	if (part->function)
		isa.fill_traps(bytes, padding);
	if (from->bytes.size)
		memcpy(bytes + padding, from->bytes.bytes + part->start, part->size);
	copy->place.offset = (s64)(section->size + padding);
	section->size = section->bytes.size;
	name_copy(cutter, part, copy);
	vec_push(&cutter->copied, index);
	return copy;
}

/* The most that code can count on: a vectoriser raises the alignment of the arrays that it sees. */
static u64 alignment_of(const struct object *object, const struct symbol *symbol)
{
	u64 bits = symbol->value | BIT(63 - __builtin_clzll(symbol->size | 1));

	if (symbol_in_section(symbol))
		bits |= object->sections.at[symbol->section].alignment;
	return bits & -bits;
}

static bool import(struct cutter *cutter, const struct part *part, const char *name, u32 *index)
{
	const struct object *host = cutter->builds.host.object;
	const struct symbol *known = reach_symbol(cutter->cutting, name), *theirs = part->symbol;
	const struct symbol *own = reach_symbol(host, name);
	struct symbol symbol = { .binding = STB_GLOBAL };
	bool is_data = part->kind >= PART_CONSTANT || symbol_is_common(theirs);
	u64 alignment = is_data ? alignment_of(cutter->builds.donor.object, theirs) : 1;

	if (theirs->type == STT_TLS) {
		symbol.type = STT_TLS;
		if (is_data && alignment > alignment_of(host, own))
			return refuse(cutter->builds.why_not,
				      "it counts on a greater alignment of '%s'", name);
	} else if (is_data && theirs->size) {
		symbol = (struct symbol){ NULL,	      alignment,  theirs->size,
					  SHN_COMMON, STT_OBJECT, STB_GLOBAL };
	}
	symbol.name = known ? NULL : xstrdup(name);
	*index = known ? known - cutter->cutting->symbols.at : add_symbol(cutter->cutting, symbol);
	return true;
}

/* Gives the relocation the cutting's symbol and addend for what a reference leads to. */
static bool translate(struct cutter *cutter, const struct reference *reference,
		      struct relocation *relocation)
{
	const struct reach *donor = &cutter->builds.donor;
	const struct symbol *used = &donor->object->symbols.at[reference->relocation.symbol];
	const struct relocation_type *type = isa.relocation_type(relocation->type);
	const struct copy *copy;
	const char *name;

	if (!counterpart_find(&cutter->builds, reference, &name))
		return false;
	relocation->addend = reach_offset(donor, reference);
	if (name)
		return import(cutter, &donor->parts.at[reference->part], name, &relocation->symbol);
	copy = copy_part(cutter, reference->part);
	relocation->symbol = cutter->cutting->sections.at[copy->place.section].symbol;
	if (used->binding != STB_LOCAL || type->base != BASE_SYMBOL ||
	    (cutter->cutting->sections.at[copy->place.section].flags & SHF_MERGE))
		relocation->symbol = copy->symbol ?: relocation->symbol;
	if (relocation->symbol != copy->symbol)
		relocation->addend += copy->place.offset;
	return true;
}

static bool copy_reference(struct cutter *cutter, u32 index, const struct reference *reference)
{
	const struct reach *donor = &cutter->builds.donor;
	const struct part *part = &donor->parts.at[index];
	struct relocation relocation = reference->relocation;
	const struct relocation_type *type = isa.relocation_type(relocation.type);
	struct place place = cutter->copies[index].place;
	struct section *section;

	if (!section_relocation_at(&donor->object->sections.at[part->section], relocation.offset)) {
		if (reference->part == index)
			return true;
		if (type->size < sizeof(u32))
			return refuse(cutter->builds.why_not,
				      "it has a short jump to a neighbour; compile with "
				      "-ffunction-sections");
	}
	if (!translate(cutter, reference, &relocation))
		return false;
	section = &cutter->cutting->sections.at[place.section];
	relocation.offset += place.offset - part->start;
	if (relocation.offset + type->size > section->size)
		return refuse(cutter->builds.why_not,
			      "a relocation lies across the end of its data");
	bit_field_store(type->field, section->bytes.bytes + relocation.offset, type->size, 0);
	vec_push(&section->relocations, relocation);
	section_sort_relocations(section);
	return true;
}

static bool copy_frame(struct cutter *cutter, u32 index)
{
	const struct part *part = &cutter->builds.donor.parts.at[index];
	const struct frame *from = part->function->frame;
	struct frame frame = *from;
	struct frame_pointer *pointers[] = { &frame.personality, &frame.exception_table };

	if (from->start != part->start || from->size > part->size)
		return refuse(cutter->builds.why_not, "'%s' shares its unwind information",
			      part->symbol->name);
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		struct relocation relocation = { 0 };

		if (pointers[i]->symbol && !translate(cutter, &part->handlers[i], &relocation))
			return false;
		pointers[i]->symbol = relocation.symbol;
		pointers[i]->addend = relocation.addend;
	}
	frame.section = cutter->copies[index].place.section;
	frame.start = cutter->copies[index].place.offset;
	frame_copy(vec_add(&cutter->cutting->frames), &frame);
	return true;
}

static bool can_be_copied(const struct cutter *cutter, const struct function *function)
{
	const struct insn *last = block_last(vec_last(&function->blocks));
	const struct function *own = cutter->builds.host.parts.at[0].function;
	struct buffer *why_not = cutter->builds.why_not;

	if (function->frozen)
		return refuse(why_not, "'%s' cannot be moved: %s", function->name,
			      function->frozen);
	if (last->flow == FLOW_BRANCH || (last->flow == FLOW_NEXT && !last->is_padding))
		return refuse(why_not, "'%s' runs on into the code after it", function->name);
	if (own->frame && !function->frame)
		return refuse(why_not, "'%s' has no unwind information", function->name);
	return true;
}

static bool complete_part(struct cutter *cutter, u32 index)
{
	const struct part *part = &cutter->builds.donor.parts.at[index];

	if (part->function && (!can_be_copied(cutter, part->function) ||
			       (part->function->frame && !copy_frame(cutter, index))))
		return false;
	vec_for_each(reference, &part->references)
		if (!copy_reference(cutter, index, reference))
			return false;
	return true;
}

static bool cut(struct cutter *cutter)
{
	struct section *section;
	u32 index;

	cutter->copies = xcalloc(cutter->builds.donor.parts.count, sizeof(*cutter->copies));
	copy_part(cutter, 0);
	for (size_t i = 0; i < cutter->copied.count; i++)
		if (!complete_part(cutter, cutter->copied.at[i]))
			return false;
	index = object_add_section(cutter->cutting, SIGNATURE_SECTION, SHT_PROGBITS, SHF_EXCLUDE);
	section = &cutter->cutting->sections.at[index];
	SWAP(section->bytes, cutter->signatures);
	section->size = section->bytes.size;
	return true;
}

static bool are_compatible(const struct builds *builds)
{
	const char *problem = builds->host.problem ?: builds->donor.problem;

	if (problem)
		return refuse(builds->why_not, "it %s", problem);
	if (builds->is_descendant)
		return true;
	if (provenance_protections(builds->host.object) &
	    ~provenance_protections(builds->donor.object))
		return refuse(builds->why_not,
			      "it lacks the unit's protection of control flow (-fcf-protection)");
	return convention_is_shared(&builds->host, &builds->donor, builds->why_not) &&
	       counterpart_covers_host(builds);
}

struct object *cutting_take(const struct object *host, const struct object *donor, const char *name,
			    enum kinship kinship, struct buffer *why_not)
{
	const struct symbol *ours = reach_function(host, name);
	const struct symbol *theirs = reach_function(donor, name);
	struct cutter cutter = { { .is_descendant = kinship == KIN_DESCENDANT, .why_not = why_not },
				 name };

	if (!ours || !theirs) {
		buffer_printf(why_not, "one of the builds has no function '%s' of its own", name);
		return NULL;
	}
	reach_find(host, ours, &cutter.builds.host);
	reach_find(donor, theirs, &cutter.builds.donor);
	cutter.cutting = empty_cutting(donor);
	if (!are_compatible(&cutter.builds) || !cut(&cutter)) {
		object_free(cutter.cutting);
		cutter.cutting = NULL;
	}
	reach_free(&cutter.builds.host);
	reach_free(&cutter.builds.donor);
	buffer_free(&cutter.signatures);
	vec_free(&cutter.copied);
	free(cutter.copies);
	return cutter.cutting;
}
