// SPDX-License-Identifier: GPL-2.0-or-later
/* Flags, and the conditions that test them. */
#include "target/x86/semantics_step.h"

/* An even condition holds if one of its flags is set, or if it is signed and SF differs from OF. */
static const struct {
	regset any;
	bool is_signed;
} conditions[] = {
	{ REG(FLAG_OVERFLOW) },
	{ REG(FLAG_CARRY) },
	{ REG(FLAG_ZERO) },
	{ REG(FLAG_CARRY) | REG(FLAG_ZERO) },
	{ REG(FLAG_SIGN) },
	{ REG(FLAG_PARITY) },
	{ 0, true },
	{ REG(FLAG_ZERO), true },
};

/* Branches, setcc and cmovcc all have the condition in the low bits of the opcode. */
term step_condition(struct step *step)
{
	unsigned int code = step->decoded.head.opcode % 16;
	term holds = 0;

	if (conditions[code / 2].is_signed) {
		holds = symbolic_flag(step->cpu, FLAG_SIGN);
		holds = step_binary(step, TERM_XOR, holds, symbolic_flag(step->cpu, FLAG_OVERFLOW));
	}
	regset_for_each(flag, conditions[code / 2].any) {
		term value = symbolic_flag(step->cpu, flag);

		holds = holds ? step_binary(step, TERM_OR, holds, value) : value;
	}
	holds = code % 2 ? term_is_zero(step->terms, holds) : holds;
	return step->cpu->ops && step->cpu->ops->decide ? step->cpu->ops->decide(step->cpu, holds)
							: holds;
}

term step_input(struct step *step, term value)
{
	assert(step->input_count < STEP_MAX_INPUTS);
	return step->inputs[step->input_count++] = value;
}

void step_commute(struct step *step)
{
	if (step->inputs[0] > step->inputs[1])
		SWAP(step->inputs[0], step->inputs[1]);
}

/* On some processors, undefined means unchanged. */
term step_undefined(struct step *step, unsigned int flag)
{
	term arguments[STEP_MAX_INPUTS + 1] = { symbolic_flag(step->cpu, flag) };

	memcpy(arguments + 1, step->inputs, step->input_count * sizeof(term));
	return term_make(step->terms, TERM_APPLY, 1,
			 hash_with(step->decoded.head.mnemonic, flag << 16 | step->width),
			 arguments, step->input_count + 1);
}

term step_result_flag(struct step *step, unsigned int flag, term result)
{
	struct terms *terms = step->terms;

	if (flag == FLAG_SIGN)
		return step_sign(step, result);
	if (flag == FLAG_PARITY)
		result = term_truncate(terms,
				       term_count_ones(terms, term_truncate(terms, result, 8)), 1);
	return term_is_zero(terms, result);
}

void step_set_result_flags(struct step *step, regset flags, term result)
{
	regset_for_each(flag, flags & step->wanted)
		step_set_flag(step, flag, step_result_flag(step, flag, result));
}

void step_clear_flags(struct step *step, regset flags)
{
	regset_for_each(flag, flags & step->wanted)
		step_set_flag(step, flag, step_constant(step, 0));
}

void step_settle_flags(struct step *step)
{
	regset_for_each(flag, step->insn->writes & ALL_FLAGS & ~step->settled) {
		term value = step->wanted & REG(flag) ? step_undefined(step, flag) : 0;

		step->cpu->flags[flag - REG_LIMIT] = value;
	}
}
