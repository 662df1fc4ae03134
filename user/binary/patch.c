// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/patch.h"

#include "binary/transplant.h"
#include "emit/reach.h"
#include "object/eh_frame.h"
#include "object/extension.h"
#include "target/target.h"

#define LENGTH_BYTES 4 /* of an entry among unwind rules */

struct patcher {
	const struct object *linked;
	struct extension extension;
	struct buffer *file, *why_not;

	/* Of the piece in hand. */
	struct object *unit;
	struct transplant transplant;
	VEC(u64) addresses; /* by section; 0 unless it is moved */
};

/* The last section then has those of the code that moves. */
static void add_unwind_rules(struct patcher *patcher)
{
	struct object *unit = patcher->unit;
	size_t kept = 0;

	vec_for_each(frame, &unit->frames)
		if (patcher->transplant.is_moved[frame->section])
			unit->frames.at[kept++] = *frame;
		else
			frame_free(frame);
	unit->frames.count = kept;
	unit->has_eh_frame = true;
	unit->has_debug_frame = false;
	eh_frame_write(unit);
}

static void place_sections(struct patcher *patcher)
{
	struct buffer *bytes = &patcher->extension.bytes;

	patcher->addresses.count = 0;
	vec_for_each(section, &patcher->unit->sections) {
		size_t index = patcher->addresses.count, padding;
		u64 *address = vec_add(&patcher->addresses);

		if (section != vec_last(&patcher->unit->sections) &&
		    !patcher->transplant.is_moved[index])
			continue;
		padding = align_up(bytes->size, section->alignment) - bytes->size;
		isa.fill_traps(buffer_extend(bytes, padding), padding);
		*address = patcher->extension.address + bytes->size;
		buffer_append(bytes, buffer_text(&section->bytes), section->bytes.size);
		buffer_extend(bytes, section->size - section->bytes.size);
	}
	buffer_extend(bytes, LENGTH_BYTES);
}

/* Each frame has a common entry, and then its own. */
static void list_unwinding(struct patcher *patcher)
{
	const u8 *rules = vec_last(&patcher->unit->sections)->bytes.bytes;
	u64 at = 0;

	vec_for_each(frame, &patcher->unit->frames) {
		at += LENGTH_BYTES + load_unsigned(rules + at, LENGTH_BYTES);
		*vec_add(&patcher->extension.unwinding) =
			(struct unwind_entry){ patcher->addresses.at[frame->section] + frame->start,
					       *vec_last(&patcher->addresses) + at };
		at += LENGTH_BYTES + load_unsigned(rules + at, LENGTH_BYTES);
	}
}

/* The binding of the function that starts there, or NULL. */
static const struct name_binding *entry_at(const struct patcher *patcher, struct place place)
{
	vec_for_each(symbol, &patcher->unit->symbols)
		if (symbol->type == STT_FUNC && symbol->section == place.section &&
		    (s64)symbol->value == place.offset && !strstr(symbol->name, ".cold"))
			return bindings_get(patcher->transplant.bindings, symbol->name);
	return NULL;
}

/* A function keeps its address, and what another library may replace is still called by its stub.
 */
static u64 value_in_moved(const struct patcher *patcher, const struct section *from,
			  const struct relocation *relocation)
{
	const struct symbol *symbol = &patcher->unit->symbols.at[relocation->symbol];
	struct place place = isa.relocation_place(patcher->unit, from, relocation);
	bool is_pointer = from != vec_last(&patcher->unit->sections) &&
			  !isa.relocation_type(relocation->type)->is_relative;
	const struct name_binding *entry =
		section_is_code(from) || is_pointer ? entry_at(patcher, place) : NULL;

	if (entry && equals(entry->name, symbol->name) && (entry->known & BIT(BASE_SYMBOL)) &&
	    entry->values[BASE_SYMBOL] != entry->home)
		return entry->values[BASE_SYMBOL];
	if (entry && entry->home && !isa.is_branch_relocation(from, relocation))
		return entry->home - place.offset + symbol->value;
	return patcher->addresses.at[symbol->section] + symbol->value;
}

