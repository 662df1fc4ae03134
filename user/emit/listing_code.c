// SPDX-License-Identifier: GPL-2.0-or-later
/* Instructions as text. One whose text would assemble to other bytes appears as its bytes. */
#include <stdio.h>

#include "object/elf.h"
#include "toolchain/llvm.h"
#include "emit/listing.h"
#include "target/target.h"

#define SLOT 16
#define STAND_IN 0x12345678
#define END_MARK 0xa5 /* fills the rest of a slot */

/* The bytes with a stand-in in each symbolic field. */
static void make_encoding(const struct assembly_line *line, u8 encoding[SLOT])
{
	memset(encoding, 0, SLOT);
	memcpy(encoding, line->insn.bytes, line->insn.length);
	encoding[SLOT - 1] = line->insn.length;
	for (int i = 0; i < line->insn.fixup_count; i++)
		fixup_store(&line->insn.fixups[i], encoding, (u64)STAND_IN << 32 | STAND_IN);
}

static void survey_range(struct listing *listing, u32 index, u64 start, u64 end)
{
	struct assembly_line line;

	for (u64 at = start; at < end && !(listing->marks[index][at] & LISTING_CODE);) {
		u8 encoding[SLOT];

		if (!isa.read_line(listing->object, index, at, &line)) {
			at++;
			continue;
		}
		listing->marks[index][at] |= LISTING_CODE | LISTING_BREAK;
		for (int i = 0; i < line.insn.fixup_count; i++) {
			const struct fixup *fixup = &line.insn.fixups[i];

			if (listing->object->symbols.at[fixup->target].type == STT_SECTION)
				listing_mark_label(listing,
						   object_place(listing->object, fixup->target,
								line.addends[i]));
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
		text = listing->round_trips.at[i] ? isa.disassemble(&insn, NULL) : NULL;
		buffer_printf(&source, "%s; .org %zu, %d\n", text ?: "", (i + 1) * SLOT, END_MARK);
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
			assembled->bytes.bytes[i * SLOT + length] == END_MARK;
	}
	object_free(object);
	process_result_free(&result);
}

static bool can_be_text(const struct listing *listing, const struct assembly_line *line,
			const char *text)
{
	u8 encoding[SLOT];

	/* In an operand, gcc's assembler takes a symbol's version for the kind of relocation. */
	for (int i = 0; i < line->insn.fixup_count; i++)
		if (strchr(listing->names.at[line->insn.fixups[i].target], '@'))
			return false;
	if (!line->is_expressible || !isa.is_portable(line, text))
		return false;
	make_encoding(line, encoding);
	return line->is_branch ||
	       listing->round_trips.at[table_find(&listing->encodings, encoding)];
}

static char *spell(const struct listing *listing, const struct assembly_line *line)
{
	struct buffer operands[INSN_MAX_FIXUPS] = { 0 };
	char *expressions[INSN_MAX_FIXUPS], *text;

	for (int i = 0; i < line->insn.fixup_count; i++) {
		listing_append_expression(listing, line->insn.fixups[i].target, line->addends[i],
					  line->suffixes[i], &operands[i]);
		expressions[i] = (char *)operands[i].bytes;
	}
	text = isa.disassemble(&line->insn, expressions);
	for (int i = 0; i < line->insn.fixup_count; i++)
		buffer_free(&operands[i]);
	return text;
}

static void print_as_bytes(struct listing *listing, const struct section *section,
			   const struct assembly_line *line, const char *text)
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

/*
 * Linkers take a sequence's relocations as neighbours in the table, but newer versions of LLVM put
 * those of .reloc apart from those of operands. So all of a sequence is written alike.
 */
static bool continues_sequence(const struct section *section, const struct assembly_line *line)
{
	size_t next = section_first_relocation(section, line->at);

	return next && next < section->relocations.count &&
	       section->relocations.at[next].offset < line->at + line->insn.length &&
	       isa.relocation_type(section->relocations.at[next - 1].type)->is_sequence;
}

u64 listing_print_insn(struct listing *listing, u32 index, u64 at)
{
	const struct section *section = &listing->object->sections.at[index];
	struct assembly_line line;
	char *text;

	isa.read_line(listing->object, index, at, &line);
	for (int i = 1; i < line.insn.length; i++)
		if (listing->marks[index][at + i] & LISTING_BREAK)
			return listing_print_data(listing, index, at);
	text = spell(listing, &line);
	if (text && can_be_text(listing, &line, text) && !continues_sequence(section, &line))
		buffer_printf(listing->text, "\t%s%s\n", line.prefix, text);
	else
		print_as_bytes(listing, section, &line, text);
	free(text);
	return at + line.insn.length;
}
