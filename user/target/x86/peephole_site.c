// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/peephole_site.h"

#include "target/x86/decode.h"

regset site_live_after(const struct site *site, u32 index)
{
	regset live = site->block->live_out;

	for (size_t i = site->block->insns.count - 1; i > index; i--)
		live = insn_live_before(&site->block->insns.at[i], live);
	return live;
}

bool site_find_producer(const struct site *site, u8 reg, struct producer *producer)
{
	*producer = (struct producer){ .index = site->index };
	while (producer->index--) {
		const struct insn *insn = &site->block->insns.at[producer->index];

		producer->insn = insn;
		if (insn->barrier)
			return false;
		if (insn->writes & REG(reg))
			return !insn->fixup_count &&
			       zydis_decode(insn->bytes, insn->length, &producer->decoded);
		producer->read_between |= insn->reads | insn->merges;
		producer->written_between |= insn->writes;
		producer->has_conflict_between |=
			insn->stores || (insn->loads && site->ordered_memory);
	}
	return false;
}

ZydisEncoderOperand site_register(const struct site *site, u8 reg)
{
	ZydisRegister first =
		site->decoded.head.operand_width == 64 ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_EAX;

	return (ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = first + reg };
}

ZydisEncoderOperand site_constant(s64 value)
{
	return (ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.s = value };
}

ZydisEncoderOperand site_sum(u8 base, u8 index, u8 scale, s64 offset)
{
	return (ZydisEncoderOperand){
		ZYDIS_OPERAND_TYPE_MEMORY,
		.mem = { base == REG_NONE ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + base,
			 index == REG_NONE ? ZYDIS_REGISTER_NONE : ZYDIS_REGISTER_RAX + index,
			 index == REG_NONE ? 0 : scale, offset, sizeof(u64) }
	};
}

void site_make_request(struct site *site, const ZydisEncoderRequest *request)
{
	struct insn *made = &site->made[site->made_count++];
	ZyanUSize length = INSN_MAX_LENGTH;
	u8 bytes[INSN_MAX_LENGTH];

	if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(request, bytes, &length)) ||
	    !x86_decode(bytes, length, made) || made->barrier)
		site->has_failed = true;
	made->origin = site->insn->origin;
}

void site_make_operands(struct site *site, ZydisMnemonic mnemonic,
			const ZydisEncoderOperand *operands, size_t count)
{
	ZydisEncoderRequest request = { ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = mnemonic,
					.operand_count = count };

	memcpy(request.operands, operands, count * sizeof(*operands));
	site_make_request(site, &request);
}

bool site_commit(struct site *site, const struct producer *consumed)
{
	const struct insn *access = consumed && !site->insn->loads ? consumed->insn : site->insn;

	if (site->has_failed || site->block->insns.count + site->made_count <= 1U + !!consumed)
		return false;
	for (size_t i = 0; i < site->made_count; i++) {
		site->made[i].origins = access->origins;
		site->made[i].reach = access->reach;
	}
	block_replace(site->block, site->index, 1, site->made, site->made_count);
	if (consumed)
		block_replace(site->block, consumed->index, 1, site->made, 0);
	return true;
}
