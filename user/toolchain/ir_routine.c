// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/ir_routine.h"

#include "target/target.h"
#include "toolchain/ir_body.h"
#include "toolchain/ir_builder.h"

#define MOST_BLOCKS 200

struct reader {
	struct ir_builder builder;
	LLVMValueRef function;
	struct table seen, phis;
	VEC(LLVMBasicBlockRef) postorder;
	u32 result_address; /* that a function with a structure for its result returns */
};

static unsigned int attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static bool has_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name));
}

static void visit(struct reader *reader, LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
	size_t seen = reader->seen.count;

	if (table_add(&reader->seen, &block) < seen)
		return;
	for (unsigned int i = LLVMGetNumSuccessors(last); i--;)
		visit(reader, LLVMGetSuccessor(last, i));
	vec_push(&reader->postorder, block);
}

static u32 number_of(const struct reader *reader, LLVMBasicBlockRef block)
{
	u32 number = 0;

	while (vec_last(&reader->postorder)[-(s64)number] != block)
		number++;
	return number;
}

static void check_function(struct reader *reader)
{
	static const char *const plain[] = { "naked",
					     "returns_twice",
					     "sspreq",
					     "safestack",
					     "speculative_load_hardening",
					     "sanitize_address",
					     "fn_ret_thunk_extern" };
	static const char *const named[] = { "fentry-call",
					     "patchable-function-entry",
					     "patchable-function-prefix",
					     "function-instrument",
					     "instrument-function-entry-inlined",
					     "split-stack",
					     "xray-instruction-threshold",
					     "zero-call-used-regs" };
	static const char *const hardenings[] = { "+lvi-", "+seses", "+harden-sls-" };
	LLVMValueRef function = reader->function;
	unsigned int convention = LLVMGetFunctionCallConv(function);
	bool is_plain = (convention == LLVMCCallConv || convention == LLVMFastCallConv) &&
			!LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) &&
			!ir_changes_saved_registers(function);

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		is_plain &= !has_attribute(function, LLVMAttributeFunctionIndex, plain[i]);
	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		is_plain &= !ir_attribute(function, named[i]);
	for (size_t i = 0; i < ARRAY_SIZE(hardenings); i++)
		is_plain &= !strstr(ir_attribute(function, "target-features") ?: "", hardenings[i]);
	if (equals(ir_attribute(function, "frame-pointer") ?: "", "all"))
		ir_refuse(&reader->builder, "to keep a frame pointer", NULL);
	if (!is_plain)
		ir_refuse(&reader->builder, "a convention of its own, a hook or hardening", NULL);
	if (LLVMCountBasicBlocks(function) > MOST_BLOCKS)
		ir_refuse(&reader->builder, "over 200 blocks", NULL);
}

