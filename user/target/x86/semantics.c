// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the meaning of an instruction. */
#include "target/semantics.h"

#include "target/x86/decode.h"
#include "target/x86/semantics_step.h"

#define SHORT_BRANCHES 0x70
#define NEAR_BRANCHES 0x80

static bool begin(struct step *step, struct symbolic *cpu, const struct insn *insn)
{
	const struct decoded *decoded = &step->decoded;

	if (insn->is_undecoded || !zydis_decode(insn->bytes, insn->length, &step->decoded))
		return false;
	step->cpu = cpu;
	step->terms = cpu ? cpu->terms : NULL;
	step->insn = insn;
	step->immediate = NULL;
	step->count = step->input_count = step->address = 0;
	step->wanted = step->settled = 0;
	for (int i = 0; i < decoded->head.operand_count_visible; i++)
		if (!zydis_is_absent_mask(decoded, &decoded->operands[i]))
			step->operands[step->count++] = &decoded->operands[i];
	step->width = step->count ? operand_bits(step->operands[0]) : 0;
	if (step->count && step->operands[step->count - 1]->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		step->immediate = step->operands[--step->count];
	return true;
}

static const struct meaning *meaning_of(const struct step *step)
{
	ZydisMnemonic mnemonic = step->decoded.head.mnemonic;
	const struct meaning *meaning = &x86_integer_meanings[mnemonic];

	if (!meaning->run)
		meaning = &x86_bit_meanings[mnemonic];
	if (!meaning->run && !step_is_masked(step) && !step_fixup(step, true))
		meaning = &x86_vector_meanings[mnemonic];
	return meaning->run && (!meaning->applies || meaning->applies(step)) ? meaning : NULL;
}

static bool orders_memory(const struct step *step)
{
	const ZydisDecodedInstruction *head = &step->decoded.head;

	return (head->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	       (head->mnemonic == MNEMONIC(XCHG) && insn_accesses_memory(step->insn)) ||
	       IS_AMONG(head->mnemonic, MNEMONIC(LFENCE), MNEMONIC(SFENCE), MNEMONIC(MFENCE),
			MNEMONIC(PAUSE));
}

static bool prepare(struct step *step, struct symbolic *cpu, const struct insn *insn)
{
	/* One no-op may be taken for a hook in one function, and for padding in the other. */
	if ((insn->is_opaque && insn->opcode != MNEMONIC(NOP)) || insn->flow != FLOW_NEXT ||
	    !begin(step, cpu, insn) || orders_memory(step))
		return false;
	step->meaning = meaning_of(step);
	/* Their operands do not say where on the stack they reach, and popf changes modes. */
	return step->meaning || !IS_AMONG(step->decoded.head.meta.category, ZYDIS_CATEGORY_PUSH,
					  ZYDIS_CATEGORY_POP, ZYDIS_CATEGORY_MISC);
}

bool semantics_execute(struct symbolic *cpu, const struct insn *insn, regset wanted)
{
	struct step step;

	if (!prepare(&step, cpu, insn))
		return false;
	step.wanted = wanted & ALL_FLAGS;
	if (step.meaning)
		step.meaning->run(&step);
	else
		step_run_unknown(&step);
	step_settle_flags(&step);
	return true;
}

bool semantics_can_execute(const struct insn *insn)
{
	struct step step;

	return !(insn->barrier || insn->flow != FLOW_NEXT) || prepare(&step, NULL, insn);
}

bool semantics_hide_access(const struct insn *insn)
{
	struct step step;

	return !prepare(&step, NULL, insn) || (!step.meaning && step_is_vague(&step));
}

term semantics_condition(struct symbolic *cpu, const struct insn *branch)
{
	struct step step;
	const ZydisDecodedInstruction *head = &step.decoded.head;

	if (branch->flow != FLOW_BRANCH || !begin(&step, cpu, branch) ||
	    head->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    (head->opcode & 0xf0) !=
		    (head->opcode_map == ZYDIS_OPCODE_MAP_0F ? NEAR_BRANCHES : SHORT_BRANCHES))
		return 0;
	return step_condition(&step);
}

bool semantics_are_known(const struct insn *insn)
{
	struct step step;

	return prepare(&step, NULL, insn) && step.meaning;
}

bool semantics_marks_target(const struct insn *insn)
{
	return x86_is_branch_target(insn);
}

unsigned int semantics_words(const struct insn *insn)
{
	struct step step;
	unsigned int bits = insn->opcode == MNEMONIC(VZEROUPPER) ? 128 : 64;

	/* What a callee does with vectors is a matter of the calling convention. */
	if ((insn->is_opaque && insn->flow == FLOW_NEXT) || !begin(&step, NULL, insn))
		return REGISTER_WORDS;
	for (int i = 0; i < step.decoded.head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &step.decoded.operands[i];

		if (operand_is_vector(operand))
			bits = MAX(bits, operand_bits(operand));
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			bits = MAX(bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64,
							       operand->mem.index));
	}
	return bits / 64;
}
