// SPDX-License-Identifier: GPL-2.0-or-later
/* C and C++ to an object, by the user's compiler. */
#include <fnmatch.h>

#include "object/elf.h"
#include "toolchain/flags.h"
#include "toolchain/prune.h"
#include "toolchain/source.h"
#include "toolchain/unit.h"

static bool is_cxx(const struct unit *unit)
{
	return ends_with(unit->path, ".C") || fnmatch("*.[ci]", unit->path, FNM_CASEFOLD) ||
	       strstr(unit->compiler.name, "++") || flags_find(&unit->cflags, "c++") ||
	       flags_find(&unit->cflags, "-xc++");
}

bool unit_run_on_c(const struct unit *unit, const struct compiler *compiler,
		   const struct words *flags, const char *mode, const struct buffer *text,
		   struct process_result *result)
{
	const char *language = is_cxx(unit) ? "c++" : "c";
	bool succeeded;
	char *whole;

	if (text || ends_with(unit->path, ".i"))
		language = is_cxx(unit) ? "c++-cpp-output" : "cpp-output";
	whole = xasprintf("%s -x %s", mode, language);
	succeeded = compiler_run(compiler, flags, whole, text ? NULL : unit->path, text, result);
	free(whole);
	return succeeded;
}

static void mark_kept(const struct kept_function *kept, struct buffer *text)
{
	struct private_function found;
	struct buffer marked = { 0 };

	if (!source_find_private(buffer_text(text), kept->name, &found))
		return;
	buffer_append(&marked, text->bytes, found.offset);
	buffer_printf(&marked, "__attribute__((__used__%s)) %s",
		      kept->is_called && !found.is_always_inline ? ", __noinline__, __noclone__"
								 : "",
		      buffer_text(text) + found.offset);
	SWAP(*text, marked);
	buffer_free(&marked);
}

static bool is_pruned(const struct unit *unit)
{
	return unit->options->may_prune && !is_cxx(unit) &&
	       !flags_use_profile(&unit->compiler.effective);
}

bool unit_preprocess(const struct unit *unit, const struct compiler *compiler,
		     const struct words *flags, struct process_result *result)
{
	if (ends_with(unit->path, ".i"))
		*result = (struct process_result){ .output = buffer_clone(&unit->original) };
	else if (!unit_run_on_c(unit, compiler, flags, "-E", NULL, result))
		return false;
	vec_for_each(kept, &unit->kept)
		mark_kept(kept, &result->output);
	if (is_pruned(unit))
		prune_source(&result->output, compile_function(unit->options));
	return true;
}

/* Of a compiler's warnings, keeps the first that says that a profile is missing or stale. */
static void note_profile_warning(struct unit *unit, const char *errors)
{
	static const char *const options[] = { "[-Wmissing-profile]", "[-Wcoverage-mismatch]",
					       "[-Wprofile-instr-", "[-Wbackend-plugin]" };
	struct words lines = { 0 };

	buffer_truncate(&unit->profile_warning, 0);
	words_split(&lines, errors, '\n');
	vec_for_each(line, &lines)
		for (size_t i = 0; i < ARRAY_SIZE(options); i++)
			if (!unit->profile_warning.size && strstr(*line, options[i]))
				buffer_printf(&unit->profile_warning, "%s", *line);
	words_free(&lines);
}

/* gcc looks for a profile under the source's name, which its standard input lacks. */
static void name_standard_input(const struct unit *unit, struct words *flags)
{
	const char *slash = strrchr(unit->path, '/'), *name = slash ? slash + 1 : unit->path;

	if (unit->compiler.family != COMPILER_GCC ||
	    !flags_use_profile(&unit->compiler.effective) || flags_find(flags, "-dumpbase"))
		return;
	words_add(flags, "-dumpbase");
	words_add(flags, name);
	words_add(flags, "-dumpbase-ext");
	words_add(flags, strrchr(name, '.'));
}

