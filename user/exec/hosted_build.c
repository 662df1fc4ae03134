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
#define WRAP_MAIN "-Wl,--wrap=main"
#define LIBRARY "-shared -Wl,-soname,libordo-kernel.so"

__asm__(".pushsection .rodata\n"
	"hosted_runtime: .incbin \"" HOSTED_OBJECT "\"\n"
	"hosted_runtime_end:\n"
	".popsection");
extern const u8 hosted_runtime[], hosted_runtime_end[];

struct hosted_builder {
	const struct workload *workload;
	VEC(int) files; /* all inputs that are open */
	VEC(int) outputs;
	struct words host;   /* ordo's part of every program; empty until it is made */
	struct words others; /* the user's objects, but for the function's */
	/* By link: the usual way fails, as the code is not position-independent enough. */
	bool is_restricted[HOSTED_LINKS];
	int library_user;  /* the executable for every library, or 0 until it is made */
	struct table keys; /* of the programs */
	VEC(struct hosted_program) programs;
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
	vec_for_each(output, &builder->outputs)
		close(*output);
	vec_free(&builder->outputs);
	vec_free(&builder->files);
	vec_free(&builder->programs);
	words_free(&builder->host);
	words_free(&builder->others);
	table_free(&builder->keys);
	free(builder);
}

/* Adds to `argv` a path by which children can open a new file with those bytes. */
static int add_file(struct hosted_builder *builder, const void *bytes, size_t size,
		    struct words *argv, struct buffer *why)
{
	int file = memfd_create("ordo", 0),
	    err = file < 0 ? -errno : write_fully(file, bytes, size);
	char *path = hosted_path_of(file);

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
	int err = add_file(builder, "", 0, &builder->host, why);

	hosted_callers_print(builder->workload, &source);
	words_split(&argv, "cc -O2 -fPIE -pipe -w -c -x c -o", ' ');
	words_add(&argv, *vec_last(&builder->host));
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

/* Another build of the object may have it at another index. */
static struct symbol counterpart(const struct object *object, struct callable callable)
{
	if (callable.symbol < object->symbols.count &&
	    equals(object->symbols.at[callable.symbol].name, callable_name(callable)) &&
	    symbol_in_section(&object->symbols.at[callable.symbol]))
		return object->symbols.at[callable.symbol];
	vec_for_each(symbol, &object->symbols)
		if (symbol_in_section(symbol) && equals(symbol->name, callable_name(callable)))
			return *symbol;
	return (struct symbol){ 0 };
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
		alias = counterpart(object, callables[i]);
		alias.name = xstrdup(names[i]);
		alias.binding = STB_GLOBAL;
		alias.visibility = STV_DEFAULT;
		vec_push(&object->symbols, alias);
	}
	return object;
}

static int make_common(struct hosted_builder *builder, struct buffer *why)
{
	const struct workload *workload = builder->workload;
	struct stub_options options = workload_stub_options(workload);
	struct words *host = &builder->host;
	struct object *stub;
	int err = add_callers(builder, why);

	options.is_hosted = true;
	vec_for_each(object, &workload->program->objects)
		if (!err && *object != workload->function->object)
			err = add_object(builder,
					 with_aliases(workload, *object, object_clone(*object)),
					 &builder->others, why);
	err = err ?: add_object(builder, make_data(workload), host, why);
	err = err ?: workload_assemble_stub(&options, &stub);
	err = err ?: add_object(builder, stub, host, why);
	return err
		       ?: add_file(builder, hosted_runtime,
				   (uintptr_t)hosted_runtime_end - (uintptr_t)hosted_runtime, host,
				   why);
}

static struct object *make_padding(enum hosted_link link)
{
	static const struct {
		const char *name;
		u64 flags;
	} kinds[] = { { ".text", SHF_EXECINSTR }, { ".rodata" }, { ".data", SHF_WRITE } };
	struct object *object = xcalloc(1, sizeof(*object));
	struct random random = { link };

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

static void add_all(struct words *argv, const struct words *paths)
{
	vec_for_each(path, paths)
		words_add(argv, *path);
}

static int start_link(struct hosted_builder *builder, enum hosted_link link, const char *flags,
		      struct words *argv, struct buffer *why)
{
	words_split(argv, "cc -fno-lto -fno-use-linker-plugin -Wl,-z,noexecstack,-S", ' ');
	words_split(argv, flags, ' ');
	return add_object(builder, make_padding(link), argv, why);
}

/* Unless `err` says that its inputs could not be written. Frees the words. */
static int finish_link(struct hosted_builder *builder, int err, struct words *argv, int *output,
		       struct buffer *why)
{
	char *path;

