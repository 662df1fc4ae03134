// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/text.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <stdio.h>

#include "target/x86/relocation.h"

/* Values that are put into fields, to be found again in the text. */
static s64 marker_for(const struct fixup *fixup)
{
	return fixup->size == 1 ? 101 : 1987654321 + fixup->offset;
}

void x86_init_llvm(void)
{
	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86Target();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86AsmPrinter();
	LLVMInitializeX86AsmParser();
	LLVMInitializeX86Disassembler();
}

static LLVMDisasmContextRef disassembler(void)
{
	static LLVMDisasmContextRef context;

	if (!context) {
		x86_init_llvm();
		context = LLVMCreateDisasm(X86_TRIPLE, NULL, 0, NULL, NULL);
	}
	return context;
}

/* LLVM takes some prefixes for instructions, and separates everything with tabs. */
static bool append_plain_text(u8 *bytes, size_t length, struct buffer *text)
{
	for (size_t done = 0, size; done < length; done += size) {
		char part[256];

		size = LLVMDisasmInstruction(disassembler(), bytes + done, length - done, 0, part,
					     sizeof(part));
		if (!size)
			return false;
		for (char *rest = part, *word; (word = strsep(&rest, " \t\n")) && *word != '#';)
			if (*word)
				buffer_printf(text, "%s%s", text->size ? " " : "", word);
	}
	return true;
}

char *x86_disassemble(const struct insn *insn, char *const *expressions)
{
	struct buffer plain = { 0 };
	u8 bytes[INSN_MAX_LENGTH];
	char *text = NULL;

	memcpy(bytes, insn->bytes, sizeof(bytes));
	for (int i = 0; i < insn->fixup_count; i++)
		fixup_store(&insn->fixups[i], bytes, marker_for(&insn->fixups[i]));
	if (append_plain_text(bytes, insn->length, &plain))
		text = xstrdup(buffer_text(&plain));
	buffer_free(&plain);
	for (int i = 0; text && i < insn->fixup_count; i++) {
		char marker[24], *found, *old = text;

		if (!insn->fixups[i].size)
			continue;
		snprintf(marker, sizeof(marker), "%" PRId64, marker_for(&insn->fixups[i]));
		found = strstr(old, marker);
		text = found ? xasprintf("%.*s%s%s", (int)(found - old), old, expressions[i],
					 found + strlen(marker))
			     : NULL;
		free(old);
	}
	return text;
}

/* The last name at or before a place, which says more than its section's. */
static const struct symbol *nearest_symbol(const struct object *object, struct place place)
{
	const struct symbol *nearest = NULL;

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == place.section && *symbol->name &&
		    (s64)symbol->value <= MAX(place.offset, 0) &&
		    (!nearest || symbol->value > nearest->value))
			nearest = symbol;
	return nearest;
}

static char *describe_fixup(const struct function *function, const struct insn *insn,
			    const struct fixup *fixup)
{
	const struct relocation_type *type = x86_relocation_type(fixup->type);
	const char *suffix = type->base != BASE_SYMBOL && type->suffix ? type->suffix : "", *name;
	s64 addend = fixup->addend + (type->is_relative ? insn->length - fixup->offset : 0);
	const struct symbol *symbol;

	if (fixup->to_block)
		return function_block_label(function, fixup->target);
	symbol = &function->object->symbols.at[fixup->target];
	name = symbol->name;
	if (symbol->type == STT_SECTION && symbol_in_section(symbol)) {
		name = function->object->sections.at[symbol->section].name;
		symbol =
			nearest_symbol(function->object, (struct place){ symbol->section, addend });
		name = symbol ? symbol->name : name;
		addend -= symbol ? (s64)symbol->value : 0;
	}
	return addend ? xasprintf("%s%s%+" PRId64, name, suffix, addend)
		      : xasprintf("%s%s", name, suffix);
}

char *x86_describe(const struct function *function, const struct insn *insn)
{
	char *expressions[INSN_MAX_FIXUPS] = { 0 }, *text;
	struct buffer bytes = { 0 };

	for (int i = 0; i < insn->fixup_count; i++)
		expressions[i] = describe_fixup(function, insn, &insn->fixups[i]);
	text = insn->is_undecoded ? NULL : x86_disassemble(insn, expressions);
	for (int i = 0; i < insn->fixup_count; i++)
		free(expressions[i]);
	for (int i = 0; !text && i < insn->length; i++)
		buffer_printf(&bytes, "%s0x%02x", i ? "," : ".byte ", insn->bytes[i]);
	return text ?: (char *)bytes.bytes;
}

struct text_traits x86_traits_of(const char *text)
{
	return (struct text_traits){ starts_with(text, "j"), strchr(text, '(') &&
								     !starts_with(text, "lea") &&
								     !starts_with(text, "nop") };
}
