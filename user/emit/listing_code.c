// SPDX-License-Identifier: GPL-2.0-or-later
/* Instructions as text. One whose text would assemble to other bytes appears as its bytes. */
#include <stdio.h>

#include "object/elf.h"
#include "toolchain/llvm.h"
#include "emit/listing.h"
#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/relocation.h"
#include "target/x86/text.h"

#define SLOT 16
#define STAND_IN 0x12345678

struct line {
	struct insn insn;
	struct shape shape;
	u64 at;
	bool is_expressible; /* all its relocations fit operands */
	bool is_branch;	     /* to a distance, given in its immediate */
	bool is_resolved;    /* the assembler worked out its relative field */
};

static void add_field(struct line *line, struct field field, struct relocation relocation)
{
	line->insn.fixups[line->insn.fixup_count++] =
		(struct fixup){ field.offset, field.size, .type = relocation.type,
				.target = relocation.symbol, .addend = relocation.addend };
}

/* Whether an operand with the type's suffix makes both assemblers choose this very type. */
static bool is_expressible(const struct line *line, const struct relocation_type *type,
			   struct field field)
{
	return type->suffix && !type->is_sequence && type->size == field.size &&
	       type->is_relative == field.is_relative &&
	       (!equals(type->suffix, "@PLT") || line->is_branch);
}

static void add_relocations(const struct section *section, struct line *line)
{
	for (size_t i = section_first_relocation(section, line->at);
	     i < section->relocations.count &&
	     section->relocations.at[i].offset < line->at + line->shape.length;
	     i++) {
		const struct relocation *relocation = &section->relocations.at[i];
		u64 offset = relocation->offset - line->at;
		struct field field = offset == line->shape.immediate.offset
					     ? line->shape.immediate
					     : line->shape.displacement;

		if (field.offset == offset && line->insn.fixup_count < INSN_MAX_FIXUPS &&
		    is_expressible(line, x86_relocation_type(relocation->type), field))
			add_field(line, field, *relocation);
		else
			line->is_expressible = false;
	}
}

static bool read_line(const struct section *section, u64 at, struct line *line)
{
	const u8 *bytes = section->bytes.bytes + at;
	struct field field;

	*line = (struct line){ .at = at, .is_expressible = true };
	if (!x86_measure(bytes, section->size - at, &line->shape))
		return false;
	memcpy(line->insn.bytes, bytes, line->shape.length);
	line->insn.length = line->shape.length;
	line->is_branch = line->shape.immediate.is_relative;
	add_relocations(section, line);
	field = line->is_branch ? line->shape.immediate : line->shape.displacement;
	if (field.is_relative && !section_relocation_at(section, at + field.offset)) {
		s64 distance = load_signed(bytes + field.offset, field.size);

		line->is_resolved = true;
		add_field(line, field,
			  (struct relocation){ 0, R_X86_64_PC32, section->symbol,
					       (s64)at + field.offset + distance });
	}
	return true;
}

static s64 operand_addend(const struct line *line, const struct fixup *fixup)
{
	bool is_relative = x86_relocation_type(fixup->type)->is_relative;

	return fixup->addend + (is_relative ? line->insn.length - fixup->offset : 0);
}

/* The bytes with a stand-in in each symbolic field. */
static void make_encoding(const struct line *line, u8 encoding[SLOT])
{
	memset(encoding, 0, SLOT);
	memcpy(encoding, line->insn.bytes, line->insn.length);
	encoding[SLOT - 1] = line->insn.length;
	for (int i = 0; i < line->insn.fixup_count; i++)
		store_integer(encoding + line->insn.fixups[i].offset, line->insn.fixups[i].size,
			      (u64)STAND_IN << 32 | STAND_IN);
}

