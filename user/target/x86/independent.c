// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/independent.h"

#include "target/x86/decode.h"
#include "target/x86/zydis.h"

#define SPARE_VECTORS 13

/* Two of each, since an instruction may ignore two sources that are the same. */
static const u8 constant_words[] = { RSI, RDI }, constant_vectors[] = { 14, 15 };
/* Not those that instructions imply. */
static const u8 spare_words[] = { RBX, RBP, R8, R9, R10, R11, R12, R13, R14 };

static ZydisRegister word_like(ZydisRegister model, u8 reg)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(model);

	/* Zydis numbers ah to bh between bl and spl. */
	return ZydisRegisterEncode(class,
				   class == ZYDIS_REGCLASS_GPR8 && reg >= RSP ? reg + 4 : reg);
}

static ZydisRegister next_register(struct independence *state, ZydisRegister model, bool is_written,
				   u32 *sources)
{
	u8 reg = zydis_register(model);

	if (reg < XMM0)
		return word_like(model,
				 is_written ? spare_words[state->words++ % ARRAY_SIZE(spare_words)]
					    : constant_words[(*sources)++ % 2]);
	if (reg >= K0)
		return model;
	return ZydisRegisterEncode(ZydisRegisterGetClass(model),
				   is_written ? 1 + state->vectors++ % SPARE_VECTORS
					      : constant_vectors[(*sources)++ % 2]);
}

static void redirect(struct independence *state, const ZydisDecodedOperand *model,
		     ZydisEncoderOperand *operand)
{
	u32 size = MAX(model->size / 8, 8);

	if (model->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
		if (operand->mem.base)
			operand->mem.base = word_like(ZYDIS_REGISTER_RAX, RSI);
		if (operand->mem.index)
			operand->mem.index = word_like(ZYDIS_REGISTER_RAX, RSI);
		return;
	}
	operand->mem.base = ZYDIS_REGISTER_RDI;
	operand->mem.index = ZYDIS_REGISTER_NONE;
	operand->mem.scale = 0;
	if (model->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		operand->mem.displacement =
			(s64)(state->stores++ * size % SCRATCH_REACH) - SCRATCH_REACH;
	else
		operand->mem.displacement = state->loads++ * size % SCRATCH_REACH;
}

/* As a shift's count is. The short forms for the accumulator have general twins. */
static bool is_fixed(const ZydisDecodedOperand *operand)
{
	return operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT &&
	       zydis_register(operand->reg.value) != RAX;
}

static bool encode(struct independence *state, const struct decoded *decoded, struct buffer *bytes)
{
	bool is_idiom = zydis_ignores_sources(decoded);
	ZyanUSize length = INSN_MAX_LENGTH;
	ZydisEncoderRequest request;
	u8 encoded[INSN_MAX_LENGTH];
	u32 sources = 0;

	if (ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &decoded->head, decoded->operands, decoded->head.operand_count_visible,
		    &request)))
		return false;
	request.prefixes &= ~ZYDIS_ATTRIB_HAS_SEGMENT;
	request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
	for (int i = 0; i < request.operand_count; i++) {
		const ZydisDecodedOperand *model = &decoded->operands[i];
		ZydisEncoderOperand *operand = &request.operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			redirect(state, model, operand);
		else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && model->size > 8)
			operand->imm.u = 3; /* long ones would burden the front end */
		else if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || is_fixed(model) ||
			 zydis_is_absent_mask(decoded, model))
			continue;
		else if (is_idiom && i)
			operand->reg.value = request.operands[0].reg.value;
		else
			operand->reg.value = next_register(
				state, model->reg.value,
				model->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE, &sources);
	}
	if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, encoded, &length)))
		return false;
	state->has_wide_vectors |= decoded->head.avx.vector_length > 128;
	buffer_append(bytes, encoded, length);
	return true;
}

/* What it reaches unasked must be harmless: flags, and the registers of products and counts. */
static bool has_only_harmless_implied(const struct decoded *decoded)
{
	if (!decoded->head.operand_count_visible)
		return decoded->head.meta.category == ZYDIS_CATEGORY_CONVERT;
	for (int i = decoded->head.operand_count_visible; i < decoded->head.operand_count; i++)
		if (decoded->operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !IS_AMONG(zydis_register(decoded->operands[i].reg.value), REG_NONE, RAX, RCX,
			      RDX, XMM0))
			return false;
	return true;
}

static regset implied(const struct insn *insn, u8 role)
{
	regset registers = 0;

	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
		if ((use->role & USE_FIXED) && (use->role & role) && !(use->role & USE_ADDRESS))
			registers |= REG(use->reg);
	return registers;
}

/* A wide product or a quotient would wait for the last one, and a quotient might overflow. */
static void reset_accumulator(struct independence *state, const struct insn *insn,
			      struct buffer *bytes)
{
	static const u8 set_eax[] = { 0xb8, 100, 0, 0, 0 }, clear_edx[] = { 0x31, 0xd2 };
	regset carried = implied(insn, USE_READ) & implied(insn, USE_WRITE);

	if (carried & REG(RAX)) {
		buffer_append(bytes, set_eax, sizeof(set_eax));
		state->owed++;
	}
	if (carried & REG(RDX))
		buffer_append(bytes, clear_edx, sizeof(clear_edx));
}

/* As a store or a load of a word. */
static void append_stack_access(struct independence *state, bool is_push, struct buffer *bytes)
{
	const u8 plain[] = { 0x48, is_push ? 0x89 : 0x8b, 0x07 };
	struct decoded decoded;

	if (zydis_decode(plain, sizeof(plain), &decoded))
		encode(state, &decoded, bytes);
}

bool x86_append_independent(struct independence *state, const struct insn *insn,
			    struct buffer *bytes)
{
	size_t start = bytes->size;
	struct decoded decoded;

	if (insn->is_padding) {
		buffer_append(bytes, insn->bytes, insn->length);
		return true;
	}
	if (x86_is_push(insn) || x86_is_pop(insn)) {
		append_stack_access(state, x86_is_push(insn), bytes);
		return true;
	}
	if (insn->flow != FLOW_NEXT || insn->barrier || insn->is_opaque ||
	    (insn_accesses_memory(insn) && insn->address.is_vague) ||
	    !zydis_decode(insn->bytes, insn->length, &decoded) ||
	    !has_only_harmless_implied(&decoded))
		return false;
	if (state->owed && insn->opcode == MNEMONIC(MOV) && !insn_accesses_memory(insn)) {
		state->owed--;
		return true;
	}
	reset_accumulator(state, insn, bytes);
	if (encode(state, &decoded, bytes))
		return true;
	buffer_truncate(bytes, start);
	return false;
}
