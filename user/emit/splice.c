// SPDX-License-Identifier: GPL-2.0-or-later
#include "emit/splice.h"

#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/layout.h"
#include "target/x86/relocation.h"

struct splice {
	const struct function *function;
	const struct code *code;
	struct object *object;
	u32 section; /* where the code goes */
	u64 start;
	bool replaces_section;
};

static bool is_inside(const struct function *function, u32 section, u64 offset)
{
	return section == function->section && offset - function->start < function->size;
}

static u64 block_position(const struct splice *splice, u32 block, bool is_entry)
{
	return splice->start + (is_entry ? 0 : splice->code->blocks.at[block].offset);
}

static void retarget_inbound(struct splice *splice)
{
	struct object *object = splice->object;

	vec_for_each(inbound, &splice->function->inbound) {
		struct relocation *relocation =
			&object->sections.at[inbound->section].relocations.at[inbound->relocation];

		/* A name moves with its place. */
		if (object->symbols.at[relocation->symbol].type != STT_SECTION &&
		    relocation->addend == inbound->bias)
			continue;
		/* Neighbours may take the old entry's address, and all such addresses must agree.
		 */
		if (inbound->is_entry && !inbound->is_call && !splice->replaces_section)
			continue;
		relocation->symbol = object->sections.at[splice->section].symbol;
		relocation->addend =
			(s64)block_position(splice, inbound->block, inbound->is_entry) +
			inbound->bias;
	}
}

static void move_symbols(struct splice *splice)
{
	const struct function *function = splice->function;

	vec_for_each(symbol, &splice->object->symbols) {
		u64 offset = symbol->value - function->start;

		if (symbol->type == STT_SECTION)
			continue;
		if (is_inside(function, symbol->section, symbol->value)) {
			symbol->value = block_position(
				splice, function_block_at(function, (s64)offset), offset == 0);
			symbol->section = splice->section;
			symbol->size = symbol->size && !offset ? splice->code->bytes.size : 0;
		} else if (splice->replaces_section && symbol->section == function->section) {
			symbol->value = splice->start + splice->code->bytes.size;
		}
	}
}

static void move_frame(struct splice *splice)
{
	const struct function *function = splice->function;
	struct frame *frame;

	if (!function->frame)
		return;
	frame = &splice->object->frames.at[function->frame - function->object->frames.at];
	frame->section = splice->section;
	frame->start = splice->start;
	frame->size = splice->code->bytes.size;
	vec_free(&frame->rules);
	vec_copy(&frame->rules, &splice->code->rules);
}

static void remove_old_relocations(struct splice *splice)
{
	const struct function *function = splice->function;
	struct section *section = &splice->object->sections.at[function->section];
	size_t kept = 0;

	vec_for_each(relocation, &section->relocations)
		if (!is_inside(function, function->section, relocation->offset))
			section->relocations.at[kept++] = *relocation;
	section->relocations.count = kept;
}

/* Neighbours may reach the function without a relocation. */
static void leave_jump_behind(struct splice *splice)
{
	const struct function *function = splice->function;
	struct section *old = &splice->object->sections.at[function->section];
	const struct insn *first = function->blocks.at[0].insns.at;
	u64 at = function->start;

	if (x86_is_branch_target(first) && function->size >= first->length + (u64)X86_JUMP_LENGTH)
		at += first->length;
	memset(old->bytes.bytes + at, X86_TRAP, function->start + function->size - at);
	store_integer(old->bytes.bytes + at, X86_JUMP_LENGTH, X86_JUMP);
	*vec_add(&old->relocations) =
		(struct relocation){ at + 1, R_X86_64_PC32,
				     splice->object->sections.at[splice->section].symbol,
				     (s64)splice->start - 4 };
	section_sort_relocations(old);
	if (function->frame)
		*vec_add(&splice->object->frames) =
			(struct frame){ function->section, function->start, function->size };
}

static void make_room(struct splice *splice, u32 lead)
{
	const struct function *function = splice->function;
	const struct section *old = &function->object->sections.at[function->section];
	struct section *section;

	splice->replaces_section = function->size == old->size;
	if (!splice->replaces_section) {
		char *name = xasprintf(".text.ordo.%s", function->name);

		splice->section = object_add_section(splice->object, name, old->type, old->flags);
		vec_last(&splice->object->sections)->group = old->group;
		free(name);
	}
	section = &splice->object->sections.at[splice->section];
	splice->start = lead;
	section->size = lead + splice->code->bytes.size;
	buffer_truncate(&section->bytes, 0);
	memset(buffer_extend(&section->bytes, section->size), X86_TRAP, lead);
}

/* Leaves distances within the section in the bytes, as the assembler had them. */
static void put_code(struct splice *splice)
{
	struct section *section = &splice->object->sections.at[splice->section];
	u8 *bytes = section->bytes.bytes + splice->start;

	memcpy(bytes, splice->code->bytes.bytes, splice->code->bytes.size);
	vec_for_each(from, &splice->code->relocations) {
		struct relocation relocation = *from;
		bool is_own = relocation.symbol == section->symbol;

		if (is_own && splice->replaces_section)
			relocation.addend += (s64)splice->start;
		if (is_own &&
		    (relocation.type == R_X86_64_PC32 || relocation.type == R_X86_64_PC8)) {
			x86_relocate(&relocation, 0, bytes, splice->start);
			continue;
		}
		relocation.offset += splice->start;
		vec_push(&section->relocations, relocation);
	}
	section_sort_relocations(section);
	section->alignment = MAX(section->alignment, CACHE_LINE);
}

struct object *splice_function(const struct function *function, const struct code *code, u32 lead)
{
	struct splice splice = { function, code, object_clone(function->object), function->section,
				 function->start };

	if (!function->pinned) {
		make_room(&splice, lead);
		retarget_inbound(&splice);
		move_symbols(&splice);
		move_frame(&splice);
	}
	remove_old_relocations(&splice);
	if (splice.section != function->section)
		leave_jump_behind(&splice);
	put_code(&splice);
	/* Without this section, the linker would make the whole program's stack executable. */
	if (!object_find_section(splice.object, ".note.GNU-stack"))
		object_add_section(splice.object, ".note.GNU-stack", SHT_PROGBITS, 0);
	return splice.object;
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

		x86_relocate(relocation, object->sections.at[place.section].address + place.offset,
			     bytes, section->address + function->start);
	}
}
