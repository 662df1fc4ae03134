// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The signatures of a C file. A clang whose IR this LLVM reads describes its own code. For any
 * other compiler, LLVM's clang reads the same source with the same flags, and its word is checked
 * against what the user's preprocessor saw.
 */
#include <llvm/Config/llvm-config.h>

#include "object/signature.h"
#include "toolchain/flags.h"
#include "toolchain/llvm.h"
#include "toolchain/source.h"
#include "toolchain/unit.h"

/* What this compiler's optimiser would remove, another's may keep. */
#define FRONT_END_ONLY "-c -emit-llvm -g0 -Xclang -disable-llvm-passes -Xclang -disable-O0-optnone"

#define ITS_CLANG "clang " LLVM_VERSION_STRING ", which looks for them,"
#define REMEDY "; an ordo built with the LLVM of a clang that compiles the file can tell"

struct stand_in {
	struct compiler clang;
	struct words flags;
	const char *doubt; /* why its word on atomics does not count */
};

/* A wrapper or a response file may add some, which only the driver can tell. */
static const struct words *effective_flags(const struct unit *unit)
{
	return unit->compiler.family ? &unit->compiler.effective : &unit->flags;
}

static bool take_description(struct unit *unit, const struct buffer *ir, enum llvm_trust trust)
{
	/* gcc renames a function whose parameters or result it changes. */
	struct llvm_job job = { unit->path, ir,
				.renames_fitted = unit->compiler.family == COMPILER_GCC };
	struct process_result lines;
	bool succeeded = llvm_describe(&job, trust, &lines);

	if (succeeded)
		buffer_append(&unit->signatures, lines.output.bytes, lines.output.size);
	process_result_free(&lines);
	return succeeded;
}

static bool describe_by_own_ir(struct unit *unit)
{
	struct process_result ir;
	bool succeeded;

	if (unit->compiler.family != COMPILER_CLANG ||
	    (unit->options->cc && unit->compiler.major > LLVM_VERSION_MAJOR))
		return false;
	succeeded = unit_run_on_c(unit, &unit->compiler, &unit->flags, "-c -emit-llvm -g0",
				  unit->marked.size ? &unit->marked : NULL, &ir) &&
		    take_description(unit, &ir.output, LLVM_SAME_CODE);
	process_result_free(&ir);
	return succeeded;
}

static void choose_flags(const struct unit *unit, struct stand_in *stand_in)
{
	const struct words *command = &unit->compiler.command;
	struct words all = { 0 };
	size_t first = command->count;

	while (first > 1 && *command->at[first - 1] == '-')
		first--;
	while (first < command->count)
		words_add(&all, command->at[first++]);
	words_add_all(&all, &unit->flags);
	/* It may have come from a wrapper. */
	vec_for_each(flag, &unit->compiler.effective)
		if (equals(*flag, "-fopenmp"))
			words_add(&all, *flag);
	flags_append_portable(&stand_in->flags, &all);
	words_free(&all);
}

/* Takes out the flags that clang's errors quote. Returns whether another try makes sense. */
static bool drop_rejected(struct stand_in *stand_in, const char *errors)
{
	bool is_cpu_unknown = strstr(errors, "unknown target CPU"), has_changed = is_cpu_unknown;
	struct words left = { 0 };

	vec_for_each(flag, &stand_in->flags) {
		char *quoted = xasprintf("'%.*s", (int)strcspn(*flag, "="), *flag);

		if (**flag == '-' && strstr(errors, quoted)) {
			stand_in->doubt =
				ITS_CLANG " rejects one of the flags; leave it out if you can";
			has_changed = true;
		} else {
			words_add(&left, *flag);
		}
		free(quoted);
	}
	/* The CPU shows only in macros, and what those change is noticed. */
	if (is_cpu_unknown)
		words_add(&left, "-march=native");
	SWAP(stand_in->flags, left);
	words_free(&left);
	return has_changed;
}

static bool make_ir(const struct unit *unit, const struct stand_in *stand_in,
		    struct process_result *ir)
{
	struct process_result text = { 0 };
	bool succeeded;

	if (unit->kept.count && !unit_preprocess(unit, &stand_in->clang, &stand_in->flags, &text)) {
		*ir = text;
		return false;
	}
	succeeded = unit_run_on_c(unit, &stand_in->clang, &stand_in->flags, FRONT_END_ONLY,
				  unit->kept.count ? &text.output : NULL, ir);
	process_result_free(&text);
	return succeeded;
}

/* The driver rejects flags first, and only then does the compiler proper reject a CPU. */
static bool make_ir_somehow(const struct unit *unit, struct stand_in *stand_in,
			    struct process_result *ir)
{
	for (int retries = 2; !make_ir(unit, stand_in, ir); retries--) {
		if (!retries || !drop_rejected(stand_in, buffer_text(&ir->errors)))
			return false;
		process_result_free(ir);
	}
	return true;
}

/* `source` is what the user's compiler saw. The two may have taken different #if branches. */
static bool describe_if_alike(struct unit *unit, struct stand_in *stand_in, const char *source,
			      const struct buffer *ir)
{
	struct process_result own;
	bool succeeded = unit_preprocess(unit, &stand_in->clang, &stand_in->flags, &own);
	const char *seen = buffer_text(&own.output);
	bool misses_ordering = source_count_ordering(seen) < source_count_ordering(source);
	bool is_same = !stand_in->doubt && !misses_ordering && source_is_covered(source, seen);

	succeeded = succeeded &&
		    take_description(unit, ir, is_same ? LLVM_SAME_SOURCE : LLVM_SIMILAR_SOURCE);
	if (succeeded && misses_ordering &&
	    !signature_parse(buffer_text(&unit->signatures), SIGNATURE_OF_ALL).ordered_memory)
		stand_in->doubt = ITS_CLANG " takes other #if branches" REMEDY;
	process_result_free(&own);
	return succeeded;
}

static const char *describe_by_stand_in(struct unit *unit, const char *source)
{
	struct stand_in stand_in = { 0 };
	struct process_result ir;

	compiler_init(&stand_in.clang, NULL);
	choose_flags(unit, &stand_in);
	if (flags_add_concurrency(effective_flags(unit)))
		stand_in.doubt = "a flag lets the compiler add threads or transactions of its own";
	if (!make_ir_somehow(unit, &stand_in, &ir) ||
	    !describe_if_alike(unit, &stand_in, source, &ir.output))
		stand_in.doubt = ITS_CLANG " cannot compile it" REMEDY;
	process_result_free(&ir);
	words_free(&stand_in.flags);
	compiler_free(&stand_in.clang);
	return stand_in.doubt;
}

static const char *describe_by_source(struct unit *unit, struct signature *all)
{
	const char *doubt = "the compiler does not preprocess it with -E";
	struct process_result result;

	if (unit_preprocess(unit, &unit->compiler, &unit->flags, &result)) {
		const char *source = buffer_text(&result.output);

		doubt = describe_by_stand_in(unit, source);
		source_print_reserved(source, &unit->signatures);
		flags_print_reserved(effective_flags(unit), &unit->signatures);
		all->custom_convention |= source_names_new_convention(source);
	}
	process_result_free(&result);
	return doubt;
}

const char *unit_describe_c(struct unit *unit)
{
	struct signature all = { .custom_convention =
					 flags_change_convention(effective_flags(unit)) };
	const char *doubt = describe_by_own_ir(unit) ? NULL : describe_by_source(unit, &all);

	all.ordered_memory = doubt;
	if (all.ordered_memory || all.custom_convention)
		signature_print(&all, SIGNATURE_OF_ALL, &unit->signatures);
	return doubt;
}