/* Other compilers go by way of assembly, whose labels then name the blocks. */
static int make_object(struct unit *unit)
{
	bool is_clang = unit->compiler.family == COMPILER_CLANG;
	struct process_result result;
	struct words flags = { 0 };
	int err;

	words_add_all(&flags, &unit->flags);
	if (unit->marked.size)
		name_standard_input(unit, &flags);
	unit_run_on_c(unit, &unit->compiler, &flags, is_clang ? "-c" : "-S",
		      unit->marked.size ? &unit->marked : NULL, &result);
	words_free(&flags);
	note_profile_warning(unit, buffer_text(&result.errors));
	err = unit_finish_step(unit, unit->compiler.name, &result);
	return err || is_clang ? err : unit_assemble_generated(unit);
}

static bool has_function(struct object *object, const char *name)
{
	return program_has_function(&(struct program){ .objects = { &object, 1 } }, name);
}

static bool may_be_static(const struct object *object, const char *identifier)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FUNC && symbol->binding == STB_LOCAL &&
		    strstr(symbol->name, identifier))
			return true;
	return false;
}

/* The "dot" of "blas::dot(long)". The caller frees it. */
static char *identifier_of(const char *name)
{
	size_t end = strcspn(name, "(<");
	const char *colon = memrchr(name, ':', end), *start = colon ? colon + 1 : name;

	return xasprintf("%.*s", (int)(name + end - start), start);
}

/* A function that the job names. */
struct wanted {
	const char *name;
	bool is_default; /* the user did not name it, so it is looked for only in the file itself */
	bool is_called;	 /* by the user's code. Otherwise ordo calls it, by the platform's rules. */
	bool is_optional; /* it counts only if it takes no arguments */
};

static void advise(const struct unit *unit, const struct wanted *wanted)
{
	if (unit->options->quiet || !equals(wanted->name, compile_function(unit->options)))
		return;
	notice("%s inlines or drops '%s' in %s, so ordo %s; mark it __attribute__((noinline)) in "
	       "the code that you ship",
	       unit->compiler.name, wanted->name, unit->path,
	       wanted->is_called ? "compiles it as a function that is called"
				 : "keeps a copy, which callers that inlined it do not use");
}

/* `preprocessed` is filled when it is first needed. */
static void consider_keeping(struct unit *unit, struct object *object, const struct wanted *wanted,
			     struct process_result *preprocessed)
{
	char *identifier = identifier_of(wanted->name);
	bool is_there = has_function(object, wanted->name), needs_keeping;
	struct private_function found;

	/* A compiler may drop a static function's parameters, or pass them as it likes. */
	if (is_there)
		needs_keeping = !wanted->is_called && may_be_static(object, identifier);
	else
		needs_keeping =
			!wanted->is_default || strstr(buffer_text(&unit->original), identifier);
	if (needs_keeping && !preprocessed->output.size) {
		process_result_free(preprocessed);
		unit_preprocess(unit, &unit->compiler, &unit->flags, preprocessed);
	}
	if (!needs_keeping ||
	    !source_find_private(buffer_text(&preprocessed->output), identifier, &found) ||
	    (wanted->is_optional && found.has_parameters)) {
		free(identifier);
		return;
	}
	*vec_add(&unit->kept) = (struct kept_function){ identifier, wanted->is_called };
	mark_kept(vec_last(&unit->kept), &preprocessed->output);
	if (!is_there)
		advise(unit, wanted);
}

/* Fills `kept` and `marked` if the object lacks a function that the source has. */
static void keep_static_functions(struct unit *unit, struct object *object)
{
	const struct compile_options *options = unit->options;
	const struct wanted wanted[] = {
		{ compile_entry(options), .is_default = !options->entry && !options->function },
		{ options->prepare ?: "prepare", !options->prepare,
		  .is_optional = !options->prepare },
		{ compile_function(options), .is_called = true },
	};
	size_t count =
		ARRAY_SIZE(wanted) - equals(compile_function(options), compile_entry(options));
	struct process_result preprocessed = { 0 };

	for (size_t i = 0; i < count; i++)
		consider_keeping(unit, object, &wanted[i], &preprocessed);
	if (unit->kept.count)
		SWAP(unit->marked, preprocessed.output);
	process_result_free(&preprocessed);
}

