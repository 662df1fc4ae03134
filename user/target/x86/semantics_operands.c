// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading and writing operands, and forming their addresses. */
#include "target/x86/semantics_step.h"

/* The names of stable variables, far from any that a caller would count up to. */
#define FS_BASE UINT64_C(0xf5ba5ef5ba5ef5ba)
#define GS_BASE UINT64_C(0x95ba5e95ba5e95ba)

static bool is_vector(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_ZMM31;
}

static bool is_high_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

bool operand_is_vector(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_vector(operand->reg.value);
}

unsigned int operand_bits(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return operand->size;
	if (operand->reg.value >= ZYDIS_REGISTER_K0 && operand->reg.value <= ZYDIS_REGISTER_K7)
		return 64;
	return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
}

const struct fixup *step_fixup(const struct step *step, bool is_immediate)
{
	for (int i = 0; i < step->insn->fixup_count; i++)
		if (step->insn->fixups[i].is_immediate == is_immediate)
			return &step->insn->fixups[i];
	return NULL;
}

static term resolve(struct step *step, const struct fixup *fixup)
{
	return step->cpu->ops->resolve(step->cpu, step->insn, fixup);
}

term step_offset(struct step *step, const ZydisDecodedOperand *operand, unsigned int width)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	const struct fixup *fixup = step_fixup(step, false);
	struct term_operand parts[3];
	size_t count = 0;

	width = MIN(width, step->decoded.head.address_width);
	/* Without a fixup it depends on where the instruction lies, which nothing here knows. */
	if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
		return term_truncate(step->terms,
				     fixup ? resolve(step, fixup) : term_fresh(step->terms, 64),
				     width);
	if (memory->base)
		parts[count++] =
			(struct term_operand){ 1,
					       step_get(step, zydis_register(memory->base), 64) };
	if (memory->index && !is_vector(memory->index))
		parts[count++] =
			(struct term_operand){ MAX(memory->scale, 1),
					       step_get(step, zydis_register(memory->index), 64) };
	if (fixup)
		parts[count++] =
			(struct term_operand){ 1, term_extend(step->terms, resolve(step, fixup),
							      8 * fixup->size) };
	return term_sum(step->terms, width, fixup ? 0 : memory->disp.value, parts, count);
}