static u64 value_of(const struct patcher *patcher, const struct section *from,
		    const struct relocation *relocation)
{
	const struct symbol *symbol = &patcher->unit->symbols.at[relocation->symbol];

	if (symbol_in_section(symbol) && patcher->addresses.at[symbol->section])
		return value_in_moved(patcher, from, relocation);
	return symbol->section == SHN_ABS
		       ? symbol->value
		       : transplant_address(&patcher->transplant, relocation->symbol);
}

/* The loader may fill a slot with another file's address, such as an executable's copy. */
static bool needs_its_slot(const struct patcher *patcher, const struct relocation *relocation)
{
	const struct symbol *symbol = &patcher->unit->symbols.at[relocation->symbol];
	const struct name_binding *binding =
		bindings_get(patcher->transplant.bindings, symbol->name);

	return isa.relocation_type(relocation->type)->base == BASE_GOT_ENTRY &&
	       !patcher->linked->is_fixed && symbol->binding != STB_LOCAL &&
	       symbol->visibility == STV_DEFAULT && !(binding && binding->is_direct);
}

static bool relocate(struct patcher *patcher, u32 index, struct relocation relocation)
{
	const struct section *section = &patcher->unit->sections.at[index];
	u64 address = patcher->addresses.at[index], value;
	u8 *bytes = patcher->extension.bytes.bytes + (address - patcher->extension.address);
	const struct relocation_type *type;

	if (!transplant_base(&patcher->transplant, &relocation, &value)) {
		const struct section patched = { .bytes = { bytes, section->size } };
		bool needs_slot = needs_its_slot(patcher, &relocation);

		value = value_of(patcher, section, &relocation);
		isa.relax(&relocation, bytes);
		type = isa.relocation_type(relocation.type);
		if (type->base != BASE_SYMBOL ||
		    (needs_slot && !isa.is_branch_relocation(&patched, &relocation)) ||
		    (type->size && !type->is_relative && !patcher->linked->is_fixed))
			return refuse(patcher->why_not,
				      "it needs an address in %s that only a loader can fill in",
				      section->name);
	}
	return isa.relocate(&relocation, value, bytes, address) ||
	       refuse(patcher->why_not, "it would lie too far from what it uses");
}

static bool relocate_all(struct patcher *patcher)
{
	for (u32 i = 0; i < patcher->unit->sections.count; i++)
		vec_for_each(relocation, &patcher->unit->sections.at[i].relocations)
			if (patcher->addresses.at[i] && !relocate(patcher, i, *relocation))
				return false;
	return true;
}

/* Of the old function: as far as the next one, or the end of its unwind rules. */
static u64 room_at(const struct object *linked, struct place entry)
{
	const struct frame *frame = object_frame_at(linked, entry);
	u64 room = frame ? frame->start + frame->size - entry.offset : 0;

	vec_for_each(symbol, &linked->symbols)
		if (symbol->section == entry.section && (s64)symbol->value == entry.offset)
			room = MAX(room, symbol->size);
	return MIN(room, linked->sections.at[entry.section].bytes.size - entry.offset);
}

static bool redirect(struct patcher *patcher, const char *name)
{
	const struct name_binding *binding = bindings_get(patcher->transplant.bindings, name);
	const struct symbol *symbol = reach_function(patcher->unit, name);
	struct place entry = object_place_of_address(patcher->linked, binding ? binding->home : 0);
	const struct section *section = &patcher->linked->sections.at[entry.section];
	u8 jump[INSN_MAX_LENGTH], *old;
	size_t kept, length;

	if (!binding || !symbol || !section_is_code(section))
		return refuse(patcher->why_not, "it needs '%s', which is not found in the program",
			      name);
	old = patcher->file->bytes + section->file_offset + entry.offset;
	kept = isa.landing_mark_length(old, room_at(patcher->linked, entry));
	length = isa.write_jump(jump, binding->home + kept,
				patcher->addresses.at[symbol->section] + symbol->value);
	if (kept + length > room_at(patcher->linked, entry))
		return refuse(patcher->why_not, "it leaves no room for a jump in '%s'", name);
	memcpy(old + kept, jump, length);
	return true;
}

