// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The function never leaves its section, whose name, group and flags may matter, and no other code
 * ever moves. So the new code goes where the old was if it can, and otherwise at the section's end.
 */
#include "emit/splice.h"

#include "object/debug.h"
#include "object/exceptions.h"
#include "target/target.h"

#define JUMP_ROOM 16 /* enough for what isa.forward_entry writes */

#define SHORT_BRANCH_REACH 128

struct splice {
	const struct function *function;
	const struct code *code;
	struct object *object;
	struct section *section;
	u64 start;     /* of the new code */
	bool is_alone; /* the section holds nothing else */
};

static s64 shift_of(const struct splice *splice)
{
	return (s64)(splice->start - splice->function->start);
}

static u64 block_position(const struct splice *splice, u32 block, bool is_entry)
{
	return splice->start + (is_entry ? 0 : splice->code->blocks.at[block].offset);
}

/* The first offset from `earliest` on that has room for the prefix before it, and this lead. */
static u64 find_start(const struct function *function, u64 earliest, u32 lead)
{
	u64 period = MAX(function->alignment, CACHE_LINE);
	u64 wanted = period > CACHE_LINE ? function->start : lead;

	earliest += function->prefix;
	return earliest + (wanted - earliest) % period;
}

/*
 * Whether the old entry may be reached without a relocation: by a difference of labels in a table,
 * or as the start of a section that the user named, which is known to the linker.
 */
static bool has_hidden_ways_in(const struct splice *splice)
{
	const char *name = splice->section->name;

	return !splice->is_alone ||
	       (!splice->function->start && !equals(name, ".text") &&
		!(strstr(name, "text.") && ends_with(name, splice->function->name)));
}

static u64 choose_start(const struct splice *splice, u32 lead)
{
	const struct function *function = splice->function;
	bool fits =
		function->start % CACHE_LINE == lead && splice->code->bytes.size <= function->size;
	u64 earliest = 0;

	if (function->pinned || (fits && !debug_is_split(splice->object)))
		return function->start;
	/*
	 * Debugging information goes on claiming the old addresses, and a label at the section's
	 * end must not become a name of the function.
	 */
	if (!splice->is_alone || debug_is_present(splice->object))
		earliest = splice->section->size + 1;
	/* Text at the end of hand-written code would read as short branches into the function. */
	if (!splice->is_alone && function->is_hand_written)
		earliest += SHORT_BRANCH_REACH;
	if (has_hidden_ways_in(splice) && find_start(function, earliest, lead) != function->start)
		earliest = MAX(earliest, JUMP_ROOM);
	return find_start(function, earliest, lead);
}

/* Makes a relocation that leads to the entry, or up to `reach` bytes before it, follow it. */
static void follow_entry(const struct splice *splice, const struct section *from,
			 struct relocation *relocation, u64 reach)
{
	const struct function *function = splice->function;
	const struct symbol *symbol = &function->object->symbols.at[relocation->symbol];
	struct place place = isa.relocation_place(function->object, from, relocation);

	if (place.section != function->section || function->start - place.offset > reach)
		return;
	/* A name moves with its place. */
	if (symbol->type != STT_SECTION &&
	    (symbol->value == function->start || symbol_names_prefix(symbol)))
		return;
	relocation->symbol = splice->section->symbol;
	relocation->addend += (s64)symbol->value + shift_of(splice);
}

/*
 * What counts from a section that holds nothing else can only mean the function, even where it is
 * not known by how much it is off, as in a table of distances.
 */
static bool follow_section(const struct splice *splice, const struct section *from,
			   struct relocation *relocation)
{
	const struct function *function = splice->function;
	struct place place = isa.relocation_place(function->object, from, relocation);
	bool is_exact =
		section_is_code(from) || !isa.relocation_type(relocation->type)->is_relative;

	if (!splice->is_alone || relocation->symbol != splice->section->symbol)
		return false;
	relocation->addend += shift_of(splice);
	if (is_exact && (u64)place.offset == function->start + function->size)
		relocation->addend += (s64)(splice->code->bytes.size - function->size);
	return true;
}

static void retarget_inbound(struct splice *splice)
{
	struct object *object = splice->object;

	vec_for_each(section, &object->sections) {
		if (section_is_commentary(section))
			continue;
		vec_for_each(relocation, &section->relocations) {
			if (!follow_section(splice, section, relocation) &&
			    equals(section->name, PATCH_SITE_SECTION))
				follow_entry(splice, section, relocation, splice->function->prefix);
		}
	}
	vec_for_each(inbound, &splice->function->inbound) {
		struct relocation *relocation =
			&object->sections.at[inbound->section].relocations.at[inbound->relocation];

		/* A name moves with its place. */
		if (object->symbols.at[relocation->symbol].type != STT_SECTION &&
		    relocation->addend == inbound->bias)
			continue;
		relocation->symbol = splice->section->symbol;
		relocation->addend =
			(s64)block_position(splice, inbound->block, inbound->is_entry) +
			inbound->bias;
	}
}

