// SPDX-License-Identifier: GPL-2.0-or-later
/* Assembly to an object: GNU's dialect in either syntax, and NASM's. */
#include <ctype.h>
#include <fnmatch.h>
#include <libgen.h>
#include <regex.h>
#include <stdio.h>

#include "target/target.h"
#include "toolchain/flags.h"
#include "toolchain/llvm.h"
#include "toolchain/unit.h"

/* Debugging information puts these at the addresses of the labels that name blocks. */
static bool is_for_debuggers(const char *label)
{
	static const char *const prefixes[] = { ".LVL",	 ".LFB",    ".LFE",   ".LBE",
						".LBI",	 ".LASF",   ".LLST",  ".LVUS",
						".Ltmp", ".Lfunc_", ".Linfo_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(label, prefixes[i]))
			return true;
	/* gcc's .LBB2 is a lexical block, and clang's .LBB0_2 a basic one. */
	return starts_with(label, ".LBB") && label[strspn(label, ".LB0123456789")] == ':';
}

static void print_labels(const char *text, bool for_debuggers, struct buffer *assembly)
{
	for (const char *label = text; (label = strstr(label, ".L")); label += 2) {
		int length = 2;

		while (isalnum((u8)label[length]) || label[length] == '_' || label[length] == '.')
			length++;
		if (label[length] == ':' && (label == text || isspace((u8)label[-1])) &&
		    is_for_debuggers(label) == for_debuggers)
			buffer_printf(assembly,
				      ".ifdef %.*s\n.quad %.*s\n.asciz \"%.*s\"\n.endif\n", length,
				      label, length, label, length, label);
	}
}

/* The assembler forgets .L labels, but users name blocks by them. The first at an address counts.
 */
static void print_with_labels(const struct buffer *text, struct buffer *assembly)
{
	buffer_printf(assembly, "%s\n.pushsection %s,\"e\"\n", buffer_text(text), LABEL_SECTION);
	print_labels(buffer_text(text), false, assembly);
	print_labels(buffer_text(text), true, assembly);
	buffer_printf(assembly, ".popsection\n");
}

/* Without a compiler, it is LLVM's assembler, which starts faster but takes no flags. */
static bool assemble_as(const struct unit *unit, const struct compiler *compiler,
			const char *syntax, struct process_result *result)
{
	struct buffer text = { 0 };
	bool succeeded;

	/* The line marker makes errors name the user's file and line. */
	buffer_printf(&text, "%s\n# 1 \"", syntax);
	for (const char *letter = unit->path; *letter; letter++)
		buffer_append(&text, strchr("\"\\\n", *letter) ? "?" : letter, 1);
	buffer_printf(&text, "\"\n");
	print_with_labels(&unit->contents, &text);
	if (compiler)
		succeeded = compiler_run(compiler, &unit->flags, "-c -x assembler", NULL, &text,
					 result);
	else
		succeeded = llvm_assemble(&(struct llvm_job){ unit->path, &text }, result);
	buffer_free(&text);
	return succeeded;
}

/* Another syntax than the usual may come without its directive. Fewer complaints win. */
static bool assemble_any_syntax(const struct unit *unit, const struct compiler *compiler,
				struct process_result *result)
{
	bool succeeded = assemble_as(unit, compiler, isa.syntaxes[0], result);

	for (const char *const *syntax = isa.syntaxes + 1; *syntax && !succeeded; syntax++) {
		struct process_result other;

		succeeded = assemble_as(unit, compiler, *syntax, &other);
		if (succeeded || other.errors.size < result->errors.size)
			SWAP(*result, other);
		process_result_free(&other);
	}
	return succeeded;
}

static int finish_assembling(struct unit *unit, struct process_result *result)
{
	if (!result->status || result->timed_out || tool_is_missing(result) || unit->options->quiet)
		return unit_finish_step(unit, unit->compiler.name, result);
	fputs(buffer_text(&result->errors), stderr);
	process_result_free(result);
	return fail(
		EINVAL,
		"cannot assemble %s; ordo takes x86-64 assembly for the GNU assembler, in AT&T or "
		"Intel syntax, or for NASM (name it .nasm). For another dialect, give the object",
		unit->path);
}

int unit_assemble_quickly(struct unit *unit)
{
	struct process_result result;

	assemble_any_syntax(unit, NULL, &result);
	return finish_assembling(unit, &result);
}

int unit_assemble_generated(struct unit *unit)
{
	struct process_result result;
	struct buffer text = { 0 };

	print_with_labels(&unit->contents, &text);
	compiler_run(&unit->compiler, &unit->flags, "-c -x assembler", NULL, &text, &result);
	buffer_free(&text);
	return unit_finish_step(unit, unit->compiler.name, &result);
}

static bool has_line(const struct buffer *text, const char *pattern)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB))
		return false;
	found = !regexec(&compiled, buffer_text(text), 0, NULL, 0);
	regfree(&compiled);
	return found;
}