static bool is_passed_elsewhere(LLVMValueRef function, unsigned int parameter)
{
	static const char *const marks[] = { "byval",	  "inalloca",	"preallocated", "nest",
					     "swiftself", "swifterror", "swiftasync" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (has_attribute(function, parameter + 1, marks[i]))
			return true;
	return false;
}

static void read_arguments(struct reader *reader)
{
	struct ir_builder *builder = &reader->builder;

	for (unsigned int i = 0; i < LLVMCountParams(reader->function); i++) {
		LLVMValueRef parameter = LLVMGetParam(reader->function, i);
		unsigned int width = ir_width_of(builder, parameter);
		u32 made;

		if (i >= isa.argument_register_count || width > 64 ||
		    is_passed_elsewhere(reader->function, i))
			ir_refuse(builder, "a parameter that is not in one register", parameter);
		made = ir_add(builder,
			      (struct statement){ STATEMENT_ARGUMENT, width, .number = i });
		ir_define(builder, parameter, (struct fields){ { made } });
		if (has_attribute(reader->function, i + 1, "sret"))
			reader->result_address = made;
	}
}

/* Each field of a pair is a phi of its own. */
static u32 number_of_phi(struct reader *reader, LLVMValueRef phi, unsigned int field)
{
	return table_add(&reader->phis, &(uintptr_t){ (uintptr_t)phi + field });
}

static struct fields read_phi(struct reader *reader, LLVMValueRef phi)
{
	struct fields fields = { 0 };

	for (unsigned int i = 0; i <= ir_is_pair(phi); i++) {
		LLVMValueRef own =
			ir_is_pair(phi) ? LLVMGetUndef(LLVMStructGetTypeAtIndex(LLVMTypeOf(phi), i))
					: phi;

		fields.at[i] = ir_add(
			&reader->builder,
			(struct statement){ STATEMENT_PHI, ir_width_of(&reader->builder, own),
					    .number = number_of_phi(reader, phi, i) });
	}
	return fields;
}

static void pass_values(struct reader *reader, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
	struct ir_builder *builder = &reader->builder;

	for (LLVMValueRef phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi);
	     phi = LLVMGetNextInstruction(phi)) {
		unsigned int edge = 0;
		struct fields fields;

		while (LLVMGetIncomingBlock(phi, edge) != from)
			edge++;
		fields = ir_fields(builder, LLVMGetIncomingValue(phi, edge));
		for (unsigned int i = 0; i <= ir_is_pair(phi); i++)
			ir_add(builder,
			       (struct statement){ STATEMENT_PASS, .operands = { fields.at[i] },
						   .number = number_of_phi(reader, phi, i) });
	}
}

static void read_branch(struct reader *reader, LLVMValueRef branch)
{
	struct statement made = { LLVMIsConditional(branch) ? STATEMENT_BRANCH : STATEMENT_JUMP };

	if (LLVMIsConditional(branch))
		made.operands[0] = ir_fields(&reader->builder, LLVMGetCondition(branch)).at[0];
	for (unsigned int i = 0; i < LLVMGetNumSuccessors(branch); i++) {
		pass_values(reader, LLVMGetInstructionParent(branch), LLVMGetSuccessor(branch, i));
		made.targets[i] = number_of(reader, LLVMGetSuccessor(branch, i));
	}
	ir_add(&reader->builder, made);
}

static void read_return(struct reader *reader, LLVMValueRef last)
{
	struct ir_builder *builder = &reader->builder;
	struct fields result = LLVMGetNumOperands(last)
				       ? ir_fields(builder, LLVMGetOperand(last, 0))
				       : (struct fields){ { reader->result_address } };
	u32 first = result.at[0];

	if (result.at[1] && MAX(ir_width(builder, first), ir_width(builder, result.at[1])) > 64) {
		ir_refuse(builder, "a result of over two words", last);
	} else if (ir_width(builder, first) > 64) {
		result.at[0] = ir_resize(builder, first, 64);
		result.at[1] =
			ir_resize(builder, ir_with(builder, STATEMENT_SHIFT_RIGHT, first, 64), 64);
	} else if (has_attribute(reader->function, LLVMAttributeReturnIndex, "signext")) {
		result.at[0] = ir_extend(builder, first, 64);
	}
	ir_add(builder,
	       (struct statement){ STATEMENT_RETURN, .operands = { result.at[0], result.at[1] } });
}

static u32 read_access(struct ir_builder *builder, LLVMValueRef access)
{
	u32 first = ir_operand(builder, access, 0);

	if (LLVMGetVolatile(access) || LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)
		return ir_refuse(builder, "a volatile or atomic access", access);
	if (LLVMIsALoadInst(access))
		return ir_load(builder, first, ir_width_of(builder, access));
	ir_store(builder, ir_operand(builder, access, 1), first);
	return 0;
}

static struct fields read_field(struct ir_builder *builder, LLVMValueRef access)
{
	LLVMValueRef whole = LLVMGetOperand(access, 0);
	struct fields fields = ir_fields(builder, whole);
	unsigned int index = *LLVMGetIndices(access);

