// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/compile.h"

#include <unistd.h>

#include "object/annotation.h"
#include "object/archive.h"
#include "object/elf.h"
#include "object/provenance.h"
#include "object/signature.h"
#include "toolchain/flags.h"
#include "toolchain/unit.h"

static bool has_suffix(const char *path, const char *suffixes)
{
	const char *suffix = strrchr(path, '.'),
		   *found = suffix ? strcasestr(suffixes, suffix) : NULL;

	return found && found[strlen(suffix)] == ' ';
}

bool compile_is_source(const char *path)
{
	return has_suffix(path, ".c .i .cc .cpp .cxx .c++ ");
}

bool compile_is_ir(const char *path)
{
	return has_suffix(path, ".ll .bc ");
}

bool compile_is_llvms(const char *path, const struct compile_options *options)
{
	return compile_is_ir(path) || (compile_is_source(path) && !options->cc);
}

static int preprocess_assembly(struct unit *unit)
{
	struct process_result result;

	unit_choose_flags(unit, unit->options->march ?: "native");
	compiler_run(&unit->compiler, &unit->flags, "-E", unit->path, NULL, &result);
	return unit_finish_step(unit, unit->compiler.name, &result);
}

static int translate(struct unit *unit)
{
	const char *path = unit->path, *start = buffer_text(&unit->contents);

	if (!unit->contents.size)
		return fail(EINVAL, "%s is empty; give a file that defines the kernel", path);
	if (starts_with(start, "BC\xc0\xde"))
		return unit_compile_ir(unit, unit->options->march);
	if (starts_with(start, "\x64\x86") || starts_with(start, "MZ\x90") ||
	    starts_with(start, "\xcf\xfa\xed\xfe"))
		return fail(ENOEXEC, "%s is built for Windows or macOS; build it for x86-64 Linux",
			    path);
	if (has_suffix(path, ".a .so ") && (strstr(start, "GROUP") || strstr(start, "INPUT")))
		return fail(EINVAL, "%s is a linker script; give the library that it names", path);
	if (has_suffix(path, ".rs "))
		return fail(EINVAL, "%s is Rust; give the object from 'rustc -O --emit=obj'", path);
	if (!compile_is_source(path) && !has_suffix(path, ".ll .s .asm .nasm "))
		return fail(
			EINVAL,
			"%s is no ELF object, archive or LLVM bitcode, and its name does not end "
			"in .c, .cpp, .ll, .s, .S or .asm; rename it if it is source code",
			path);
	if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff") ||
	    strlen(start) != unit->contents.size)
		return fail(EINVAL, "%s is UTF-16 or binary; save it as UTF-8 text", path);
	if (has_suffix(path, ".ll ")) {
		unit_clean_text(&unit->contents);
		return unit_compile_ir(unit, unit->options->march);
	}
	if (ends_with(path, ".S"))
		return preprocess_assembly(unit) ?: unit_assemble(unit);
	return has_suffix(path, ".s .asm .nasm ") ? unit_assemble(unit) : unit_compile_c(unit);
}

static void annotate(struct unit *unit)
{
	const struct compiler *compiler = &unit->compiler;
	struct buffer flags = { 0 }, contents = { 0 };

	if (unit->signatures.size)
		annotation_add(&unit->contents, SIGNATURE_SECTION, &unit->signatures);
	vec_for_each(flag, &unit->flags)
		buffer_printf(&flags, "%s%s", flags.size ? " " : "", *flag);
	provenance_print(&(struct provenance){ compiler->name, compiler->version, compiler->cpu,
					       buffer_text(&flags) },
			 &contents);
	annotation_add(&unit->contents, PROVENANCE_SECTION, &contents);
	buffer_free(&contents);
	buffer_free(&flags);
}

/* Takes over the contents. */
static int compile_contents(const char *path, struct buffer *contents,
			    const struct compile_options *options, struct program *program)
{
	struct object *object;
	struct unit unit;
	int err = 0;

	unit_init(&unit, path, options);
	SWAP(unit.contents, *contents);
	if (!starts_with(buffer_text(&unit.contents), ELFMAG)) {
		err = translate(&unit);
		if (!err)
			annotate(&unit);
	}
	err = err ?: elf_read(path, &unit.contents, &object);
	if (!err)
		vec_push(&program->objects, object);
	unit_free(&unit);
	return err;
}

int compile_assembly(const char *name, const char *text, struct object **object)
{
	const struct compile_options options = { 0 };
	struct unit unit;
	int err;

	*object = NULL;
	unit_init(&unit, name, &options);
	buffer_append(&unit.contents, text, strlen(text));
	err = unit_assemble_quickly(&unit) ?: elf_read(name, &unit.contents, object);
	unit_free(&unit);
	return err;
}

bool compile_to_scalar_ir(const char *path, const struct compile_options *options,
			  struct buffer *ir)
{
	struct compile_options own = *options;
	struct unit unit;
	int err;

	own.quiet = true;
	own.cc = own.passes = NULL;
	unit_init(&unit, path, &own);
	err = buffer_read_file(&unit.contents, path, INPUT_MAX_BYTES);
	if (!err && compile_is_source(path))
		err = unit_make_scalar_ir(&unit);
	else if (has_suffix(path, ".ll "))
		unit_clean_text(&unit.contents);
	SWAP(*ir, unit.contents);
	unit_free(&unit);
	return !err;
}