static void survey_range(struct listing *listing, u32 index, u64 start, u64 end)
{
	const struct section *section = &listing->object->sections.at[index];
	struct line line;

	for (u64 at = start; at < end && !(listing->marks[index][at] & LISTING_CODE);) {
		u8 encoding[SLOT];

		if (section->bytes.bytes[at] == X86_TRAP || !read_line(section, at, &line)) {
			at++;
			continue;
		}
		listing->marks[index][at] |= LISTING_CODE | LISTING_BREAK;
		for (int i = 0; i < line.insn.fixup_count; i++) {
			const struct fixup *fixup = &line.insn.fixups[i];

			if (listing->object->symbols.at[fixup->target].type == STT_SECTION)
				listing_mark_label(listing,
						   object_place(listing->object, fixup->target,
								operand_addend(&line, fixup)));
		}
		make_encoding(&line, encoding);
		if (!line.is_branch)
			table_add(&listing->encodings, encoding);
		at += line.insn.length;
	}
}

/* Between functions of known size there may be tables, whose bytes must not depend on spelling. */
void listing_survey_code(struct listing *listing, u32 index)
{
	u64 size = listing->object->sections.at[index].size;
	bool has_sizes = false;

	vec_for_each(symbol, &listing->object->symbols) {
		if (symbol->section != index || symbol->type != STT_FUNC || symbol->value > size)
			continue;
		has_sizes |= symbol->size > 0;
		survey_range(listing, index, symbol->value,
			     symbol->value + MIN(symbol->size, size - symbol->value));
	}
	if (!has_sizes)
		survey_range(listing, index, 0, size);
}

/* One line and one slot of bytes for each encoding that is still a candidate. */
static bool assemble_candidates(const struct listing *listing, struct process_result *result)
{
	struct buffer source = { 0 };
	bool succeeded;

	for (size_t i = 0; i < listing->encodings.count; i++) {
		const u8 *encoding = table_key(&listing->encodings, i);
		struct insn insn = { .length = encoding[SLOT - 1] };
		char *text;

		memcpy(insn.bytes, encoding, insn.length);
		text = listing->round_trips.at[i] ? x86_disassemble(&insn, NULL) : NULL;
		buffer_printf(&source, "%s; .org %zu, %d\n", text ?: "", (i + 1) * SLOT, X86_TRAP);
		free(text);
	}
	succeeded = llvm_assemble(&(struct llvm_job){ .name = "check", .input = &source }, result);
	buffer_free(&source);
	return succeeded;
}

static void drop_rejected(struct listing *listing, const char *errors)
{
	for (const char *place = errors; (place = strstr(place, "asm>:")); place++) {
		u64 line = strtoull(place + strlen("asm>:"), NULL, 10);

		if (line - 1 < listing->round_trips.count)
			listing->round_trips.at[line - 1] = false;
	}
}

void listing_check_round_trips(struct listing *listing)
{
	const struct section *assembled = NULL;
	struct process_result result;
	struct object *object = NULL;

	for (size_t i = 0; i < listing->encodings.count; i++)
		vec_push(&listing->round_trips, true);
	if (!assemble_candidates(listing, &result)) {
		drop_rejected(listing, buffer_text(&result.errors));
		process_result_free(&result);
		assemble_candidates(listing, &result);
	}
	if (result.status == 0 && elf_read("check", &result.output, &object) == 0)
		assembled = object_find_section(object, ".text");
	for (size_t i = 0; i < listing->encodings.count; i++) {
		const u8 *encoding = table_key(&listing->encodings, i);
		u8 length = encoding[SLOT - 1];

		listing->round_trips.at[i] =
			assembled && assembled->bytes.size >= (i + 1) * SLOT &&
			memcmp(assembled->bytes.bytes + i * SLOT, encoding, length) == 0 &&
			assembled->bytes.bytes[i * SLOT + length] == X86_TRAP;
	}
	object_free(object);
	process_result_free(&result);
}