	if (!ir_is_pair(whole) || LLVMGetNumIndices(access) != 1)
		return (struct fields){ { ir_refuse(builder, "a structure as a value", access) } };
	if (LLVMIsAExtractValueInst(access))
		return (struct fields){ { fields.at[index] } };
	fields.at[index] = ir_operand(builder, access, 1);
	return fields;
}

static struct fields read_instruction(struct reader *reader, LLVMValueRef instruction)
{
	struct ir_builder *builder = &reader->builder;
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
	u32 made = 0;

	if (opcode == LLVMCall)
		return ir_read_call(builder, instruction);
	if (opcode == LLVMExtractValue || opcode == LLVMInsertValue)
		return read_field(builder, instruction);
	if (opcode == LLVMPHI)
		return read_phi(reader, instruction);
	if (opcode == LLVMBr)
		read_branch(reader, instruction);
	else if (opcode == LLVMRet)
		read_return(reader, instruction);
	else if (opcode == LLVMAlloca)
		ir_refuse(builder, "a variable that stays in memory", instruction);
	else if (LLVMIsATerminatorInst(instruction))
		ir_refuse(builder, "a block that ends in no plain branch", instruction);
	else if (opcode == LLVMLoad || opcode == LLVMStore)
		made = read_access(builder, instruction);
	else
		made = ir_compute(builder, instruction, opcode);
	return (struct fields){ { made } };
}

bool ir_read_routine(LLVMValueRef function, struct routine *routine, struct buffer *why)
{
	struct table pointers = { sizeof(void *) };
	struct reader reader = {
		{ routine, why, LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)), pointers },
		function,
		pointers,
		pointers
	};

	vec_add(&routine->statements);
	check_function(&reader);
	read_arguments(&reader);
	if (!why->size)
		visit(&reader, LLVMGetEntryBasicBlock(function));
	for (size_t i = reader.postorder.count; i--; reader.builder.block++)
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(reader.postorder.at[i]);
		     instruction && !why->size; instruction = LLVMGetNextInstruction(instruction))
			ir_define(&reader.builder, instruction,
				  read_instruction(&reader, instruction));
	routine->block_count = reader.postorder.count;
	routine->phi_count = reader.phis.count;
	routine->has_red_zone = !has_attribute(function, LLVMAttributeFunctionIndex, "noredzone");
	return !why->size;
}

static void delete_blocks(LLVMValueRef function)
{
	LLVMBasicBlockRef block;

	for (block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block)) {
		for (LLVMValueRef last; (last = LLVMGetLastInstruction(block));) {
			if (LLVMGetFirstUse(last))
				LLVMReplaceAllUsesWith(last, LLVMGetUndef(LLVMTypeOf(last)));
			LLVMInstructionEraseFromParent(last);
		}
	}
	while ((block = LLVMGetFirstBasicBlock(function)))
		LLVMDeleteBasicBlock(block);
}

void ir_replace_body(LLVMValueRef function, const char *assembly)
{
	LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(function));
	LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	struct buffer text = { 0 };

	for (const char *next = assembly; *next; next++)
		buffer_append(&text, *next == '$' ? "$$" : next, 1 + (*next == '$'));
	delete_blocks(function);
	/* The assembly names variables, and the proof looks for their symbols. */
	for (LLVMValueRef variable = LLVMGetFirstGlobal(LLVMGetGlobalParent(function)); variable;
	     variable = LLVMGetNextGlobal(variable))
		if (LLVMGetLinkage(variable) == LLVMPrivateLinkage)
			LLVMSetLinkage(variable, LLVMInternalLinkage);
	LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
				LLVMCreateEnumAttribute(context, attribute_kind("naked"), 0));
	/* So that it gets an entry in the unwind table, which the assembly adds its rules to. */
	LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
				       attribute_kind("nounwind"));
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
	LLVMBuildCall2(builder, type,
		       LLVMGetInlineAsm(type, (char *)text.bytes, text.size, "", 0, true, false,
					LLVMInlineAsmDialectATT, false),
		       NULL, 0, "");
	LLVMBuildUnreachable(builder);
}
