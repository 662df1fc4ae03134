// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/prototypes.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>

#include "base/process.h"
#include "target/target.h"
#include "toolchain/compile.h"
#include "verify/references.h"

/* Of a function that takes a structure in memory, so many count as its own. */
#define UNKNOWN_STACK_WORDS 200

static bool has_attribute(LLVMValueRef function, unsigned int parameter, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, parameter + 1,
					   LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

/* 0 for what no single register holds. */
static unsigned int bits_of(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(type)) {
	case LLVMIntegerTypeKind:
		return LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type) : 0;
	case LLVMFloatTypeKind:
		return 32;
	case LLVMPointerTypeKind:
	case LLVMDoubleTypeKind:
		return 64;
	case LLVMVectorTypeKind:
		return LLVMGetVectorSize(type) * bits_of(LLVMGetElementType(type));
	default:
		return 0;
	}
}

static bool is_in_vector(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) != LLVMIntegerTypeKind &&
	       LLVMGetTypeKind(type) != LLVMPointerTypeKind;
}

static void read_result(LLVMTypeRef type, struct prototype *prototype)
{
	bool is_pair = LLVMGetTypeKind(type) == LLVMStructTypeKind &&
		       LLVMCountStructElementTypes(type) == 2;
	unsigned int used[2] = { 0 };

	for (int i = 0; i <= is_pair; i++) {
		LLVMTypeRef part = is_pair ? LLVMStructGetTypeAtIndex(type, i) : type;
		bool is_vector = is_in_vector(part);

		if (!bits_of(part) || bits_of(part) > 512) {
			prototype->result_count = 0;
			return;
		}
		prototype->results[prototype->result_count++] =
			(struct slot){ context_result_register(is_vector, used[is_vector]++),
				       .bits = bits_of(part) };
	}
}

static struct prototype read_prototype(LLVMValueRef function)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function);
	struct prototype prototype = { .is_whole = !LLVMIsFunctionVarArg(type) };
	unsigned int integers = 0, vectors = 0;

	read_result(LLVMGetReturnType(type), &prototype);
	for (unsigned int i = 0; i < LLVMCountParams(function); i++) {
		LLVMTypeRef own = LLVMTypeOf(LLVMGetParam(function, i));
		struct slot slot = { REG_NONE, .bits = bits_of(own),
				     .is_signed = has_attribute(function, i, "signext"),
				     .is_pointer = LLVMGetTypeKind(own) == LLVMPointerTypeKind,
				     .is_restrict = has_attribute(function, i, "noalias") };

		slot.is_extended =
			slot.bits < 32 && (slot.is_signed || has_attribute(function, i, "zeroext"));
		if (is_in_vector(own) && vectors < VECTOR_ARGUMENT_REGISTERS)
			slot.reg = context_vector_argument(vectors++);
		else if (!is_in_vector(own) && integers < isa.argument_register_count)
			slot.reg = isa.argument_registers[integers++];
		else
			slot.position = ++prototype.stack_words;
		if (i == MOST_SLOTS || !slot.bits || slot.bits > (slot.position ? 64 : 512) ||
		    has_attribute(function, i, "byval") || has_attribute(function, i, "nest") ||
		    LLVMGetFunctionCallConv(function) > LLVMFastCallConv) {
			prototype.is_whole = false;
			prototype.stack_words = UNKNOWN_STACK_WORDS;
			break;
		}
		prototype.parameters[prototype.parameter_count++] = slot;
	}
	return prototype;
}

static bool read_ir(const char *path, const struct compile_options *options, double seconds,
		    struct buffer *ir)
{
	struct process_result result;
	struct words command = { 0 };
	bool has_worked;

	if (!compile_is_source(path))
		return compile_is_ir(path) && !buffer_read_file(ir, path, INPUT_MAX_BYTES);
	words_add(&command, compile_clang());
	words_split_quoted(&command, "-march=native");
	words_split_quoted(&command, options->cflags ?: "");
	words_split_quoted(&command, "-O0 -w -c -emit-llvm -o - --");
	words_add(&command, path);
	has_worked = process_run(command.at, seconds, &result);
	SWAP(*ir, result.output);
	process_result_free(&result);
	words_free(&command);
	return has_worked;
}

static void read_module(const char *path, const struct compile_options *options, double seconds,
			struct interface *interface)
{
	LLVMContextRef context = LLVMContextCreate();
	LLVMModuleRef module;
	struct buffer ir = { 0 };
	char *message = NULL;
	size_t length;