/* Debugging information describes the old addresses, even where it uses the function's name. */
static void detach_debugging(struct splice *splice)
{
	const struct function *function = splice->function;

	vec_for_each(section, &splice->object->sections) {
		if (!section_is_debugging(section))
			continue;
		vec_for_each(relocation, &section->relocations) {
			struct place place = object_place(function->object, relocation->symbol,
							  relocation->addend);

			if (place.section != function->section)
				continue;
			relocation->symbol = splice->section->symbol;
			relocation->addend = place.offset;
		}
	}
}

static void move_symbols(struct splice *splice)
{
	const struct function *function = splice->function;

	vec_for_each(symbol, &splice->object->symbols) {
		u64 offset = symbol->value - function->start;

		if (symbol->type == STT_SECTION || symbol->section != function->section)
			continue;
		if (offset < function->size) {
			symbol->value = block_position(
				splice, function_block_at(function, (s64)offset), offset == 0);
			symbol->size = symbol->size && !offset ? splice->code->bytes.size : 0;
		} else if (-offset <= function->prefix &&
			   (splice->is_alone || symbol_names_prefix(symbol))) {
			symbol->value += shift_of(splice);
		} else if (splice->is_alone) {
			symbol->value = splice->start + splice->code->bytes.size;
		}
	}
}

/* The new offset of a block's start, or else of the function's end. */
static u64 moved_boundary(const struct splice *splice, u64 origin)
{
	s64 block = function_block_at(splice->function, (s64)origin);

	return block < 0 ? splice->code->bytes.size : splice->code->blocks.at[block].offset;
}

static void move_call_sites(struct splice *splice, struct frame *frame)
{
	struct call_sites sites = { 0 };
	bool has_changed = false;

	exceptions_read(splice->object, frame, &sites);
	vec_for_each(site, &sites.all) {
		struct call_site old = *site;

		site->start = moved_boundary(splice, old.start);
		site->end = moved_boundary(splice, old.end);
		site->landing_pad = old.landing_pad ? moved_boundary(splice, old.landing_pad) : 0;
		has_changed |= memcmp(site, &old, sizeof(old)) != 0;
	}
	if (has_changed)
		exceptions_write(splice->object, frame, &sites);
	vec_free(&sites.all);
}

static void move_frame(struct splice *splice)
{
	const struct function *function = splice->function;
	struct frame *frame;

	if (!function->frame)
		return;
	frame = &splice->object->frames.at[function->frame - function->object->frames.at];
	frame->start = splice->start;
	frame->size = splice->code->bytes.size;
	vec_free(&frame->rules);
	vec_copy(&frame->rules, &splice->code->rules);
	if (frame_has_exception_table(frame))
		move_call_sites(splice, frame);
}

/* No known path takes this jump. */
static void leave_jump_behind(struct splice *splice)
{
	const struct function *function = splice->function;

	isa.forward_entry(function, splice->section->bytes.bytes, splice->start);
	if (function->frame)
		*vec_add(&splice->object->frames) =
			(struct frame){ function->section, function->start,
					MIN(function->size, (u64)shift_of(splice)) };
}

/* Clears the old code away, and leaves the prefix before the new start. */
static void make_room(struct splice *splice)
{
	const struct function *function = splice->function;
	const u8 *old = function->object->sections.at[function->section].bytes.bytes;
	struct buffer *bytes = &splice->section->bytes;
	u64 end = splice->start + splice->code->bytes.size, growth;

	isa.fill_traps(bytes->bytes + function->start, function->size);
	if (splice->is_alone && !debug_is_present(splice->object))
		buffer_truncate(bytes, 0);
	growth = end - MIN(end, bytes->size);
	isa.fill_traps(buffer_extend(bytes, growth), growth);
	memcpy(bytes->bytes + splice->start - function->prefix,
	       old + function->start - function->prefix, function->prefix);
	splice->section->size = bytes->size;
}

/*
 * Whether the instruction takes the distance as a number, without adding its own address. None adds
 * it to a whole word, and one that adds it to less has that as a symbolic operand.
 */