static bool branch_keeps_its_form(const struct listing *listing, u32 index, const struct line *line)
{
	const u8 *bytes = line->insn.bytes;
	const struct fixup *fixup = line->insn.fixups;

	if (fixup->size == 1)
		return line->insn.length == 2;
	if (line->insn.length != (bytes[0] == 0x0f ? 6 : 5) || fixup->size != 4)
		return false;
	return bytes[0] == X86_CALL || line->is_resolved ||
	       listing->object->symbols.at[fixup->target].section != index;
}

static bool has_symbolic_immediate(const struct line *line)
{
	for (int i = 0; i < line->insn.fixup_count; i++)
		if (line->insn.fixups[i].offset == line->shape.immediate.offset)
			return true;
	return false;
}

/*
 * LLVM starts jumps and arithmetic with a symbol in their short forms, and version 19 checks the
 * section's length before it has widened them. So nothing is left for it to widen.
 */
static const char *width_prefix(const struct line *line)
{
	bool is_long_jump = line->is_branch && line->shape.immediate.size == 4 &&
			    line->insn.bytes[0] != X86_CALL;

	return is_long_jump ? "{disp32} " : "";
}

static bool can_be_text(const struct listing *listing, u32 index, const struct line *line,
			const char *text)
{
	u8 encoding[SLOT];

	/* Only LLVM has a name for the index that is none. */
	if (!line->is_expressible || strstr(text, "%riz") || strstr(text, "%eiz"))
		return false;
	if (line->is_branch)
		return branch_keeps_its_form(listing, index, line);
	if (has_symbolic_immediate(line) && !starts_with(text, "mov"))
		return false;
	make_encoding(line, encoding);
	return listing->round_trips.at[table_find(&listing->encodings, encoding)] &&
	       !x86_assemblers_disagree(line->insn.bytes, line->insn.length);
}

static char *spell(const struct listing *listing, const struct line *line)
{
	struct buffer operands[INSN_MAX_FIXUPS] = { 0 };
	char *expressions[INSN_MAX_FIXUPS], *text;

	for (int i = 0; i < line->insn.fixup_count; i++) {
		const struct fixup *fixup = &line->insn.fixups[i];
		bool is_local = listing->object->symbols.at[fixup->target].binding == STB_LOCAL;

		listing_append_expression(listing, fixup->target, operand_addend(line, fixup),
					  is_local && fixup->type == R_X86_64_PLT32
						  ? ""
						  : x86_relocation_type(fixup->type)->suffix,
					  &operands[i]);
		expressions[i] = (char *)operands[i].bytes;
	}
	text = x86_disassemble(&line->insn, expressions);
	for (int i = 0; i < line->insn.fixup_count; i++)
		buffer_free(&operands[i]);
	return text;
}

static void print_as_bytes(struct listing *listing, const struct section *section,
			   const struct line *line, const char *text)
{
	for (size_t i = section_first_relocation(section, line->at);
	     i < section->relocations.count &&
	     section->relocations.at[i].offset < line->at + line->insn.length;
	     i++)
		listing_print_relocation(listing, &section->relocations.at[i], line->at);
	for (int i = 0; i < line->insn.length; i++)
		buffer_printf(listing->text, "%s0x%02x", i ? "," : "\t.byte ", line->insn.bytes[i]);
	buffer_printf(listing->text, "%s%s\n", text ? "\t# " : "", text ?: "");
}

u64 listing_print_insn(struct listing *listing, u32 index, u64 at)
{
	const struct section *section = &listing->object->sections.at[index];
	struct line line;
	char *text;

	read_line(section, at, &line);
	for (int i = 1; i < line.insn.length; i++)
		if (listing->marks[index][at + i] & LISTING_BREAK)
			return listing_print_data(listing, index, at);
	text = spell(listing, &line);
	if (text && can_be_text(listing, index, &line, text))
		buffer_printf(listing->text, "\t%s%s\n", width_prefix(&line), text);
	else
		print_as_bytes(listing, section, &line, text);
	free(text);
	return at + line.insn.length;
}
