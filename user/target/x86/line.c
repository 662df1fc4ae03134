// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * LLVM starts jumps and arithmetic with a symbol in their short forms, and version 19 checks the
 * section's length before it has widened them. So nothing is left for it to widen.
 */
#include "target/x86/line.h"

#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/relocation.h"

static void add_field(const struct object *object, struct assembly_line *line, struct field field,
		      struct relocation relocation)
{
	const struct relocation_type *type = x86_relocation_type(relocation.type);
	bool is_local = object->symbols.at[relocation.symbol].binding == STB_LOCAL;
	u8 number = line->insn.fixup_count++;

	line->insn.fixups[number] =
		(struct fixup){ field.offset, field.size, .type = relocation.type,
				.target = relocation.symbol, .addend = relocation.addend };
	line->addends[number] =
		relocation.addend + (type->is_relative ? line->insn.length - field.offset : 0);
	line->suffixes[number] = is_local && relocation.type == R_X86_64_PLT32 ? "" : type->suffix;
}

/* Whether an operand with the type's suffix makes both assemblers choose this very type. */
static bool is_expressible(const struct assembly_line *line, const struct relocation_type *type,
			   struct field field)
{
	return type->suffix && !type->is_sequence && type->size == field.size &&
	       type->is_relative == field.is_relative &&
	       (!equals(type->suffix, "@PLT") || line->is_branch);
}

static void add_relocations(const struct object *object, const struct section *section,
			    const struct shape *shape, struct assembly_line *line)
{
	for (size_t i = section_first_relocation(section, line->at);
	     i < section->relocations.count &&
	     section->relocations.at[i].offset < line->at + shape->length;
	     i++) {
		const struct relocation *relocation = &section->relocations.at[i];
		u64 offset = relocation->offset - line->at;
		struct field field =
			offset == shape->immediate.offset ? shape->immediate : shape->displacement;

		if (field.offset == offset && line->insn.fixup_count < INSN_MAX_FIXUPS &&
		    is_expressible(line, x86_relocation_type(relocation->type), field))
			add_field(object, line, field, *relocation);
		else
			line->is_expressible = false;
	}
}

static bool branch_keeps_its_form(const struct object *object, u32 index,
				  const struct assembly_line *line, bool is_resolved)
{
	const u8 *bytes = line->insn.bytes;
	const struct fixup *fixup = line->insn.fixups;

	if (fixup->size == 1)
		return line->insn.length == 2;
	if (line->insn.length != (bytes[0] == 0x0f ? 6 : 5) || fixup->size != 4)
		return false;
	return bytes[0] == X86_CALL || is_resolved ||
	       object->symbols.at[fixup->target].section != index;
}

bool x86_read_line(const struct object *object, u32 index, u64 at, struct assembly_line *line)
{
	const struct section *section = &object->sections.at[index];
	const u8 *bytes = section->bytes.bytes + at;
	struct shape shape;
	struct field field;
	bool is_resolved;

	*line = (struct assembly_line){ .at = at, .prefix = "", .is_expressible = true };
	if (*bytes == X86_TRAP || !x86_measure(bytes, section->size - at, &shape))
		return false;
	memcpy(line->insn.bytes, bytes, shape.length);
	line->insn.length = shape.length;
	line->is_branch = shape.immediate.is_relative;
	add_relocations(object, section, &shape, line);
	field = line->is_branch ? shape.immediate : shape.displacement;
	is_resolved = field.is_relative && !section_relocation_at(section, at + field.offset);
	if (is_resolved && line->insn.fixup_count < INSN_MAX_FIXUPS)
		add_field(object, line, field,
			  (struct relocation){
				  0, R_X86_64_PC32, section->symbol,
				  (s64)at + field.offset +
					  load_signed(bytes + field.offset, field.size) });
	for (int i = 0; i < line->insn.fixup_count; i++)
		line->insn.fixups[i].is_immediate =
			line->insn.fixups[i].offset == shape.immediate.offset;
	if (!line->is_branch)
		return true;
	line->is_expressible &= branch_keeps_its_form(object, index, line, is_resolved);
	if (field.size == 4 && *bytes != X86_CALL)
		line->prefix = "{disp32} ";
	return true;
}

bool x86_is_portable(const struct assembly_line *line, const char *text)
{
	const struct insn *insn = &line->insn;

	/* Only LLVM has a name for the index that is none. */
	if (strstr(text, "%riz") || strstr(text, "%eiz"))
		return false;
	if (line->is_branch)
		return true;
	for (int i = 0; i < insn->fixup_count; i++)
		if (insn->fixups[i].is_immediate && !starts_with(text, "mov"))
			return false;
	return !x86_assemblers_disagree(insn->bytes, insn->length);
}