static bool needs_alignment(const struct step *step, const ZydisDecodedOperand *operand)
{
	ZydisMnemonic mnemonic = step->decoded.head.mnemonic;

	if (operand->size < 128 || step_is_masked(step))
		return false;
	if (step->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return !IS_AMONG(mnemonic, MNEMONIC(MOVUPS), MNEMONIC(MOVUPD), MNEMONIC(MOVDQU),
				 MNEMONIC(LDDQU), MNEMONIC(MASKMOVDQU), MNEMONIC(PCMPESTRI),
				 MNEMONIC(PCMPESTRM), MNEMONIC(PCMPISTRI), MNEMONIC(PCMPISTRM));
	return IS_AMONG(mnemonic, MNEMONIC(VMOVAPS), MNEMONIC(VMOVAPD), MNEMONIC(VMOVDQA),
			MNEMONIC(VMOVDQA32), MNEMONIC(VMOVDQA64), MNEMONIC(VMOVNTPS),
			MNEMONIC(VMOVNTPD), MNEMONIC(VMOVNTDQ), MNEMONIC(VMOVNTDQA));
}

term step_address(struct step *step, const ZydisDecodedOperand *operand)
{
	ZydisRegister segment = operand->mem.segment;

	if (step->address)
		return step->address;
	step->address = step_offset(step, operand, 64);
	if (segment == ZYDIS_REGISTER_FS || segment == ZYDIS_REGISTER_GS)
		step->address =
			term_add(step->terms, 64, step->address,
				 term_stable(step->terms,
					     segment == ZYDIS_REGISTER_FS ? FS_BASE : GS_BASE, 64),
				 1);
	if (!needs_alignment(step, operand))
		return step->address;
	/* Some of these do not fault on AMD's processors, so they say nothing of the address. */
	if (step->decoded.head.meta.isa_ext == ZYDIS_ISA_EXT_SHA)
		step->cpu->ops->may_fault(step->cpu, term_truncate(step->terms, step->address, 4));
	else
		step->cpu->ops->require_alignment(step->cpu, step->address, operand->size / 8);
	return step->address;
}

term step_get(struct step *step, unsigned int reg, unsigned int width)
{
	return term_truncate(step->terms, symbolic_word(step->cpu, reg, 0), width);
}

void step_set(struct step *step, unsigned int reg, unsigned int width, term value)
{
	if (width < 32)
		value = term_insert(step->terms, step_get(step, reg, 64), 0, width, value);
	step->cpu->registers[reg][0] = value;
}

static term load(struct step *step, const ZydisDecodedOperand *operand, unsigned int word)
{
	unsigned int bits = MIN(operand->size, 64);
	term address = term_offset(step->terms, step_address(step, operand), 8 * word);

	return term_truncate(step->terms, step->cpu->ops->load(step->cpu, address, bits / 8), bits);
}

static void store(struct step *step, const ZydisDecodedOperand *operand, unsigned int word,
		  term value)
{
	unsigned int bits = MIN(operand->size, 64);
	term address = term_offset(step->terms, step_address(step, operand), 8 * word);

	step->cpu->ops->store(step->cpu, address, bits / 8,
			      term_truncate(step->terms, value, bits));
}

static term read_immediate(struct step *step, const ZydisDecodedOperand *operand)
{
	const struct fixup *fixup = step_fixup(step, true);

	if (!fixup)
		return step_constant(step, operand->imm.value.u);
	return (operand->imm.is_signed ? term_extend : term_truncate)(
		step->terms, resolve(step, fixup), 8 * fixup->size);
}

term step_read(struct step *step, const ZydisDecodedOperand *operand)
{
	u8 reg;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return read_immediate(step, operand);
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return load(step, operand, 0);
	reg = zydis_register(operand->reg.value);
	if (is_high_byte(operand->reg.value))
		return term_field(step->terms, step_get(step, reg, 64), 8, 8);
	return step_get(step, reg, MIN(operand_bits(operand), 64));
}

void step_write(struct step *step, const ZydisDecodedOperand *operand, term value)
{
	u8 reg;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		store(step, operand, 0, value);
		return;
	}
	reg = zydis_register(operand->reg.value);
	if (is_high_byte(operand->reg.value))
		step_set(step, reg, 64,
			 term_insert(step->terms, step_get(step, reg, 64), 8, 8, value));
	else
		step_set(step, reg, operand_bits(operand), value);
}

struct vector step_read_vector(struct step *step, const ZydisDecodedOperand *operand,
			       unsigned int bits)
{
	struct vector value = { { term_truncate(step->terms, step_read(step, operand),
						MIN(bits, 64)) } };

	for (unsigned int i = 1; i < bits / 64; i++)
		value.words[i] =
			operand->type == ZYDIS_OPERAND_TYPE_MEMORY
				? load(step, operand, i)
				: symbolic_word(step->cpu, zydis_register(operand->reg.value), i);
	return value;
}

void step_write_vector(struct step *step, const ZydisDecodedOperand *operand,
		       const struct vector *value)
{
	unsigned int count = operand_bits(operand) / 64;
	term *words, zero;

	if (!operand_is_vector(operand)) {
		step_write(step, operand, value->words[0]);
		for (unsigned int i = 1; i < count; i++)
			store(step, operand, i, value->words[i]);
		return;
	}
	words = step->cpu->registers[zydis_register(operand->reg.value)];
	memcpy(words, value->words, count * sizeof(term));
	if (step->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return;
	zero = step_constant(step, 0);
	while (count < REGISTER_WORDS)
		words[count++] = zero;
}
