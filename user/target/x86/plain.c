// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/plain.h"

#include "target/x86/decode.h"
#include "target/x86/stencil.h"
#include "target/x86/zydis.h"

/* The processor numbers its conditions as enum condition does. */
#define CONDITION_BITS 15
#define CONDITIONAL_MOVE 0x40
#define SHORT_CONDITIONAL 0x70

enum {
	A,
	B
};

static struct stencil with_constant(const struct plain *plain, u8 digit)
{
	bool is_short = plain->constant == (s8)plain->constant;
	struct stencil step =
		legacy_stencil(is_short ? 0x83 : 0x81, plain->bytes == 8, FIELD_EMPTY, A);

	step.digit = digit;
	step.immediate = plain->constant;
	step.immediate_bytes = is_short ? 1 : sizeof(s32);
	return step;
}

static struct stencil stencil_of(const struct plain *plain)
{
	struct stencil step = legacy_stencil(0, plain->bytes == 8, A, B);

	switch (plain->kind) {
	case PLAIN_CONSTANT:
		step = legacy_stencil(0xb8, plain->bytes == 8, FIELD_EMPTY, A);
		step.is_in_opcode = true;
		step.immediate = plain->constant;
		step.immediate_bytes = plain->bytes;
		return step;
	case PLAIN_OFFSET:
	case PLAIN_SCALED_SUM:
		return legacy_stencil(0x8d, plain->bytes == 8, A, FIELD_ADDRESS);
	case PLAIN_ADD_CONSTANT:
		return with_constant(plain, 0);
	case PLAIN_SUBTRACT_CONSTANT:
		return with_constant(plain, 5);
	case PLAIN_COMPARE_CONSTANT:
		return with_constant(plain, 7);
	case PLAIN_SELECT:
		step.map = MAP_0F;
		step.opcode = CONDITIONAL_MOVE | plain->condition;
		return step;
	default:
		step.opcode = plain->kind == PLAIN_COPY	      ? 0x8b
			      : plain->kind == PLAIN_SUBTRACT ? 0x2b
							      : 0x3b;
		return step;
	}
}

void plain_make(const struct plain *plain, struct insn *insn)
{
	struct memory_operand sum = { RSI, plain->kind == PLAIN_SCALED_SUM ? RDI : REG_NONE,
				      MAX(plain->scale, 1), .offset = plain->constant };
	struct stencil step = stencil_of(plain);
	struct code code = { 0 };

	if (plain->kind == PLAIN_BRANCH)
		buffer_append(&code.bytes, (u8[]){ SHORT_CONDITIONAL | plain->condition, 0 }, 2);
	else
		stencil_write(&code, &step, (u8[]){ RSI, RDI },
			      step.rm == FIELD_ADDRESS ? &sum : NULL);
	if (!x86_decode(code.bytes.bytes, code.bytes.size, insn))
		abort();
	code_free(&code);
}

static enum plain_kind kind_of(const struct operation *operation, const struct stencil *step)
{
	ZydisMnemonic mnemonic = operation->source->opcode;

	if (step->map == MAP_0F && (step->opcode & ~CONDITION_BITS) == CONDITIONAL_MOVE)
		return PLAIN_SELECT;
	if (operation->algebra == ALGEBRA_TEST ||
	    (step->immediate_bytes && IS_AMONG(mnemonic, MNEMONIC(CMP), MNEMONIC(SUB))))
		return PLAIN_COMPARE_CONSTANT;
	if (operation->input_count != 2 || operation->output_count > 1)
		return PLAIN_NONE;
	return mnemonic == MNEMONIC(CMP)    ? PLAIN_COMPARE
	       : mnemonic == MNEMONIC(OR)   ? PLAIN_OR
	       : mnemonic == MNEMONIC(IMUL) ? PLAIN_MULTIPLY
					    : PLAIN_NONE;
}

struct plain plain_recognise(const struct operation *operation)
{
	const struct x86_form *own = x86_form_of(operation->own);

	if (!own || own->relocation || own->form.has_address || !operation->input_count ||
	    own->steps->scheme != SCHEME_LEGACY || operation->inputs->class ||
	    operation->inputs->bytes < 4)
		return (struct plain){ PLAIN_NONE };
	return (struct plain){ kind_of(operation, own->steps), operation->inputs->bytes,
			       (s32)own->steps->immediate,
			       .condition = own->steps->opcode & CONDITION_BITS };
}

enum condition branch_condition(const struct insn *branch)
{
	return branch->bytes[branch->bytes[0] == 0x0f] & CONDITION_BITS;
}

bool plain_can_scale(s64 factor)
{
	return factor == 1 || factor == 2 || factor == 4 || factor == 8;
}

struct form *form_copy(const struct form *form)
{
	return xmemdup(x86_form_of(form), sizeof(struct x86_form));
}
