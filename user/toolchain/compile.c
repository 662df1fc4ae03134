// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/compile.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "object/elf.h"
#include "object/signature.h"
#include "toolchain/llvm.h"
#include "toolchain/source.h"

#define ASSEMBLER "the assembler"

struct unit {
	const char *path;
	const struct compile_options *options;
	struct buffer contents; /* each step replaces them with its product */
	struct words cflags;
};

const char *compile_clang(void)
{
	return access(LLVM_BINDIR "/clang", X_OK) == 0 ? LLVM_BINDIR "/clang" : "clang";
}

static void report_failure(const struct unit *unit, const char *tool,
			   const struct process_result *result)
{
	fputs(buffer_text(&result->errors), stderr);
	if (result->timed_out)
		notice("%s took over %d s on %s; move the kernel to a smaller file", tool,
		       COMPILE_SECONDS, unit->path);
	else if (WIFEXITED(result->status) && WEXITSTATUS(result->status) == PROCESS_MISSING)
		notice("cannot run %s to compile %s; install it, or name a compiler with --cc",
		       tool, unit->path);
	else if (strstr(buffer_text(&result->errors), "not a recognized processor"))
		notice("LLVM does not know the CPU for %s; choose one that 'llc -mcpu=help' lists "
		       "with --march",
		       unit->path);
	else if (equals(tool, ASSEMBLER))
		notice("cannot assemble %s; ordo takes x86-64 assembly as the GNU assembler does, in "
		       "AT&T or Intel syntax. For another dialect, give the object",
		       unit->path);
	else
		notice("cannot compile %s: %s failed", unit->path, tool);
}

/* Ends a step: its product becomes the unit's contents. */
static int finish_step(struct unit *unit, const char *tool, struct process_result *result)
{
	bool failed = result->status != 0;

	if (!failed)
		SWAP(unit->contents, result->output);
	else if (!unit->options->quiet)
		report_failure(unit, tool, result);
	process_result_free(result);
	return failed ? -EINVAL : 0;
}

/* Runs a compiler driver on the unit's file. `mode` comes last, so that the user's flags yield. */
static bool run_driver(const struct unit *unit, const char *driver, const char *mode,
		       struct process_result *result)
{
	const struct compile_options *options = unit->options;
	char *level = xasprintf("-O%s", options->level ?: "2");
	char *march = xasprintf("-march=%s", options->march ?: "native");
	char *path = xasprintf("%s%s", strchr("-@", *unit->path) ? "./" : "", unit->path);
	struct words argv = { 0 };
	bool succeeded;

	/* As in make's CC, a wrapper may come first. */
	if (access(driver, X_OK) == 0 || !strchr(driver, ' '))
		words_add(&argv, driver);
	else
		words_split_quoted(&argv, driver);
	words_add(&argv, level);
	words_add(&argv, march);
	words_add(&argv, "-fPIE");
	vec_for_each(flag, &unit->cflags)
		words_add(&argv, *flag);
	words_split_quoted(&argv, mode);
	words_split_quoted(&argv, "-g0 -o -");
	words_add(&argv, path);
	succeeded = process_run(argv.at, COMPILE_SECONDS, result);
	words_free(&argv);
	free(level);
	free(march);
	free(path);
	return succeeded;
}

/* Removes what editors add and LLVM rejects: a byte order mark and carriage returns. */
static void clean_text(struct buffer *text)
{
	size_t kept = 0;

	for (size_t i = starts_with(buffer_text(text), "\xef\xbb\xbf") ? 3 : 0; i < text->size; i++)
		if (text->bytes[i] != '\r')
			text->bytes[kept++] = text->bytes[i];
		else if (text->bytes[i + 1] != '\n')
			text->bytes[kept++] = '\n';
	buffer_truncate(text, kept);
}

/* The assembler forgets .L labels, but users name blocks by them. */
static void print_label_section(const char *text, struct buffer *assembly)
{
	buffer_printf(assembly, "\n.pushsection %s,\"e\"\n", LABEL_SECTION);
	for (const char *label = text; (label = strstr(label, ".L")); label += 2) {
		int length = 2;

		while (isalnum((u8)label[length]) || label[length] == '_' || label[length] == '.')
			length++;
		if (label[length] == ':' && (label == text || isspace((u8)label[-1])))
			buffer_printf(assembly,
				      ".ifdef %.*s\n.quad %.*s\n.asciz \"%.*s\"\n.endif\n", length,
				      label, length, label, length, label);
	}
	buffer_printf(assembly, ".popsection\n");
}

