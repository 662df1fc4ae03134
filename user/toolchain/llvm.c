// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/llvm.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <unistd.h>

#include "object/signature.h"
#include "toolchain/ir_signatures.h"

/* Everything here runs in a child that is about to exit, so nothing is disposed of. */

#define TRIPLE "x86_64-pc-linux-gnu"

static int complain(const char *message)
{
	fprintf(stderr, "%s%s", message, ends_with(message, "\n") ? "" : "\n");
	return EXIT_FAILURE;
}

/* Assembly errors come only this way: emitting the object still reports success. */
static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *failed)
{
	if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError) {
		complain(LLVMGetDiagInfoDescription(diagnostic));
		*(bool *)failed = true;
	}
}

static LLVMTargetMachineRef create_machine(const struct llvm_job *job)
{
	static const LLVMCodeGenOptLevel levels[] = { LLVMCodeGenLevelNone, LLVMCodeGenLevelLess,
						      LLVMCodeGenLevelDefault,
						      LLVMCodeGenLevelAggressive };

	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86Target();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86AsmPrinter();
	LLVMInitializeX86AsmParser();
	if (job->flags && job->flags->count) {
		struct words argv = { 0 };

		words_add(&argv, "ordo");
		vec_for_each(flag, job->flags)
			words_add(&argv, *flag);
		LLVMParseCommandLineOptions((int)argv.count, (const char *const *)argv.at, "");
	}
	return LLVMCreateTargetMachine(
		LLVMGetTargetFromName("x86-64"), TRIPLE, "x86-64", "", levels[job->level],
		job->fixed_address ? LLVMRelocStatic : LLVMRelocPIC, LLVMCodeModelDefault);
}

static int emit_object(LLVMTargetMachineRef machine, LLVMModuleRef module)
{
	LLVMMemoryBufferRef object;
	bool failed = false;
	char *message;

	LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), on_diagnostic, &failed);
	if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
		return complain(message);
	return failed ||
	       write_fully(STDOUT_FILENO, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
}

static LLVMModuleRef parse_ir(const struct llvm_job *job)
{
	LLVMMemoryBufferRef input = LLVMCreateMemoryBufferWithMemoryRangeCopy(
		buffer_text(job->input), job->input->size, job->name);
	LLVMModuleRef module;
	const char *triple;
	char *message;

	if (LLVMParseIRInContext(LLVMContextCreate(), input, &module, &message)) {
		complain(message);
		fprintf(stderr,
			"ordo reads the IR of LLVM %d and older. If this IR is newer, give the C "
			"source or the object, or build ordo with a newer LLVM_CONFIG.\n",
			LLVM_VERSION_MAJOR);
		return NULL;
	}
	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
		complain(message);
		return NULL;
	}
	triple = LLVMGetTarget(module);
	if (*triple && !starts_with(triple, "x86_64")) {
		fprintf(stderr, "the IR is for %s; generate it for x86_64-linux\n", triple);
		return NULL;
	}
	LLVMSetTarget(module, TRIPLE);
	return module;
}

static void set_attribute(LLVMValueRef function, const char *key, const char *value)
{
	LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, strlen(key));
	LLVMAddTargetDependentFunctionAttr(function, key, value);
}

/* A function's attributes beat the target machine's, so the choice has to be made there. */
static void choose_cpu(LLVMValueRef function, const char *march)
{
	const char *cpu = march, *features = "";

	if (!march && LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
						    "target-cpu", strlen("target-cpu")))
		return;
	if (!march || equals(march, "native")) {
		cpu = LLVMGetHostCPUName();
		features = LLVMGetHostCPUFeatures();
	}
	set_attribute(function, "target-cpu", cpu);
	set_attribute(function, "tune-cpu", cpu);
	set_attribute(function, "target-features", features);
}

/*
 * With a section to itself, a function can change its length in place, and a static variable
 * can be told from its neighbours.
 */
static void give_own_section(LLVMValueRef global, const char *prefix)
{
	const char *section = LLVMGetSection(global);
	size_t length;
	const char *name = LLVMGetValueName2(global, &length);

	if ((!section || !*section) && !LLVMGetComdat(global) && length)
		LLVMSetSection(global, xasprintf("%s.%s", prefix, name));
}

static void separate_sections(LLVMModuleRef module)
{
	for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
	     function = LLVMGetNextFunction(function))
		if (!LLVMIsDeclaration(function))
			give_own_section(function, ".text");
	for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
	     global = LLVMGetNextGlobal(global)) {
		LLVMLinkage linkage = LLVMGetLinkage(global);

		if (!LLVMIsDeclaration(global) && !LLVMIsGlobalConstant(global) &&
		    !LLVMIsThreadLocal(global) &&
		    (linkage == LLVMInternalLinkage || linkage == LLVMExternalLinkage))
			give_own_section(global,
					 LLVMIsNull(LLVMGetInitializer(global)) ? ".bss" : ".data");
	}
}

static void append_signatures(LLVMModuleRef module)
{
	struct buffer lines = { 0 }, assembly = { 0 };

	ir_print_signatures(module, &lines);
	buffer_printf(&assembly, "\n.pushsection %s,\"e\"\n.byte 10", SIGNATURE_SECTION);
	for (size_t i = 0; i < lines.size; i++)
		buffer_printf(&assembly, ",%d", lines.bytes[i]);
	buffer_printf(&assembly, "\n.popsection\n");
	LLVMAppendModuleInlineAsm(module, buffer_text(&assembly), assembly.size);
}

static int compile(const void *argument)
{
	const struct llvm_job *job = argument;
	LLVMTargetMachineRef machine = create_machine(job);
	LLVMModuleRef module = parse_ir(job);
	LLVMErrorRef error;

	if (!module)
		return EXIT_FAILURE;
	LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
	for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
	     function = LLVMGetNextFunction(function))
		if (!LLVMIsDeclaration(function))
			choose_cpu(function, job->march);
	if (job->passes) {
		error = LLVMRunPasses(module, job->passes, machine, LLVMCreatePassBuilderOptions());
		if (error)
			return complain(LLVMGetErrorMessage(error));
	}
	separate_sections(module);
	append_signatures(module);
	return emit_object(machine, module);
}

static int assemble(const void *argument)
{
	const struct llvm_job *job = argument;
	LLVMTargetMachineRef machine = create_machine(job);
	LLVMModuleRef module = LLVMModuleCreateWithNameInContext(job->name, LLVMContextCreate());

	LLVMSetTarget(module, TRIPLE);
	LLVMSetSourceFileName(module, "", 0);
	LLVMSetModuleInlineAsm2(module, buffer_text(job->input), job->input->size);
	return emit_object(machine, module);
}

static int describe(const void *argument)
{
	LLVMModuleRef module = parse_ir(argument);
	struct buffer signatures = { 0 };

	if (!module)
		return EXIT_FAILURE;
	ir_print_portable_signatures(module, &signatures);
	return write_fully(STDOUT_FILENO, signatures.bytes, signatures.size) != 0;
}

bool llvm_compile(const struct llvm_job *job, struct process_result *result)
{
	return process_call(compile, job, COMPILE_SECONDS, result);
}

bool llvm_assemble(const struct llvm_job *job, struct process_result *result)
{
	return process_call(assemble, job, COMPILE_SECONDS, result);
}

bool llvm_describe(const struct llvm_job *job, struct process_result *result)
{
	return process_call(describe, job, COMPILE_SECONDS, result);
}