static bool calls_out(const struct patcher *patcher)
{
	for (u32 i = 0; i < patcher->unit->sections.count; i++) {
		const struct section *section = &patcher->unit->sections.at[i];
		struct insn insn;

		for (u64 at = 0; patcher->transplant.is_moved[i] && section_is_code(section) &&
				 at < section->bytes.size;
		     at += insn.length)
			if (!isa.decode(section->bytes.bytes + at, section->bytes.size - at,
					&insn) ||
			    insn.flow == FLOW_CALL)
				return true;
	}
	return false;
}

static bool link_piece(struct patcher *patcher, const struct patch_piece *piece)
{
	if (!transplant_plan(&patcher->transplant, patcher->unit, piece->bindings,
			     &piece->functions, 0, patcher->why_not))
		return false;
	if (!extension_can_unwind(patcher->linked) && calls_out(patcher))
		return refuse(patcher->why_not,
			      "it makes calls, and exceptions could not pass through "
			      "it; link with -Wl,--eh-frame-hdr");
	add_unwind_rules(patcher);
	place_sections(patcher);
	list_unwinding(patcher);
	vec_for_each(name, &piece->functions)
		if (!redirect(patcher, *name))
			return false;
	return relocate_all(patcher);
}

bool patch_file(const struct object *linked, const struct patch_piece *pieces, size_t count,
		struct buffer *file, struct buffer *why_not)
{
	struct patcher patcher = { linked, { extension_address(linked) }, file, why_not };
	const char *problem;
	bool is_done = true;

	*file = buffer_clone(&linked->file);
	for (size_t i = 0; i < count && is_done; i++) {
		patcher.unit = object_clone(pieces[i].unit);
		is_done = link_piece(&patcher, &pieces[i]);
		transplant_free(&patcher.transplant);
		object_free(patcher.unit);
	}
	if (is_done && (problem = extension_add(linked, &patcher.extension, file)))
		is_done = refuse(why_not, "it cannot be added to %s: %s", linked->name, problem);
	buffer_free(&patcher.extension.bytes);
	vec_free(&patcher.extension.unwinding);
	vec_free(&patcher.addresses);
	return is_done;
}

static bool refers_to(const struct object *unit, const struct section *from, const bool *sections)
{
	vec_for_each(relocation, &from->relocations)
		if (sections[object_place(unit, relocation->symbol, 0).section])
			return true;
	return false;
}

/* Marks, by section, all code that leads to what is marked. */
static void mark_callers(const struct object *unit, bool *is_marked)
{
	for (bool has_grown = true; has_grown;) {
		has_grown = false;
		for (u32 i = 0; i < unit->sections.count; i++)
			if (!is_marked[i] && section_is_code(&unit->sections.at[i]) &&
			    refers_to(unit, &unit->sections.at[i], is_marked))
				is_marked[i] = has_grown = true;
	}
}

bool patch_add_callers(struct patch_piece *piece, struct buffer *why_not)
{
	const struct object *unit = piece->unit;
	bool *is_marked = xcalloc(unit->sections.count, sizeof(bool));
	const char *lost = NULL;

	vec_for_each(name, &piece->functions) {
		const struct symbol *symbol = reach_function(unit, *name);

		if (symbol)
			is_marked[symbol->section] = true;
	}
	mark_callers(unit, is_marked);
	vec_for_each(symbol, &unit->symbols) {
		const struct name_binding *binding = bindings_get(piece->bindings, symbol->name);

		/* Cold parts and a graft's copies move with the code that leads to them. */
		if (symbol->type != STT_FUNC || !symbol_in_section(symbol) ||
		    !is_marked[symbol->section] || strstr(symbol->name, ".cold") ||
		    strstr(symbol->name, ".of.") || words_have(&piece->functions, symbol->name))
			continue;
		if (binding && binding->is_own)
			words_add(&piece->functions, symbol->name);
		else if (!binding || !binding->is_absent)
			lost = symbol->name;
	}
	free(is_marked);
	return !lost ||
	       refuse(why_not,
		      "it needs its caller '%s' replaced too, which is not found in the program",
		      lost);
}