static bool assemble_as(const struct unit *unit, const char *syntax, struct process_result *result)
{
	struct buffer text = { 0 };
	struct llvm_job job = { .name = unit->path, .input = &text };
	bool succeeded;

	/* The line marker makes errors name the user's file and line. */
	buffer_printf(&text, "%s\n# 1 \"", syntax);
	for (const char *letter = unit->path; *letter; letter++)
		buffer_append(&text, strchr("\"\\\n", *letter) ? "?" : letter, 1);
	buffer_printf(&text, "\"\n%s", buffer_text(&unit->contents));
	print_label_section(buffer_text(&unit->contents), &text);
	succeeded = llvm_assemble(&job, result);
	buffer_free(&text);
	return succeeded;
}

static int assemble(struct unit *unit)
{
	struct process_result result, as_intel;

	clean_text(&unit->contents);
	if (!assemble_as(unit, ".att_syntax", &result)) {
		/* Intel syntax may come without its directive. Fewer complaints win. */
		if (assemble_as(unit, ".intel_syntax noprefix", &as_intel) ||
		    as_intel.errors.size < result.errors.size)
			SWAP(result, as_intel);
		process_result_free(&as_intel);
	}
	return finish_step(unit, ASSEMBLER, &result);
}

static int generate_code(struct unit *unit, const char *march)
{
	struct words flags = { 0 };
	struct llvm_job job = { .name = unit->path,
				.input = &unit->contents,
				.march = march,
				.flags = &flags,
				.passes = unit->options->passes };
	const char *level = unit->options->level ?: "2";
	struct process_result result;

	for (size_t i = 0; i < unit->cflags.count; i++) {
		const char *flag = unit->cflags.at[i];

		if (equals(flag, "-mllvm") && i + 1 < unit->cflags.count)
			words_add(&flags, unit->cflags.at[++i]);
		else if (starts_with(flag, "-O"))
			level = flag[2] ? flag + 2 : "1";
		else if (!strcasecmp(flag, "-fno-pic") || !strcasecmp(flag, "-fno-pie"))
			job.fixed_address = true;
	}
	job.level = isdigit((u8)*level) ? MIN(*level - '0', 3) : equals(level, "fast") ? 3 : 2;
	llvm_compile(&job, &result);
	words_free(&flags);
	return finish_step(unit, "LLVM", &result);
}

/* Another compiler's assembly says nothing of types or volatile, so clang is asked for those. */
static void append_signatures(struct unit *unit)
{
	struct process_result ir, described = { 0 };
	struct llvm_job job = { .name = unit->path, .input = &ir.output };
	struct unit plain = { .path = unit->path, .options = unit->options };

	/* Of the flags, clang gets only those that cannot be the other compiler's own. */
	for (size_t i = 0; i < unit->cflags.count; i++)
		if (!starts_with(unit->cflags.at[i], "-f") &&
		    !starts_with(unit->cflags.at[i], "--param"))
			words_add(&plain.cflags, unit->cflags.at[i]);
	if (!run_driver(&plain, compile_clang(), "-w -c -emit-llvm", &ir) ||
	    !llvm_describe(&job, &described))
		signature_print(&(struct signature){ .ordered_memory = true }, SIGNATURE_OF_ALL,
				&described.output);
	process_result_free(&ir);
	if (run_driver(unit, unit->options->cc, "-E", &ir))
		source_print_reserved(buffer_text(&ir.output), &described.output);
	vec_for_each(flag, &unit->cflags)
		if (starts_with(*flag, "-ffixed-") || starts_with(*flag, "-fcall-"))
			signature_print_reserved(strrchr(*flag, '-') + 1, &described.output);
	buffer_printf(&unit->contents, "\n.pushsection %s,\"e\"\n.byte 10", SIGNATURE_SECTION);
	for (size_t i = 0; i < described.output.size; i++)
		buffer_printf(&unit->contents, ",%d", described.output.bytes[i]);
	buffer_printf(&unit->contents, "\n.popsection\n");
	process_result_free(&ir);
	process_result_free(&described);
	words_free(&plain.cflags);
}

