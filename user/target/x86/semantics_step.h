/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One instruction as it runs on terms: what the files of the semantics share. */
#ifndef ORDO_TARGET_X86_SEMANTICS_STEP_H
#define ORDO_TARGET_X86_SEMANTICS_STEP_H

#include "code/symbolic.h"
#include "target/x86/registers.h"
#include "target/x86/zydis.h"

#define STEP_MAX_INPUTS 4
#define MNEMONIC_LIMIT (ZYDIS_MNEMONIC_MAX_VALUE + 1)

struct step;

/* An entry of a table by mnemonic. */
struct meaning {
	void (*run)(struct step *step);
	u16 variant, bits;			  /* for `run` to interpret */
	bool (*applies)(const struct step *step); /* NULL if it does to every form */
};

struct step {
	struct symbolic *cpu;
	struct terms *terms;
	const struct insn *insn;
	const struct meaning *meaning;
	struct decoded decoded;

	/* Those that its text shows. A final immediate is at `count`, and not counted. */
	const ZydisDecodedOperand *operands[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
	unsigned int count;
	const ZydisDecodedOperand *immediate;
	unsigned int width; /* of the first operand */
	term address;	    /* once it is known */

	regset wanted, settled; /* flags */
	/* What an undefined flag may depend on. */
	term inputs[STEP_MAX_INPUTS];
	unsigned int input_count;
};

struct vector {
	term words[REGISTER_WORDS];
};

extern const struct meaning x86_integer_meanings[MNEMONIC_LIMIT];
extern const struct meaning x86_bit_meanings[MNEMONIC_LIMIT];
extern const struct meaning x86_vector_meanings[MNEMONIC_LIMIT];

/* semantics_operands.c. Values have the operand's width, and those to be written must fit it. */
bool operand_is_vector(const ZydisDecodedOperand *operand);
/* Of the whole register that is named, or of the memory. */
unsigned int operand_bits(const ZydisDecodedOperand *operand);
const struct fixup *step_fixup(const struct step *step, bool is_immediate);
/* Without a segment's base or a vector of indices. */
term step_offset(struct step *step, const ZydisDecodedOperand *operand, unsigned int width);
term step_address(struct step *step, const ZydisDecodedOperand *operand);
term step_get(struct step *step, unsigned int reg, unsigned int width);
void step_set(struct step *step, unsigned int reg, unsigned int width, term value);
/* An immediate is extended to 64 bits. */
term step_read(struct step *step, const ZydisDecodedOperand *operand);
void step_write(struct step *step, const ZydisDecodedOperand *operand, term value);
/* The low `bits` of any operand but an immediate. */
struct vector step_read_vector(struct step *step, const ZydisDecodedOperand *operand,
			       unsigned int bits);
void step_write_vector(struct step *step, const ZydisDecodedOperand *operand,
		       const struct vector *value);

/* semantics_flags.c */
term step_condition(struct step *step);
/* Notes a value that undefined flags may depend on, and returns it. */
term step_input(struct step *step, term value);
/* Lets the first two inputs come in either order. */
void step_commute(struct step *step);
term step_undefined(struct step *step, unsigned int flag);
/* The zero, sign or parity flag of a result. */
term step_result_flag(struct step *step, unsigned int flag, term result);
void step_set_result_flags(struct step *step, regset flags, term result);
void step_clear_flags(struct step *step, regset flags);
/* Deals with the flags that it writes and that have not been set. */
void step_settle_flags(struct step *step);

/* Evaluates `value` only if the flag is wanted. */
#define step_set_flag(step, flag, value)                                   \
	do {                                                               \
		if ((step)->wanted & REG(flag)) {                          \
			term flag_value = (value);                         \
                                                                           \
			(step)->cpu->flags[(flag)-REG_LIMIT] = flag_value; \
			(step)->settled |= REG(flag);                      \
		}                                                          \
	} while (0)

/* semantics_unknown.c */
bool step_is_vague(const struct step *step);
void step_run_unknown(struct step *step);

static inline term step_constant(struct step *step, u64 value)
{
	return term_constant(step->terms, value);
}

static inline term step_binary(struct step *step, enum term_op op, term a, term b)
{
	return term_binary(step->terms, op, a, b);
}

static inline term step_with(struct step *step, enum term_op op, term a, u64 constant)
{
	return term_binary(step->terms, op, a, step_constant(step, constant));
}

static inline term step_not(struct step *step, term value, unsigned int width)
{
	return step_with(step, TERM_XOR, value, low_mask(width));
}

static inline term step_scale(struct step *step, unsigned int width, term value, u64 factor)
{
	return term_sum(step->terms, width, 0, &(struct term_operand){ factor, value }, 1);
}

static inline term step_sign(struct step *step, term value)
{
	return term_field(step->terms, value, step->width - 1, 1);
}

static inline term step_is_set(struct step *step, term value)
{
	return term_is_zero(step->terms, term_is_zero(step->terms, value));
}

/* An operand, cut to the width of the first and noted as an input. */
static inline term step_source(struct step *step, unsigned int index)
{
	return step_input(step, term_truncate(step->terms, step_read(step, step->operands[index]),
					      step->width));
}

static inline void step_result(struct step *step, term value)
{
	step_write(step, step->operands[0], value);
}

static inline bool step_is_masked(const struct step *step)
{
	return step->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
	       step->decoded.head.avx.mask.mode != ZYDIS_MASK_MODE_DISABLED;
}

#endif