	if (read_ir(path, options, seconds, &ir) &&
	    !LLVMParseIRInContext(
		    context,
		    LLVMCreateMemoryBufferWithMemoryRangeCopy(buffer_text(&ir), ir.size, ""),
		    &module, &message)) {
		for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
		     function = LLVMGetNextFunction(function)) {
			vec_push(&interface->callees, read_prototype(function));
			vec_last(&interface->callees)->name =
				xstrdup(LLVMGetValueName2(function, &length));
		}
	}
	LLVMDisposeMessage(message);
	LLVMContextDispose(context);
	buffer_free(&ir);
}

/* What is set just before a call, and not read, can only be meant for the callee. */
static regset set_for(const struct block *block, const struct insn *call)
{
	regset set = 0;

	for (const struct insn *insn = block->insns.at; insn < call; insn++)
		set = insn->flow == FLOW_CALL
			      ? 0
			      : (set & ~insn->reads) | (insn->barrier ? 0 : insn->writes);
	return set;
}

/* Upper halves are left out, since nothing says that the callee reads them. */
static struct prototype guess_from_call(regset set)
{
	struct prototype guess = { 0 };

	for (unsigned int i = 0; i < isa.argument_register_count; i++)
		if (set & REG(isa.argument_registers[i]))
			guess.parameters[guess.parameter_count++] =
				(struct slot){ isa.argument_registers[i], .bits = 32 };
	for (unsigned int i = 0; i < VECTOR_ARGUMENT_REGISTERS; i++)
		if (set & REG(context_vector_argument(i)))
			guess.parameters[guess.parameter_count++] =
				(struct slot){ context_vector_argument(i), .bits = 32 };
	return guess;
}

/* The arguments that every call of that name in a function is seen to set. */
static regset set_for_all(const struct function *function, const char *name)
{
	regset set = isa.registers;

	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			const struct symbol *callee = references_callee(function, insn);

			if (insn->flow != FLOW_NEXT && callee && equals(callee->name, name))
				set &= set_for(block, insn);
		}
	}
	return set == isa.registers ? 0 : set;
}

static void guess_callees(const struct version_source versions[2], struct interface *interface)
{
	vec_for_each(symbol, &versions[0].function->object->symbols) {
		if (symbol->section != SHN_UNDEF || !*symbol->name ||
		    interface_find(interface, symbol->name))
			continue;
		vec_push(&interface->callees,
			 guess_from_call(set_for_all(versions[0].function, symbol->name) |
					 set_for_all(versions[1].function, symbol->name)));
		vec_last(&interface->callees)->name = xstrdup(symbol->name);
	}
}

static struct prototype guess_own(const struct version_source versions[2])
{
	regset live =
		versions[0].function->blocks.at->live_in | versions[1].function->blocks.at->live_in;
	struct prototype guess = guess_from_call(live);

	for (struct slot *slot = guess.parameters; slot < guess.parameters + guess.parameter_count;
	     slot++) {
		slot->bits = isa.classes[1] & REG(slot->reg) ? 128 : 64;
		slot->is_doubtful = true;
	}
	return guess;
}

/* Keeps only the promises that both make. */
static bool reconcile(struct prototype *own, const struct prototype *other)
{
	bool agree = own->result_count == other->result_count;

	for (int i = 0; i < own->result_count && agree; i++)
		agree = own->results[i].reg == other->results[i].reg &&
			own->results[i].bits == other->results[i].bits;
	for (int i = 0; i < MIN(own->parameter_count, other->parameter_count); i++) {
		struct slot *slot = &own->parameters[i];
		const struct slot *twin = &other->parameters[i];

		slot->is_restrict &= twin->is_restrict;
		slot->is_extended &= twin->is_extended && twin->is_signed == slot->is_signed &&
				     twin->bits == slot->bits;
		slot->bits = MAX(slot->bits, twin->reg == slot->reg ? twin->bits : 0);
	}
	return agree;
}

bool prototypes_find(const struct version_source versions[2], const struct compile_options *options,
		     double seconds, struct interface *interface)
{
	bool is_known = false, agree = true;

	*interface = (struct interface){ guess_own(versions) };
	for (int side = 0; side < 2; side++)
		read_module(versions[side].path, options, seconds, interface);
	vec_for_each(prototype, &interface->callees) {
		if (!equals(prototype->name, versions[0].function->name))
			continue;
		if (is_known)
			agree = reconcile(&interface->own, prototype);
		else
			interface->own = *prototype;
		is_known = true;
	}
	guess_callees(versions, interface);
	return agree;
}
