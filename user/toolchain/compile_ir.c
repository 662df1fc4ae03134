// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * IR to an object. LLVM-C chooses the CPU, runs any passes and reads the signatures, but clang
 * generates the code: only a driver sets up constructors, relocations and thread-local storage as
 * the platform and the user's flags have them.
 */
#include <llvm/Config/llvm-config.h>
#include <stdio.h>

#include "object/signature.h"
#include "toolchain/flags.h"
#include "toolchain/llvm.h"
#include "toolchain/unit.h"

/* --cc may be meant for the C files beside this one. */
static void choose_clang(struct unit *unit)
{
	struct compiler *compiler = &unit->compiler;
	struct words portable = { 0 };

	unit_choose_flags(unit, NULL);
	compiler_identify(compiler, &unit->flags);
	if (!unit->options->cc ||
	    (compiler->family == COMPILER_CLANG && compiler->major >= LLVM_VERSION_MAJOR))
		return;
	compiler_free(compiler);
	compiler_init(compiler, NULL);
	flags_append_portable(&portable, &unit->cflags);
	SWAP(unit->cflags, portable);
	words_free(&portable);
	unit_choose_flags(unit, NULL);
	compiler_identify(compiler, &unit->flags);
}

static int generate_code(struct unit *unit, const struct buffer *ir)
{
	struct process_result result;

	compiler_run(&unit->compiler, &unit->flags, "-c -Xclang -disable-llvm-passes -x ir", NULL,
		     ir, &result);
	return unit_finish_step(unit, unit->compiler.name, &result);
}

static int generate_undescribed(struct unit *unit)
{
	int err = generate_code(unit, &unit->contents);

	*unit->compiler.cpu = '\0';
	signature_print(&(struct signature){ .ordered_memory = true }, SIGNATURE_OF_ALL,
			&unit->signatures);
	if (!err && !unit->options->quiet)
		notice("%s is too new for LLVM %d to read, so it keeps its own CPU and all memory "
		       "accesses keep their order, as with --memory strict; an ordo built with a newer "
		       "LLVM_CONFIG can read it",
		       unit->path, LLVM_VERSION_MAJOR);
	return err;
}

static int generate_prepared(struct unit *unit, const struct llvm_prepared *prepared)
{
	struct compiler *compiler = &unit->compiler;

	if (*prepared->code_model && !flags_find(&unit->flags, "-mcmodel="))
		words_add(&unit->flags, prepared->code_model);
	snprintf(compiler->cpu, sizeof(compiler->cpu), "%s", prepared->cpu);
	buffer_printf(&unit->signatures, "%s", prepared->signatures);
	if (flags_change_convention(&unit->flags))
		signature_print(&(struct signature){ .custom_convention = true }, SIGNATURE_OF_ALL,
				&unit->signatures);
	return generate_code(unit, &prepared->bitcode);
}

int unit_compile_ir(struct unit *unit, const char *march)
{
	struct words llvm_flags = { 0 };
	struct llvm_job job = { unit->path, &unit->contents,	  3,
				march,	    .flags = &llvm_flags, .passes = unit->options->passes };
	struct llvm_prepared prepared;
	struct process_result result;
	int err;

	choose_clang(unit);
	for (size_t i = 1; job.passes && i < unit->cflags.count; i++)
		if (equals(unit->cflags.at[i - 1], "-mllvm"))
			words_add(&llvm_flags, unit->cflags.at[i]);
	if (llvm_prepare(&job, &result, &prepared)) {
		err = generate_prepared(unit, &prepared);
		if (!err && !unit->options->quiet && march && equals(march, "native"))
			compiler_check_native("LLVM " LLVM_VERSION_STRING, prepared.cpu, true);
	} else if (unit->compiler.major > LLVM_VERSION_MAJOR && !job.passes) {
		err = generate_undescribed(unit);
	} else {
		err = unit_finish_step(unit, "LLVM", &result);
	}
	process_result_free(&result);
	words_free(&llvm_flags);
	return err;
}