static bool counts_from_label(const struct assembly_line *line, const struct relocation *relocation)
{
	const struct relocation_type *type = isa.relocation_type(relocation->type);

	for (int i = 0; i < line->insn.fixup_count; i++)
		if (line->at + line->insn.fixups[i].offset == relocation->offset)
			return false;
	return type->is_relative && !line->is_branch &&
	       (type->is_distance || type->size == sizeof(u64));
}

/*
 * The addend of such a distance says how far it lies from its label, as in the large code model.
 * The label keeps its offset: it is the entry, or else it pins the function.
 */
static void keep_counting_from_entry(struct splice *splice)
{
	struct section *section = splice->section;
	struct assembly_line line;

	vec_for_each(insn, &splice->code->origins) {
		u64 at = splice->start + insn->offset;

		if (!isa.read_line(splice->object, splice->function->section, at, &line))
			continue;
		for (size_t i = section_first_relocation(section, at);
		     i < section_first_relocation(section, at + line.insn.length); i++)
			if (counts_from_label(&line, &section->relocations.at[i]))
				section->relocations.at[i].addend +=
					(s64)insn->offset - (s64)insn->origin;
	}
}

/* Leaves distances within the section in the bytes, as the assembler had them. */
static void put_code(struct splice *splice)
{
	struct section *section = splice->section;
	u8 *bytes = section->bytes.bytes + splice->start;

	memcpy(bytes, splice->code->bytes.bytes, splice->code->bytes.size);
	section_remove_relocations(section, splice->function->start, splice->function->size);
	vec_for_each(from, &splice->code->relocations) {
		struct relocation relocation = *from;

		if (!follow_section(splice, section, &relocation) && shift_of(splice))
			follow_entry(splice, section, &relocation,
				     splice->is_alone ? splice->function->prefix : 0);
		if (relocation.symbol == section->symbol &&
		    isa.relocation_type(relocation.type)->is_distance) {
			isa.relocate(&relocation, 0, bytes, splice->start);
			continue;
		}
		relocation.offset += splice->start;
		vec_push(&section->relocations, relocation);
	}
	section_sort_relocations(section);
	section->alignment = MAX(section->alignment, CACHE_LINE);
}

static bool is_unchanged(const struct splice *splice)
{
	const struct function *function = splice->function;

	vec_for_each(insn, &splice->code->origins)
		if (insn->offset != insn->origin)
			return false;
	return !shift_of(splice) && splice->code->bytes.size == function->size &&
	       !memcmp(splice->section->bytes.bytes + function->start,
		       function->object->sections.at[function->section].bytes.bytes +
			       function->start,
		       function->size);
}

static void update_debugging(struct splice *splice)
{
	const struct function *function = splice->function;
	struct debug_change change = {
		function->name, function->section, function->start,
		function->size, splice->start,	   splice->code->bytes.size
	};

	vec_for_each(insn, &splice->code->origins)
		*vec_add(&change.origins) = (struct debug_origin){ insn->offset, insn->origin };
	debug_follow(splice->object, &change);
	vec_free(&change.origins);
}

struct object *splice_function(const struct function *function, const struct code *code, u32 lead)
{
	struct object *object = object_clone(function->object);
	struct splice splice = { function, code, object, &object->sections.at[function->section] };

	splice.is_alone = function->prefix + function->size == splice.section->size;
	splice.start = choose_start(&splice, lead);
	if (!function->pinned) {
		make_room(&splice);
		retarget_inbound(&splice);
		isa.retarget_neighbours(function, splice.section->bytes.bytes, splice.start);
		detach_debugging(&splice);
		move_symbols(&splice);
		move_frame(&splice);
	}
	if (shift_of(&splice) && has_hidden_ways_in(&splice))
		leave_jump_behind(&splice);
	put_code(&splice);
	keep_counting_from_entry(&splice);
	if (!is_unchanged(&splice))
		update_debugging(&splice);
	waypoints_store(object, function->name, &code->waypoints);
	/* Without this section, the linker would make the whole program's stack executable. */
	if (!object_find_section(object, ".note.GNU-stack"))
		object_add_section(object, ".note.GNU-stack", SHT_PROGBITS, 0);
	return object;
}

void splice_into_executable(const struct function *function, const struct code *code, u8 *file)
{
	const struct object *object = function->object;
	const struct section *section = &object->sections.at[function->section];
	u8 *bytes = file + section->file_offset + function->start;

	if (function->frozen)
		return;
	memcpy(bytes, code->bytes.bytes, code->bytes.size);
	vec_for_each(relocation, &code->relocations) {
		struct place place = object_place(object, relocation->symbol, 0);

		isa.relocate(relocation, object->sections.at[place.section].address + place.offset,
			     bytes, section->address + function->start);
	}
}
