// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/snippet_text.h"

#include <stdio.h>

#include "object/elf.h"
#include "target/target.h"
#include "toolchain/llvm.h"

#define MOST_BYTES (64 << 10)

/* What came of one syntax. */
struct attempt {
	struct process_result result;
	struct object *object;
	const struct section *code;
	const char *stray;  /* another section that is not empty, or NULL */
	const char *symbol; /* one that the code names, or NULL */
};

static void find_code(struct attempt *attempt)
{
	const struct object *object = attempt->object;

	vec_for_each(section, &object->sections)
		if (section->name && equals(section->name, ".text"))
			attempt->code = section;
		else if (section->type == SHT_PROGBITS && section->bytes.size &&
			 !equals(section->name ?: "", ".eh_frame"))
			attempt->stray = section->name;
	if (attempt->code && attempt->code->relocations.count) {
		const struct symbol *symbol =
			&object->symbols.at[attempt->code->relocations.at->symbol];

		attempt->symbol = symbol->type == STT_SECTION
					  ? object->sections.at[symbol->section].name
					  : symbol->name;
	}
}

/* The length of the comment or quotation that starts here, or else 1. */
static size_t token_length(const char *text)
{
	const char *end;

	if (*text == '#' || !strncmp(text, "//", 2))
		return strcspn(text, "\r\n");
	if (!strncmp(text, "/*", 2) && (end = strstr(text + 2, "*/")))
		return end + 2 - text;
	if (*text == '\'' && text[1]) {
		end = text + (text[1] == '\\' && text[2] ? 3 : 2);
		return end + (*end == '\'') - text;
	}
	if (*text != '"')
		return 1;
	for (end = text + 1; *end && *end != '"'; end++)
		end += *end == '\\' && end[1];
	return end + !!*end - text;
}

/* LLVM ends a .rept only at the start of a line. */
static void split_statements(const char *text, struct buffer *source)
{
	for (size_t length; *text; text += length) {
		length = token_length(text);
		buffer_append(source, *text == ';' ? "\n" : text, length);
	}
}

static struct attempt try_syntax(const char *name, const char *text, const char *syntax)
{
	struct attempt attempt = { 0 };
	struct buffer source = { 0 };

	buffer_printf(&source, "%s\n# 1 \"%s\"\n", syntax, name);
	split_statements(text, &source);
	buffer_printf(&source, "\n");
	if (llvm_assemble(&(struct llvm_job){ name, &source }, &attempt.result) &&
	    !elf_read(name, &attempt.result.output, &attempt.object))
		find_code(&attempt);
	buffer_free(&source);
	return attempt;
}

static void attempt_free(struct attempt *attempt)
{
	process_result_free(&attempt->result);
	object_free(attempt->object);
}

/* In one syntax, the registers of another pass for symbols. Fewer complaints win. */
static size_t faults_of(const struct attempt *attempt)
{
	return attempt->code ? !!attempt->symbol : 2 + attempt->result.errors.size;
}

static int take_code(const char *name, const struct attempt *attempt, struct buffer *code)
{
	if (!attempt->code) {
		fputs(buffer_text(&attempt->result.errors), stderr);
		return fail(
			EINVAL,
			"cannot assemble %s; write it for the GNU assembler, all in one syntax, "
			"with ';' between instructions",
			name);
	}
	if (attempt->symbol)
		return fail(EINVAL,
			    "%s needs the address of '%s', but nothing is linked with it; reach "
			    "memory through a register, each of which points at some",
			    name, attempt->symbol);
	if (attempt->stray)
		return fail(EINVAL,
			    "%s has bytes in '%s', which would not run; leave out the change of "
			    "section",
			    name, attempt->stray);
	if (attempt->code->bytes.size > MOST_BYTES)
		return fail(E2BIG,
			    "%s has %zu bytes, and may have %d; shorten it, or make it a function "
			    "for 'ordo explore'",
			    name, attempt->code->bytes.size, MOST_BYTES);
	if (attempt->code->bytes.size)
		buffer_append(code, attempt->code->bytes.bytes, attempt->code->bytes.size);
	return 0;
}

int snippet_assemble(const char *name, const char *text, struct buffer *code)
{
	struct attempt best = try_syntax(name, text, isa.syntaxes[0]);
	int err;

	for (const char *const *syntax = isa.syntaxes + 1; *syntax && faults_of(&best); syntax++) {
		struct attempt other = try_syntax(name, text, *syntax);

		if (faults_of(&other) < faults_of(&best))
			SWAP(best, other);
		attempt_free(&other);
	}
	err = take_code(name, &best, code);
	attempt_free(&best);
	return err;
}