static int compile_c(struct unit *unit)
{
	const char *cc = unit->options->cc;
	struct process_result result;
	int err;

	if (!cc || equals(cc, "clang")) {
		run_driver(unit, compile_clang(), "-c -emit-llvm", &result);
		return finish_step(unit, "clang", &result) ?: generate_code(unit, NULL);
	}
	/* A gcc may go by any name, and other compilers reject its option. */
	if (!run_driver(unit, cc, "-S -ffunction-sections -fdata-sections -fno-ipa-ra", &result) &&
	    strstr(buffer_text(&result.errors), "ipa-ra")) {
		process_result_free(&result);
		run_driver(unit, cc, "-S -ffunction-sections -fdata-sections", &result);
	}
	err = finish_step(unit, cc, &result);
	if (err)
		return err;
	append_signatures(unit);
	return assemble(unit);
}

static int preprocess(struct unit *unit)
{
	const char *cc = unit->options->cc ?: compile_clang();
	struct process_result result;

	run_driver(unit, cc, "-E", &result);
	return finish_step(unit, cc, &result);
}

static bool has_suffix(const char *path, const char *suffixes)
{
	const char *suffix = strrchr(path, '.'),
		   *found = suffix ? strcasestr(suffixes, suffix) : NULL;

	return found && found[strlen(suffix)] == ' ';
}

static int make_elf(struct unit *unit)
{
	const char *path = unit->path, *start = buffer_text(&unit->contents);

	if (!unit->contents.size)
		return fail(EINVAL, "%s is empty; give a file that defines the kernel", path);
	if (starts_with(start, ELFMAG))
		return 0;
	if (starts_with(start, "BC\xc0\xde"))
		return generate_code(unit, unit->options->march);
	if (starts_with(start, "!<arch>"))
		return fail(EINVAL, "%s is an archive; take the object out with 'ar x'", path);
	if (starts_with(start, "\x64\x86") || starts_with(start, "MZ\x90") ||
	    starts_with(start, "\xcf\xfa\xed\xfe"))
		return fail(ENOEXEC, "%s is built for Windows or macOS; build it for x86-64 Linux",
			    path);
	if (!has_suffix(path, ".c .i .cc .cpp .cxx .c++ .ll .s .asm "))
		return fail(EINVAL,
			    "%s is no ELF object or LLVM bitcode, and its name does not end in .c, "
			    ".ll, .s or .S; rename it if it is source code",
			    path);
	if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff") ||
	    strlen(start) != unit->contents.size)
		return fail(EINVAL, "%s is UTF-16 or binary; save it as UTF-8 text", path);
	if (has_suffix(path, ".ll ")) {
		clean_text(&unit->contents);
		return generate_code(unit, unit->options->march);
	}
	if (ends_with(path, ".S"))
		return preprocess(unit) ?: assemble(unit);
	return has_suffix(path, ".s .asm ") ? assemble(unit) : compile_c(unit);
}

static int finish_unit(struct unit *unit, int err, struct object **object)
{
	*object = NULL;
	err = err ?: elf_read(unit->path, &unit->contents, object);
	buffer_free(&unit->contents);
	words_free(&unit->cflags);
	return err;
}

int compile_file(const char *path, const struct compile_options *options, struct object **object)
{
	struct unit unit = { .path = path, .options = options };
	int err = buffer_read_file(&unit.contents, path, INPUT_MAX_BYTES);

	words_split_quoted(&unit.cflags, options->cflags ?: "");
	return finish_unit(&unit, err ?: make_elf(&unit), object);
}

int compile_assembly(const char *name, const char *text, struct object **object)
{
	struct unit unit = { .path = name, .options = &(struct compile_options){ 0 } };

	buffer_append(&unit.contents, text, strlen(text));
	return finish_unit(&unit, assemble(&unit), object);
}

int compile_inputs(const struct words *paths, const struct compile_options *options,
		   struct program *program)
{
	vec_for_each(path, paths) {
		struct object *object;
		int err = compile_file(*path, options, &object);

		if (err)
			return err;
		vec_push(&program->objects, object);
	}
	return 0;
}
