// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/hosted_build.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/process.h"
#include "base/random.h"
#include "base/words.h"
#include "exec/hosted_callers.h"
#include "exec/imports.h"
#include "object/elf.h"

#define TOOL_SECONDS 60.0
#define PADDING_STEP 64

__asm__(".pushsection .rodata\n"
	"hosted_runtime: .incbin \"" HOSTED_OBJECT "\"\n"
	"hosted_runtime_end:\n"
	".popsection");
extern const u8 hosted_runtime[], hosted_runtime_end[];

struct hosted_builder {
	const struct workload *workload;
	VEC(int) files;	     /* all that are open */
	struct words common; /* the inputs of every link; empty until they are made */
	bool needs_fixed;    /* the code is not position-independent */
	struct table keys;   /* of the programs */
	VEC(int) programs;
};

struct hosted_builder *hosted_builder_create(const struct workload *workload)
{
	return xmemdup(&(struct hosted_builder){ workload, .keys = { sizeof(u64) } },
		       sizeof(struct hosted_builder));
}

static void close_files_from(struct hosted_builder *builder, size_t first)
{
	while (builder->files.count > first)
		close(builder->files.at[--builder->files.count]);
}

void hosted_builder_free(struct hosted_builder *builder)
{
	close_files_from(builder, 0);
	vec_for_each(program, &builder->programs)
		close(*program);
	vec_free(&builder->files);
	vec_free(&builder->programs);
	words_free(&builder->common);
	table_free(&builder->keys);
	free(builder);
}

/* Adds to `argv` a path by which children can open a new file with those bytes. */
static int add_file(struct hosted_builder *builder, const void *bytes, size_t size,
		    struct words *argv, struct buffer *why)
{
	int file = memfd_create("ordo", 0),
	    err = file < 0 ? -errno : write_fully(file, bytes, size);
	char *path = xasprintf("/proc/self/fd/%d", file);

	vec_push(&builder->files, file);
	words_add(argv, path);
	free(path);
	if (err)
		buffer_printf(why, "cannot write its files: %s", strerror(-err));
	return err ? -ENOEXEC : 0;
}

/* Takes over the object. */
static int add_object(struct hosted_builder *builder, struct object *object, struct words *argv,
		      struct buffer *why)
{
	struct buffer file = { 0 };
	int err = elf_write(object, &file) ?: add_file(builder, file.bytes, file.size, argv, why);

	buffer_free(&file);
	object_free(object);
	return err;
}

/* Frees the words. */
static int run_cc(struct words *argv, struct buffer *why)
{
	struct process_result result;
	bool succeeded = process_run(argv->at, TOOL_SECONDS, &result);
	const char *errors = buffer_text(&result.errors);

	if (!succeeded)
		buffer_printf(why, *errors ? "cc says '%.*s'" : "cc does not work; install gcc%.*s",
			      (int)strcspn(errors, "\n"), errors);
	process_result_free(&result);
	words_free(argv);
	return succeeded ? 0 : -ENOEXEC;
}

static int add_callers(struct hosted_builder *builder, struct buffer *why)
{
	struct words argv = { 0 };
	struct buffer source = { 0 };
	int err = add_file(builder, "", 0, &builder->common, why);

	hosted_callers_print(builder->workload, &source);
	words_split(&argv, "cc -O2 -fPIE -pipe -w -c -x c -o", ' ');
	words_add(&argv, *vec_last(&builder->common));
	err = err ?: add_file(builder, source.bytes, source.size, &argv, why);
	err = err ?: run_cc(&argv, why);
	words_free(&argv);
	buffer_free(&source);
	return err;
}

/* Like an image, a program may lack what only its other functions need. */
static void define_missing(const struct program *program, struct object *object)
{
	u32 section = object_add_section(object, ".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE);

	object->sections.at[section].size = IMAGE_PAGE;
	vec_for_each(user, &program->objects)
		vec_for_each(symbol, &(*user)->symbols)
			if (symbol->section == SHN_UNDEF && symbol->binding == STB_GLOBAL &&
			    symbol->type != STT_TLS && !starts_with(symbol->name, "__") &&
			    !equals(symbol->name, "_GLOBAL_OFFSET_TABLE_") &&
			    !imports_find(symbol->name).address)
				*vec_add(&object->symbols) = (struct symbol){
					xstrdup(symbol->name), 0, 0, section, STT_NOTYPE, STB_WEAK
				};
}

/* What the object has only in part is refilled, or mapped, when the program runs. */
static struct object *make_data(const struct workload *workload)
{
	struct input_data data = workload_data(workload);
	struct object *object = input_data_make_object(&data, (struct stimulus){ 0 });

	vec_for_each(section, &object->sections) {
		if (section->bytes.size == section->size)
			continue;
		free(section->name);
		section->name = xstrdup(".bss");
		section->type = SHT_NOBITS;
		buffer_free(&section->bytes);
	}
	define_missing(workload->program, object);
	return object;
}

static struct object *with_aliases(const struct workload *workload, const struct object *original,
				   struct object *object)
{
	const struct callable callables[] = { workload->entry, workload->prepare };
	const char *const names[] = { STUB_CALLEE, STUB_PREPARE };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct symbol alias;

		if (callables[i].object != original)
			continue;
		alias = object->symbols.at[callables[i].symbol];
		alias.name = xstrdup(names[i]);
		alias.binding = STB_GLOBAL;
		vec_push(&object->symbols, alias);
	}
	return object;
}