static void keep_static_function(struct unit *unit)
{
	struct process_result preprocessed;

	*vec_add(&unit->kept) =
		(struct kept_function){ identifier_of(compile_function(unit->options)) };
	vec_for_each(name, unit->options->also_kept ?: &(struct words){ 0 })
		if (!equals(*name, compile_function(unit->options)) && !is_pruned(unit))
			*vec_add(&unit->kept) = (struct kept_function){ identifier_of(*name) };
	if (unit_preprocess(unit, &unit->compiler, &unit->flags, &preprocessed))
		SWAP(unit->marked, preprocessed.output);
	process_result_free(&preprocessed);
}

static int compile_and_describe(struct unit *unit)
{
	struct buffer file = buffer_clone(&unit->contents);
	const char *why_strict;
	struct object *object;
	bool was_marked = unit->kept.count, has_kernel;
	int err = elf_read(unit->path, &file, &object);

	if (err)
		return err;
	if (!was_marked && !unit->options->keeps_nothing)
		keep_static_functions(unit, object);
	has_kernel = unit->kept.count || has_function(object, compile_function(unit->options));
	object_free(object);
	err = unit->kept.count && !was_marked ? make_object(unit) : 0;
	if (!err && unit->profile_warning.size && !unit->options->quiet)
		notice("%s does not use all of the profile for %s, so the baseline may be slower than "
		       "your build's; give that build's object instead. It says: %s",
		       unit->compiler.name, unit->path, buffer_text(&unit->profile_warning));
	why_strict = err ? NULL : unit_describe_c(unit);
	if (why_strict && has_kernel && !unit->options->quiet)
		notice("cannot tell which accesses in %s are atomic or volatile, so all keep their "
		       "order, as with --memory strict: %s",
		       unit->path, why_strict);
	return err;
}

/* Passes are LLVM's to run, between the front end and code generation. */
static int compile_with_passes(struct unit *unit)
{
	struct process_result result;

	unit_run_on_c(unit, &unit->compiler, &unit->flags, "-c -emit-llvm", NULL, &result);
	return unit_finish_step(unit, unit->compiler.name, &result) ?: unit_compile_ir(unit, NULL);
}

int unit_compile_c(struct unit *unit)
{
	struct compiler *compiler = &unit->compiler;
	const char *march;
	int err;

	unit->original = buffer_clone(&unit->contents);
	unit_choose_flags(unit, unit->options->march ?: "native");
	if (unit->options->passes)
		return compile_with_passes(unit);
	compiler_identify(compiler, &unit->flags);
	/* Otherwise callers keep values in the registers that a function happens to leave alone. */
	if (compiler->family == COMPILER_GCC)
		words_add(&unit->flags, "-fno-ipa-ra");
	if (unit->options->is_static || is_pruned(unit))
		keep_static_function(unit);
	err = make_object(unit);
	march = flags_find(&unit->flags, "-march=") ?: flags_find(&compiler->command, "-march=");
	if (!err && !unit->options->quiet && equals(march, "-march=native"))
		compiler_check_native(*compiler->version ? compiler->version : compiler->name,
				      compiler->cpu, false);
	return err ?: compile_and_describe(unit);
}

/* The object shows which static functions must be kept. */
int unit_make_scalar_ir(struct unit *unit)
{
	struct words portable = { 0 };
	struct process_result result;
	int err;

	flags_append_portable(&portable, &unit->cflags);
	SWAP(unit->cflags, portable);
	words_free(&portable);
	err = unit_compile_c(unit);
	if (err)
		return err;
	unit_run_on_c(unit, &unit->compiler, &unit->flags,
		      "-O3 -g0 -fno-vectorize -fno-slp-vectorize -c -emit-llvm",
		      unit->marked.size ? &unit->marked : NULL, &result);
	return unit_finish_step(unit, unit->compiler.name, &result);
}