	if (uses_cxx(builder->workload->program))
		words_add(argv, "-l:libstdc++.so.6");
	words_split(argv, "-lm -o", ' ');
	err = err ?: add_file(builder, "", 0, argv, why);
	err = err ?: run_cc(argv, why);
	words_free(argv);
	if (err)
		return err;
	/* Linux runs no file that is open for writing. */
	path = hosted_path_of(*vec_last(&builder->files));
	*output = open(path, O_RDONLY | O_CLOEXEC);
	vec_push(&builder->outputs, *output);
	free(path);
	return 0;
}

/* The version comes after all else, so that what lies around it is the same for each. */
static int link_version(struct hosted_builder *builder, const struct version *version,
			enum hosted_link link, int *output, struct buffer *why)
{
	static const char *const flags[HOSTED_LINKS][2] = {
		[HOSTED_PIE] = { WRAP_MAIN " -pie", WRAP_MAIN " -no-pie" },
		[HOSTED_LIBRARY] = { LIBRARY, LIBRARY " -Wl,-Bsymbolic" },
		[HOSTED_FIXED] = { WRAP_MAIN " -no-pie", WRAP_MAIN " -no-pie" },
	};
	const struct workload *workload = builder->workload;
	struct words argv = { 0 };
	int err = start_link(builder, link, flags[link][builder->is_restricted[link]], &argv, why);

	if (link != HOSTED_LIBRARY)
		add_all(&argv, &builder->host);
	add_all(&argv, &builder->others);
	err = err
		      ?: add_object(builder,
				    with_aliases(workload, workload->function->object,
						 version_to_object(version)),
				    &argv, why);
	return finish_link(builder, err, &argv, output, why);
}

/* It asks for the library by a name that every version's has. */
static int link_library_user(struct hosted_builder *builder, struct buffer *why)
{
	char *library = hosted_path_of(*vec_last(&builder->files));
	struct words argv = { 0 };
	int err = start_link(builder, HOSTED_PIE, WRAP_MAIN " -pie", &argv, why);

	add_all(&argv, &builder->host);
	words_add(&argv, library);
	free(library);
	return finish_link(builder, err, &argv, &builder->library_user, why);
}

static int link_program(struct hosted_builder *builder, const struct version *version,
			enum hosted_link link, struct hosted_program *program, struct buffer *why)
{
	size_t lasting = builder->files.count;
	int output = -1, err = link_version(builder, version, link, &output, why);

	if (!err && link == HOSTED_LIBRARY && !builder->library_user)
		err = link_library_user(builder, why);
	*program = link == HOSTED_LIBRARY ? (struct hosted_program){ builder->library_user, output }
					  : (struct hosted_program){ output, -1 };
	close_files_from(builder, lasting);
	return err;
}

static u64 key_of(const struct version *version, enum hosted_link link)
{
	u64 key = XXH3_64bits_withSeed(version->code.bytes.bytes, version->code.bytes.size,
				       hash_with(version_lead(version), link));

	key = hash_with(key, (uintptr_t)version->function->object);
	vec_for_each(relocation, &version->code.relocations)
		key = hash_with(hash_with(hash_with(key, relocation->offset), relocation->symbol),
				relocation->addend);
	return key;
}

int hosted_builder_link(struct hosted_builder *builder, const struct version *version,
			enum hosted_link link, struct hosted_program *program, struct buffer *why)
{
	u64 key = key_of(version, link);
	s64 known = table_find(&builder->keys, &key);
	int err = builder->host.count ? 0 : make_common(builder, why);

	if (err)
		return err;
	if (known >= 0) {
		*program = builder->programs.at[known];
		return 0;
	}
	err = link_program(builder, version, link, program, why);
	if (err && !builder->is_restricted[link]) {
		builder->is_restricted[link] = true;
		buffer_truncate(why, 0);
		err = link_program(builder, version, link, program, why);
	}
	if (!err) {
		table_add(&builder->keys, &key);
		vec_push(&builder->programs, *program);
	}
	return err;
}
