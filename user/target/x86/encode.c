// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/encode.h"

#include "target/x86/decode.h"
#include "target/x86/zydis.h"

/* Stands in a field that a fixup fills, so that the encoder cannot shorten it. */
#define WIDE_VALUE 0x7f123456
#define EVEX_PREFIX 0x62

regset x86_alternatives(const struct insn *insn, unsigned int use)
{
	u8 reg = insn->uses[use].reg;

	if (insn->barrier || insn_ends_block(insn) || (insn->uses[use].role & USE_FIXED))
		return REG(reg);
	if (reg < XMM0)
		return reg == RSP ? REG(RSP) : GENERAL_REGISTERS & ~REG(RSP);
	/* As a write mask, k0 means none. */
	if (reg >= K0)
		return REG(reg) | (MASK_REGISTERS & ~REG(K0));
	/* Code that keeps to the high registers needs no vzeroupper, and may have none. */
	if (reg >= XMM16)
		return HIGH_VECTORS;
	return insn->bytes[0] == EVEX_PREFIX ? LOW_VECTORS | HIGH_VECTORS : LOW_VECTORS;
}

/* The part of `reg` that has the width of `model`. */
static ZydisRegister same_width(ZydisRegister model, u8 reg)
{
	ZydisRegisterClass class = ZydisRegisterGetClass(model);

	if (zydis_register(model) == reg)
		return model;
	/* Zydis numbers ah to bh between bl and spl. */
	if (class == ZYDIS_REGCLASS_GPR8)
		return ZydisRegisterEncode(class, reg < RSP ? reg : reg + 4);
	return ZydisRegisterEncode(class, reg - (reg >= K0 ? K0 : reg >= XMM0 ? XMM0 : 0));
}

static void replace(ZydisRegister *slot, const u8 **regs, bool advance)
{
	if (zydis_register(*slot) == REG_NONE)
		return;
	*slot = same_width(*slot, **regs);
	*regs += advance;
}

static bool has_fixup(const struct insn *insn, bool is_immediate)
{
	for (int i = 0; i < insn->fixup_count; i++)
		if (insn->fixups[i].is_immediate == is_immediate)
			return true;
	return false;
}

static bool make_request(const struct insn *insn, const u8 *regs, s32 distance,
			 ZydisEncoderRequest *request)
{
	struct decoded decoded;
	bool one_register;

	if (!zydis_decode(insn->bytes, insn->length, &decoded) ||
	    ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &decoded.head, decoded.operands, decoded.head.operand_count_visible, request)))
		return false;
	one_register = zydis_ignores_sources(&decoded);
	for (int i = 0; i < request->operand_count; i++) {
		ZydisEncoderOperand *operand = &request->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			replace(&operand->mem.base, &regs, true);
			replace(&operand->mem.index, &regs, true);
			operand->mem.displacement += has_fixup(insn, false) ? WIDE_VALUE : distance;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && has_fixup(insn, true)) {
			operand->imm.u = (u64)WIDE_VALUE << (decoded.head.raw.imm[0].size - 32);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			   !zydis_is_absent_mask(&decoded, &decoded.operands[i])) {
			replace(&operand->reg.value, &regs, !one_register);
		}
	}
	return true;
}

/* Finds each fixup's field in the new bytes and clears it. */
static bool move_fixups(struct insn *changed, size_t old_length)
{
	struct shape shape;

	if (changed->fixup_count && !x86_measure(changed->bytes, changed->length, &shape))
		return false;
	for (int i = 0; i < changed->fixup_count; i++) {
		struct fixup *fixup = &changed->fixups[i];
		struct field field = fixup->is_immediate ? shape.immediate : shape.displacement;

		/* A relative addend allows for the bytes after its field. */
		if (field.size != fixup->size ||
		    changed->length - field.offset != (int)(old_length - fixup->offset))
			return false;
		fixup->offset = field.offset;
		memset(changed->bytes + field.offset, 0, field.size);
	}
	return true;
}

static bool encode(struct insn *insn, const u8 *regs, s32 distance)
{
	struct insn changed = *insn, check;
	ZyanUSize length = INSN_MAX_LENGTH;
	ZydisEncoderRequest request;

	memset(changed.bytes, 0, sizeof(changed.bytes));
	if (!make_request(insn, regs, distance, &request) ||
	    ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, changed.bytes, &length)))
		return false;
	changed.length = length;
	if (!move_fixups(&changed, insn->length) || !x86_decode(changed.bytes, length, &check) ||
	    check.use_count != insn->use_count)
		return false;
	if (distance ? check.address.offset != insn->address.offset + distance
		     : check.operation != insn->operation)
		return false;
	for (int i = 0; i < insn->use_count; i++) {
		if (check.uses[i].reg != regs[i])
			return false;
		changed.uses[i].reg = regs[i];
	}
	changed.operation = check.operation;
	memcpy(changed.operands, check.operands, sizeof(changed.operands));
	changed.address.base = check.address.base;
	changed.address.index = check.address.index;
	changed.address.offset += distance;
	if (!distance)
		x86_sum_up_uses(&changed);
	*insn = changed;
	return true;
}

bool x86_rename(struct insn *insn, const u8 *regs)
{
	bool differs = false;

	for (int i = 0; i < insn->use_count; i++) {
		if (!(x86_alternatives(insn, i) & REG(regs[i])) &&
		    !(insn->bytes[0] == EVEX_PREFIX && !insn->barrier &&
		      !(insn->uses[i].role & USE_FIXED)))
			return false;
		differs |= insn->uses[i].reg != regs[i];
	}
	return !differs || encode(insn, regs, 0);
}

bool x86_displace(struct insn *insn, s32 distance)
{
	u8 regs[INSN_MAX_USES] = { 0 };

	for (int i = 0; i < insn->use_count; i++)
		regs[i] = insn->uses[i].reg;
	return !insn->fixup_count && encode(insn, regs, distance);
}

void x86_fill_traps(u8 *bytes, size_t size)
{
	memset(bytes, X86_TRAP, size);
}

size_t x86_write_jump(u8 *bytes, u64 address, u64 target)
{
	bytes[0] = X86_JUMP;
	store_integer(bytes + 1, X86_JUMP_LENGTH - 1, target - address - X86_JUMP_LENGTH);
	return X86_JUMP_LENGTH;
}

void x86_write_thunk(u8 *bytes, u64 address)
{
	static const u8 jump_through_next_word[8] = { 0xff, 0x25, 2, 0, 0, 0, X86_TRAP, X86_TRAP };

	store_integer(mempcpy(bytes, jump_through_next_word, sizeof(jump_through_next_word)),
		      sizeof(address), address);
}

void x86_fill_nops(u8 *bytes, size_t size)
{
	if (size)
		ZydisEncoderNopFill(bytes, size);
}
