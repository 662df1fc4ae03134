/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that read a routine share: its statements so far, and the values that they are. */
#ifndef ORDO_TOOLCHAIN_IR_BUILDER_H
#define ORDO_TOOLCHAIN_IR_BUILDER_H

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include "base/table.h"
#include "code/routine.h"

/* One statement, or the two of a structure. */
struct fields {
	u32 at[2];
};

struct ir_builder {
	struct routine *routine;
	struct buffer *why; /* empty while all is well */
	LLVMTargetDataRef layout;
	struct table values;
	VEC(struct fields) fields; /* of those */
	u32 block;
};

/* Each returns a statement, which after a refusal is none. */
u32 ir_refuse(struct ir_builder *builder, const char *what, LLVMValueRef value);
u32 ir_add(struct ir_builder *builder, struct statement statement);
u32 ir_constant(struct ir_builder *builder, unsigned int width, u64 value);
/* The result has the first operand's width, or is a comparison's bit. */
u32 ir_binary(struct ir_builder *builder, enum statement_kind kind, u32 a, u32 b);
u32 ir_with(struct ir_builder *builder, enum statement_kind kind, u32 a, u64 constant);
u32 ir_resize(struct ir_builder *builder, u32 value, unsigned int width);
u32 ir_extend(struct ir_builder *builder, u32 value, unsigned int width);
u32 ir_select(struct ir_builder *builder, u32 condition, u32 chosen, u32 otherwise);
u32 ir_compare(struct ir_builder *builder, LLVMIntPredicate predicate, u32 a, u32 b);
u32 ir_load(struct ir_builder *builder, u32 address, unsigned int width);
void ir_store(struct ir_builder *builder, u32 address, u32 value);

unsigned int ir_width(const struct ir_builder *builder, u32 statement);
/* Of an integer or a plain pointer. Any other type is refused. */
unsigned int ir_width_of(struct ir_builder *builder, LLVMValueRef value);
bool ir_is_pair(LLVMValueRef value);

void ir_define(struct ir_builder *builder, LLVMValueRef value, struct fields fields);
/* Of a constant, or of what has been defined. */
struct fields ir_fields(struct ir_builder *builder, LLVMValueRef value);
u32 ir_operand(struct ir_builder *builder, LLVMValueRef user, unsigned int index);
/* An instruction or a constant expression that only computes. */
u32 ir_compute(struct ir_builder *builder, LLVMValueRef value, LLVMOpcode opcode);
/* An intrinsic or an empty asm. */
struct fields ir_read_call(struct ir_builder *builder, LLVMValueRef call);

#endif
