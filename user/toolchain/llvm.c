// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/llvm.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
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
#include "target/target.h"
#include "toolchain/ir_body.h"
#include "toolchain/ir_routine.h"
#include "toolchain/ir_signatures.h"

/* Everything here runs in a child that is about to exit, so nothing is disposed of. */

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
	LLVMTargetRef target = NULL;
	char *message;

	isa.init_llvm();
	LLVMGetTargetFromTriple(isa.triple, &target, &message);
	if (job->flags && job->flags->count) {
		struct words argv = { 0 };

		words_add(&argv, "ordo");
		vec_for_each(flag, job->flags)
			words_add(&argv, *flag);
		LLVMParseCommandLineOptions((int)argv.count, (const char *const *)argv.at, "");
	}
	return LLVMCreateTargetMachine(target, isa.triple, isa.generic_cpu, "", levels[job->level],
				       job->fixed_address ? LLVMRelocStatic : LLVMRelocPIC,
				       LLVMCodeModelDefault);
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
			LLVM_TOO_OLD
			" %d and older. If this IR is newer, give the C "
			"source or the object, name its clang with --cc, or build ordo with a newer "
			"LLVM_CONFIG.\n",
			LLVM_VERSION_MAJOR);
		return NULL;
	}
	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
		complain(message);
		return NULL;
	}
	triple = LLVMGetTarget(module);
	if (*triple && strncmp(triple, isa.triple, strcspn(isa.triple, "-")) != 0) {
		fprintf(stderr, "the IR is for %s; generate it for %s\n", triple, isa.triple);
		return NULL;
	}
	LLVMSetTarget(module, isa.triple);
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

	if (!march && ir_attribute(function, "target-cpu"))
		return;
	if (!march || equals(march, "native")) {
		cpu = LLVMGetHostCPUName();
		features = LLVMGetHostCPUFeatures();
	}
	set_attribute(function, "target-cpu", cpu);
	set_attribute(function, "tune-cpu", cpu);
	set_attribute(function, "target-features", features);
}

/* As -ffunction-sections and -fdata-sections do. */
static void give_own_section(LLVMValueRef global, const char *prefix)
{
	const char *section = LLVMGetSection(global);
	size_t length;
	const char *name = LLVMGetValueName2(global, &length);

	if ((!section || !*section) && !LLVMGetComdat(global) && length)
		LLVMSetSection(global, xasprintf("%s.%s", prefix, name));
}

static bool holds_only_numbers(LLVMValueRef constant)
{
	if (!LLVMIsAConstantArray(constant) && !LLVMIsAConstantStruct(constant))
		return LLVMIsAConstantDataSequential(constant) || LLVMIsAConstantInt(constant) ||
		       LLVMIsAConstantFP(constant) || LLVMIsNull(constant);
	for (int i = 0; i < LLVMGetNumOperands(constant); i++)
		if (!holds_only_numbers(LLVMGetOperand(constant, i)))
			return false;
	return true;
}

static void separate_sections(LLVMModuleRef module)
{
	for_each_definition(function, module)
		give_own_section(function, ".text");
	for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
	     global = LLVMGetNextGlobal(global)) {
		LLVMLinkage linkage = LLVMGetLinkage(global);

		if (LLVMIsDeclaration(global) || LLVMIsThreadLocal(global) ||
		    (linkage != LLVMInternalLinkage && linkage != LLVMExternalLinkage))
			continue;
		if (!LLVMIsGlobalConstant(global))
			give_own_section(global,
					 LLVMIsNull(LLVMGetInitializer(global)) ? ".bss" : ".data");
		else if (holds_only_numbers(LLVMGetInitializer(global)))
			give_own_section(global, ".rodata");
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

static bool run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
	LLVMErrorRef error = LLVMRunPasses(module, passes, machine, LLVMCreatePassBuilderOptions());

	return !error || !complain(LLVMGetErrorMessage(error));
}

static LLVMModuleRef load_and_optimise(const struct llvm_job *job, LLVMTargetMachineRef machine)
{
	LLVMModuleRef module = parse_ir(job);

	if (!module)
		return NULL;
	LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
	for_each_definition(function, module)
		choose_cpu(function, job->march);
	return !job->passes || run_passes(module, job->passes, machine) ? module : NULL;
}

static int compile(const void *argument)
{
	const struct llvm_job *job = argument;
	LLVMTargetMachineRef machine = create_machine(job);
	LLVMModuleRef module = load_and_optimise(job, machine);

	if (!module)
		return EXIT_FAILURE;
	separate_sections(module);
	append_signatures(module);
	if (job->body)
		ir_replace_body(LLVMGetNamedFunction(module, job->function), job->body);
	return emit_object(machine, module);
}

static const char *first_cpu(LLVMModuleRef module)
{
	for_each_definition(function, module)
		if (ir_attribute(function, "target-cpu"))
			return ir_attribute(function, "target-cpu");
	return "";
}