static int make_common(struct hosted_builder *builder, struct buffer *why)
{
	const struct workload *workload = builder->workload;
	struct stub_options options = workload_stub_options(workload);
	struct words *common = &builder->common;
	struct object *stub;
	int err = add_callers(builder, why);

	options.is_hosted = true;
	vec_for_each(object, &workload->program->objects)
		if (!err && *object != workload->function->object)
			err = add_object(builder,
					 with_aliases(workload, *object, object_clone(*object)),
					 common, why);
	err = err ?: add_object(builder, make_data(workload), common, why);
	err = err ?: workload_assemble_stub(&options, &stub);
	err = err ?: add_object(builder, stub, common, why);
	return err
		       ?: add_file(builder, hosted_runtime,
				   (uintptr_t)hosted_runtime_end - (uintptr_t)hosted_runtime,
				   common, why);
}

static struct object *make_padding(u32 build)
{
	static const struct {
		const char *name;
		u64 flags;
	} kinds[] = { { ".text", SHF_EXECINSTR }, { ".rodata" }, { ".data", SHF_WRITE } };
	struct object *object = xcalloc(1, sizeof(*object));
	struct random random = { build };

	object->name = xstrdup("padding");
	object_add_section(object, "", SHT_NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct section *section;

		object_add_section(object, kinds[i].name, SHT_PROGBITS, SHF_ALLOC | kinds[i].flags);
		section = vec_last(&object->sections);
		section->size =
			PADDING_STEP * (1 + random_below(&random, IMAGE_PAGE / PADDING_STEP));
		buffer_extend(&section->bytes, section->size);
	}
	return object;
}

static bool uses_cxx(const struct program *program)
{
	vec_for_each(object, &program->objects)
		vec_for_each(symbol, &(*object)->symbols)
			if (symbol->section == SHN_UNDEF && (starts_with(symbol->name, "_Z") ||
							     starts_with(symbol->name, "__gxx") ||
							     starts_with(symbol->name, "__cxa")))
				return true;
	return false;
}

/* The version comes after all else, so that what lies around it is the same for each. */
static int link_once(struct hosted_builder *builder, const struct version *version, u32 build,
		     int *program, struct buffer *why)
{
	const struct workload *workload = builder->workload;
	size_t lasting = builder->files.count;
	struct words argv = { 0 };
	int err;

	words_split(&argv, "cc -fno-lto -fno-use-linker-plugin -Wl,--wrap=main,-z,noexecstack,-S",
		    ' ');
	words_add(&argv, build % 2 || builder->needs_fixed ? "-no-pie" : "-pie");
	err = add_object(builder, make_padding(build), &argv, why);
	vec_for_each(path, &builder->common)
		words_add(&argv, *path);
	err = err
		      ?: add_object(builder,
				    with_aliases(workload, workload->function->object,
						 version_to_object(version)),
				    &argv, why);
	if (uses_cxx(workload->program))
		words_add(&argv, "-l:libstdc++.so.6");
	words_split(&argv, "-lm -o", ' ');
	err = err ?: add_file(builder, "", 0, &argv, why);
	err = err ?: run_cc(&argv, why);
	if (!err) {
		/* Linux runs no file that is open for writing. */
		char *path = xasprintf("/proc/self/fd/%d", *vec_last(&builder->files));

		*program = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	words_free(&argv);
	close_files_from(builder, lasting);
	return err;
}

static u64 key_of(const struct version *version, u32 build)
{
	u64 key = XXH3_64bits_withSeed(version->code.bytes.bytes, version->code.bytes.size,
				       hash_with(version_lead(version), build));

	vec_for_each(relocation, &version->code.relocations)
		key = hash_with(hash_with(key, relocation->symbol), relocation->addend);
	return key;
}

int hosted_builder_link(struct hosted_builder *builder, const struct version *version, u32 build,
			int *program, struct buffer *why)
{
	u64 key = key_of(version, build);
	s64 known = table_find(&builder->keys, &key);
	int err = builder->common.count ? 0 : make_common(builder, why);

	if (err || known >= 0) {
		*program = err ? -1 : builder->programs.at[known];
		return err;
	}
	err = link_once(builder, version, build, program, why);
	if (err && !builder->programs.count) {
		builder->needs_fixed = true;
		buffer_truncate(why, 0);
		err = link_once(builder, version, build, program, why);
	}
	if (!err) {
		table_add(&builder->keys, &key);
		vec_push(&builder->programs, *program);
	}
	return err;
}