struct inputs {
	const struct compile_options *options;
	struct program *program;
	VEC(struct archive *) archives;
};

/* Cuts "lib.a(member.o)" in two and returns the member, unless a file has that very name. */
static const char *split_member(char *path)
{
	char *parenthesis = strrchr(path, '(');

	if (!parenthesis || !ends_with(path, ")") || access(path, F_OK) == 0)
		return NULL;
	path[strlen(path) - 1] = '\0';
	*parenthesis = '\0';
	return parenthesis + 1;
}

static int add_operand(struct inputs *inputs, const char *operand)
{
	char *path = xstrdup(operand);
	const char *member = split_member(path);
	struct buffer contents = { 0 };
	struct archive *archive = NULL;
	int err = buffer_read_file(&contents, path, INPUT_MAX_BYTES);

	if (!err && archive_is_one(&contents))
		err = archive_open(path, &contents, &archive);
	else if (!err && member)
		err = fail(EINVAL, "%s is no archive, so it has no member %s", path, member);
	else if (!err)
		err = compile_contents(path, &contents, inputs->options, inputs->program);
	if (archive)
		vec_push(&inputs->archives, archive);
	if (archive && member)
		err = archive_take_member(archive, member, inputs->program);
	buffer_free(&contents);
	free(path);
	return err;
}

static int take_function(struct inputs *inputs, const char *name)
{
	int err = 0;

	vec_for_each(archive, &inputs->archives)
		if (!err && !program_has_function(inputs->program, name))
			err = archive_take_function(*archive, name, inputs->program);
	return err;
}

static int take_kernel(struct inputs *inputs)
{
	const char *name = compile_function(inputs->options);
	int err = take_function(inputs, name);

	if (err || inputs->program->objects.count || !inputs->archives.count)
		return err;
	return archive_report_missing(inputs->archives.at[0], name);
}

/* The order of the operands does not matter, as within a linker's group. */
static int take_needed(struct inputs *inputs)
{
	size_t before = 0;
	int err = 0;

	while (!err && before != inputs->program->objects.count) {
		before = inputs->program->objects.count;
		vec_for_each(archive, &inputs->archives)
			err = err ?: archive_take_needed(*archive, inputs->program);
	}
	return err;
}

static void free_archives(struct inputs *inputs)
{
	vec_for_each(archive, &inputs->archives)
		archive_free(*archive);
	vec_free(&inputs->archives);
}

int compile_inputs(const struct words *paths, const struct compile_options *options,
		   struct program *program)
{
	struct inputs inputs = { options, program };
	int err = 0;

	vec_for_each(path, paths)
		err = err ?: add_operand(&inputs, *path);
	err = err ?: take_kernel(&inputs);
	err = err ?: take_function(&inputs, compile_entry(options));
	/* A library's own function of the default name is not meant for ordo. */
	if (!err && options->prepare)
		err = take_function(&inputs, options->prepare);
	err = err ?: take_needed(&inputs);
	free_archives(&inputs);
	return err;
}

int compile_file(const char *path, const struct compile_options *options, struct object **object)
{
	struct program program = { 0 };
	struct inputs inputs = { options, &program };
	int err = add_operand(&inputs, path);

	if (!err && !program.objects.count)
		err = take_kernel(&inputs);
	*object = NULL;
	if (!err && program.objects.count)
		SWAP(*object, program.objects.at[0]);
	program_free(&program);
	free_archives(&inputs);
	return err;
}

void compile_list_macros(const struct compile_options *options, struct buffer *macros)
{
	struct process_result result;
	struct unit unit;

	unit_init(&unit, NULL, options);
	unit_choose_flags(&unit, options->march ?: "native");
	if (compiler_run(&unit.compiler, &unit.flags, "-dM -E -x c", "/dev/null", NULL, &result))
		buffer_append(macros, result.output.bytes, result.output.size);
	process_result_free(&result);
	unit_free(&unit);
}

static bool has_flags(const struct compile_options *options,
		      bool (*match)(const struct words *flags))
{
	struct unit unit;
	bool has;

	unit_init(&unit, NULL, options);
	unit_choose_flags(&unit, NULL);
	compiler_identify(&unit.compiler, &unit.flags);
	has = !unit.compiler.family || match(&unit.compiler.effective) || match(&unit.flags) ||
	      match(&unit.compiler.command);
	unit_free(&unit);
	return has;
}

feature_set compile_features(const char *path, const struct compile_options *options)
{
	struct buffer macros = { 0 };
	feature_set features;

	if (options->march || compile_is_source(path))
		compile_list_macros(options, &macros);
	features = features_from_macros(buffer_text(&macros));
	buffer_free(&macros);
	if (compile_is_source(path) && !has_flags(options, flags_forbid_red_zone))
		features |= FEATURE_RED_ZONE;
	return features;
}

bool compile_constrains_code(const struct compile_options *options)
{
	return has_flags(options, flags_constrain_code);
}