static const char *code_model_flag(LLVMModuleRef module)
{
	/* In the order of LLVM's enumeration. The first two are tiny and the default. */
	static const char *const flags[] = { "", "", "-mcmodel=kernel", "-mcmodel=medium",
					     "-mcmodel=large" };
	LLVMMetadataRef flag = LLVMGetModuleFlag(module, "Code Model", strlen("Code Model"));
	LLVMContextRef context = LLVMGetModuleContext(module);
	LLVMValueRef number;

	if (!flag)
		return "";
	/* Only an operand of a node can be had as the constant that it is. */
	LLVMGetMDNodeOperands(LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &flag, 1)),
			      &number);
	if (!LLVMIsAConstantInt(number) || LLVMConstIntGetZExtValue(number) >= ARRAY_SIZE(flags))
		return "";
	return flags[LLVMConstIntGetZExtValue(number)];
}

/* Writes the struct, its statements and its names. */
static int read_routine(const void *argument)
{
	const struct llvm_job *job = argument;
	LLVMModuleRef module = load_and_optimise(job, create_machine(job));
	LLVMValueRef function = module ? LLVMGetNamedFunction(module, job->function) : NULL;
	struct routine routine = { 0 };
	struct buffer why = { 0 };

	if (!module)
		return EXIT_FAILURE;
	if (!function || LLVMIsDeclaration(function))
		return complain("the IR does not define it");
	if (*code_model_flag(module))
		return complain("it is not for the small code model");
	if (!ir_read_routine(function, &routine, &why))
		return complain(buffer_text(&why));
	return write_fully(STDOUT_FILENO, &routine, sizeof(routine)) ||
	       write_fully(STDOUT_FILENO, routine.statements.at,
			   routine.statements.count * sizeof(struct statement)) ||
	       write_fully(STDOUT_FILENO, routine.names.bytes, routine.names.size);
}

/* Writes the members of llvm_prepared in their order, the strings with their NULs. */
static int prepare(const void *argument)
{
	LLVMModuleRef module = load_and_optimise(argument, create_machine(argument));
	struct buffer strings = { 0 };

	if (!module)
		return EXIT_FAILURE;
	buffer_printf(&strings, "%s%c%s%c", first_cpu(module), 0, code_model_flag(module), 0);
	ir_print_signatures(module, &strings);
	return write_fully(STDOUT_FILENO, strings.bytes, strings.size + 1) ||
	       LLVMWriteBitcodeToFD(module, STDOUT_FILENO, false, true);
}

static int assemble(const void *argument)
{
	const struct llvm_job *job = argument;
	LLVMTargetMachineRef machine = create_machine(job);
	LLVMModuleRef module = LLVMModuleCreateWithNameInContext(job->name, LLVMContextCreate());

	LLVMSetTarget(module, isa.triple);
	LLVMSetSourceFileName(module, "", 0);
	LLVMSetModuleInlineAsm2(module, buffer_text(job->input), job->input->size);
	return emit_object(machine, module);
}

struct description {
	const struct llvm_job *job;
	enum llvm_trust trust;
};

static int describe(const void *argument)
{
	const struct description *description = argument;
	LLVMModuleRef module = parse_ir(description->job);
	struct buffer lines = { 0 };

	if (!module)
		return EXIT_FAILURE;
	/* A pointer that a union or memcpy makes of an integer shows once variables are values. */
	if (description->trust == LLVM_SAME_CODE)
		ir_print_signatures(module, &lines);
	else if (run_passes(module, "function(sroa)", create_machine(description->job)))
		ir_print_portable_signatures(module, description->trust == LLVM_SAME_SOURCE,
					     description->job->renames_fitted, &lines);
	return !lines.size || write_fully(STDOUT_FILENO, lines.bytes, lines.size);
}

bool llvm_prepare(const struct llvm_job *job, struct process_result *result,
		  struct llvm_prepared *prepared)
{
	size_t used;

	if (!process_call(prepare, job, COMPILE_SECONDS, result))
		return false;
	prepared->cpu = buffer_text(&result->output);
	prepared->code_model = strchr(prepared->cpu, '\0') + 1;
	prepared->signatures = strchr(prepared->code_model, '\0') + 1;
	used = strchr(prepared->signatures, '\0') + 1 - prepared->cpu;
	prepared->bitcode =
		(struct buffer){ result->output.bytes + used, result->output.size - used };
	return true;
}

bool llvm_compile(const struct llvm_job *job, struct process_result *result)
{
	return process_call(compile, job, COMPILE_SECONDS, result);
}

bool llvm_read_routine(const struct llvm_job *job, struct process_result *result,
		       struct routine *routine)
{
	const u8 *statements;
	size_t size;

	*routine = (struct routine){ 0 };
	if (!process_call(read_routine, job, COMPILE_SECONDS, result))
		return false;
	memcpy(routine, result->output.bytes, sizeof(*routine));
	statements = result->output.bytes + sizeof(*routine);
	size = routine->statements.count * sizeof(struct statement);
	routine->statements.at = xmemdup(statements, size);
	routine->statements.room = routine->statements.count;
	routine->names = (struct buffer){ 0 };
	buffer_append(&routine->names, statements + size,
		      result->output.size - sizeof(*routine) - size);
	return true;
}

bool llvm_assemble(const struct llvm_job *job, struct process_result *result)
{
	return process_call(assemble, job, COMPILE_SECONDS, result);
}

bool llvm_describe(const struct llvm_job *job, enum llvm_trust trust, struct process_result *result)
{
	return process_call(describe, &(struct description){ job, trust }, COMPILE_SECONDS, result);
}