static bool is_for_nasm(const struct unit *unit)
{
	static const char nasm_only[] = "^[ \t]*(%(include|define|macro|use)|"
					"\\[?(section|segment|global|bits|default))[ \t]+[^ \t:=]";
	static const char gnu_only[] = "^[ \t]*\\.(globa?l|text|section|intel_syntax)([ \t]|$)";

	return !fnmatch("*.nasm", unit->path, FNM_CASEFOLD) ||
	       (!has_line(&unit->contents, gnu_only) && has_line(&unit->contents, nasm_only));
}

static void choose_nasm_flags(struct unit *unit)
{
	char *path = xstrdup(unit->path), *beside = xasprintf("-I%s/", dirname(path));

	words_free(&unit->flags);
	words_add(&unit->flags, "-felf64");
	for (size_t i = 0; i < unit->cflags.count; i++) {
		const char *flag = unit->cflags.at[i];

		if (fnmatch("-[DUI]*", flag, 0))
			continue;
		words_add(&unit->flags, flag);
		if (!flag[2] && i + 1 < unit->cflags.count)
			words_add(&unit->flags, unit->cflags.at[++i]);
	}
	words_add(&unit->flags, beside);
	free(beside);
	free(path);
}

static int assemble_with_nasm(struct unit *unit)
{
	struct process_result result;
	struct buffer text = { 0 };
	struct words argv = { 0 };

	compiler_free(&unit->compiler);
	compiler_init(&unit->compiler, "nasm");
	choose_nasm_flags(unit);
	words_add(&argv, "nasm");
	words_add_all(&argv, &unit->flags);
	words_add(&argv, "/dev/stdin");
	buffer_printf(&text, "%%line 0+1 %s\n%s", unit->path, buffer_text(&unit->contents));
	tool_run_to_file(&argv, &text, &result);
	words_free(&argv);
	buffer_free(&text);
	if (!tool_is_missing(&result))
		return unit_finish_step(unit, "nasm", &result);
	process_result_free(&result);
	return fail(
		ENOENT,
		"%s is written for NASM, which is not installed; run 'apt install nasm', or give "
		"the object from 'nasm -f elf64'",
		unit->path);
}

/* The two assemblers each reject some of what the other's compiler writes. */
static void try_other_assembler(struct unit *unit, struct process_result *result)
{
	struct process_result retried;
	struct compiler other;

	compiler_init(&other, unit->compiler.family == COMPILER_CLANG ? "gcc" : NULL);
	compiler_identify(&other, &unit->flags);
	if (assemble_any_syntax(unit, &other, &retried)) {
		SWAP(*result, retried);
		SWAP(unit->compiler, other);
	}
	process_result_free(&retried);
	compiler_free(&other);
}

int unit_assemble(struct unit *unit)
{
	struct process_result result;

	unit_clean_text(&unit->contents);
	if (is_for_nasm(unit))
		return assemble_with_nasm(unit);
	if (!unit->options->cc && strstr(buffer_text(&unit->contents), ".ident\t\"GCC: ")) {
		compiler_free(&unit->compiler);
		compiler_init(&unit->compiler, "gcc");
	}
	words_free(&unit->flags);
	words_add_all(&unit->flags, &unit->cflags);
	compiler_identify(&unit->compiler, &unit->flags);
	if (!assemble_any_syntax(unit, &unit->compiler, &result) &&
	    !(unit->options->cc && tool_is_missing(&result)))
		try_other_assembler(unit, &result);
	*unit->compiler.cpu = '\0';
	return finish_assembling(unit, &result);
}
