/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An instruction's encoding with its registers left open, which is quick to fill in. */
#ifndef ORDO_TARGET_X86_STENCIL_H
#define ORDO_TARGET_X86_STENCIL_H

#include "target/writer.h"
#include "target/x86/registers.h"

#define MOST_STEPS 3

/* What stands in a field: one of these, or the number of an input. */
enum {
	FIELD_OUTPUT = MOST_INPUTS,
	FIELD_SECOND_OUTPUT,
	FIELD_ADDRESS, /* the form's own */
	FIELD_EMPTY,
};

enum scheme {
	SCHEME_LEGACY,
	SCHEME_VEX,
	SCHEME_EVEX
};

enum {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A
};

/* As VEX numbers them. */
enum {
	PREFIX_66 = 1,
	PREFIX_F3,
	PREFIX_F2
};

enum {
	FEATURE_SSE2 = 1,
	FEATURE_AVX = 2,
	FEATURE_BMI = 4,
	FEATURE_BMI2 = 8,
	FEATURE_ADX = 16,
	FEATURE_AVX2 = 32,
	FEATURE_POPCNT = 64,
	FEATURE_LZCNT = 128,
};

struct stencil {
	u8 scheme, prefix, map, opcode;
	bool is_wide;
	u8 reg, rm, vvvv;
	u8 digit;	  /* in place of an empty `reg` */
	u8 vector_length; /* 0, 1 or 2; with `evex_b` on registers, the rounding */
	bool evex_b;
	bool is_word;	   /* it has an operand-size prefix besides `prefix` */
	bool is_in_opcode; /* `rm` is in the opcode's low bits */
	bool is_byte_reg, is_byte_rm;
	u8 displacement_unit; /* of EVEX's short displacements */
	u8 immediate_bytes;
	s64 immediate;
};

struct x86_form {
	struct form form;
	u8 step_count;
	struct stencil steps[MOST_STEPS];
	u32 relocation, symbol; /* of the first step's immediate, if any */
};

static inline struct x86_form *x86_form_of(const struct form *form)
{
	return (struct x86_form *)form;
}

static inline struct stencil legacy_stencil(u8 opcode, bool is_wide, u8 reg, u8 rm)
{
	return (struct stencil){ .opcode = opcode, is_wide, reg, rm, FIELD_EMPTY };
}

/* With nothing fixed, tied or foldable. The caller frees it. */
struct x86_form *x86_form_create(const char *rule, u8 output_count);

/* `fields` has a register for each. With `memory`, that stands for the step's `rm`. */
void stencil_write(struct code *code, const struct stencil *step, const u8 *fields,
		   const struct memory_operand *memory);
/* Between `reg` and `rm`, for registers of that class and width. */
struct stencil stencil_for_move(const struct dialect *dialect, bool is_vector, bool needs_evex,
				u8 bytes, bool stores);

#endif
