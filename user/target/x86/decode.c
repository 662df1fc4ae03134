// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/decode.h"

#include "base/random.h"
#include "target/x86/zydis.h"

#define MOVE_FROM_SEGMENT 0x8c
#define MOVE_TO_SEGMENT 0x8e

static ZydisDecoder decoder(void)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return decoder;
}

/* APX and AVX10.2 reuse the encodings of the first Xeon Phi, and Zydis knows only the latter. */
static bool is_believable(const ZydisDecodedInstruction *head)
{
	return head->encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX;
}

bool zydis_decode(const u8 *bytes, size_t size, struct decoded *decoded)
{
	ZydisDecoder zydis = decoder();

	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis, bytes, size, &decoded->head,
						   decoded->operands)) &&
	       is_believable(&decoded->head);
}

static bool decode_head(const u8 *bytes, size_t size, ZydisDecodedInstruction *head)
{
	ZydisDecoder zydis = decoder();

	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis, NULL, bytes, size, head)) &&
	       is_believable(head);
}

bool x86_measure(const u8 *bytes, size_t size, struct shape *shape)
{
	ZydisDecodedInstruction head;

	if (!decode_head(bytes, size, &head))
		return false;
	*shape = (struct shape){
		.length = head.length,
		.displacement = { head.raw.disp.offset, head.raw.disp.size / 8,
				  (head.attributes & ZYDIS_ATTRIB_HAS_MODRM) &&
					  head.raw.modrm.mod == 0 && head.raw.modrm.rm == 5 &&
					  head.raw.disp.size },
		.immediate = { head.raw.imm[0].offset, head.raw.imm[0].size / 8,
			       head.raw.imm[0].is_relative },
		.is_evex = head.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX,
		.is_avx = head.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY,
	};
	return true;
}

const char *x86_extension(const u8 *bytes, size_t size)
{
	ZydisDecodedInstruction head;

	return decode_head(bytes, size, &head) ? ZydisISASetGetString(head.meta.isa_set) : NULL;
}

/* Assemblers order prefixes as they like, and gcc's drops or rejects those that do nothing. */
static bool has_unusual_prefixes(const ZydisDecodedInstruction *head)
{
	for (int i = 0; i < head->raw.prefix_count; i++)
		if (head->raw.prefixes[i].type == ZYDIS_PREFIX_TYPE_IGNORED ||
		    IS_AMONG(head->raw.prefixes[i].value, 0x26, 0x2e, 0x36, 0x3e) ||
		    (head->mnemonic == MNEMONIC(LEA) &&
		     IS_AMONG(head->raw.prefixes[i].value, 0x64, 0x65)))
			return true;
	return head->raw.prefix_count > 1 + !!(head->attributes & ZYDIS_ATTRIB_HAS_REX);
}

bool x86_assemblers_disagree(const u8 *bytes, size_t size)
{
	ZydisDecodedInstruction head;

	return !decode_head(bytes, size, &head) || has_unusual_prefixes(&head) ||
	       head.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       IS_AMONG(head.meta.category, ZYDIS_CATEGORY_SYSTEM, ZYDIS_CATEGORY_SEGOP,
			ZYDIS_CATEGORY_RDRAND, ZYDIS_CATEGORY_RDSEED, ZYDIS_CATEGORY_RDWRFSGS,
			ZYDIS_CATEGORY_AVX512_4FMAPS, ZYDIS_CATEGORY_AVX512_4VNNIW) ||
	       (head.attributes & (ZYDIS_ATTRIB_HAS_BND | ZYDIS_ATTRIB_HAS_XRELEASE)) ||
	       (head.mnemonic == MNEMONIC(MOV) &&
		IS_AMONG(head.opcode, MOVE_FROM_SEGMENT, MOVE_TO_SEGMENT)) ||
	       head.mnemonic == MNEMONIC(XCHG);
}

bool x86_is_branch_target(const struct insn *insn)
{
	return insn->opcode == MNEMONIC(ENDBR64);
}

static bool is_quadword(const struct insn *insn, ZydisMnemonic mnemonic)
{
	ZydisDecodedInstruction head;

	return decode_head(insn->bytes, insn->length, &head) && head.mnemonic == mnemonic &&
	       head.operand_width == 64;
}

bool x86_is_push(const struct insn *insn)
{
	return is_quadword(insn, MNEMONIC(PUSH));
}

bool x86_is_pop(const struct insn *insn)
{
	return is_quadword(insn, MNEMONIC(POP));
}

bool zydis_is_absent_mask(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	return operand->encoding == ZYDIS_OPERAND_ENCODING_MASK &&
	       operand->reg.value == ZYDIS_REGISTER_K0;
}

static void add_use(struct insn *insn, u8 reg, u8 role)
{
	if (reg != REG_NONE)
		insn->uses[insn->use_count++] = (struct use){ reg, role };
}

static void mix(struct insn *insn, u64 word)
{
	insn->operation = hash_with(insn->operation, word);
}

/* Zydis calls all of these plain writes. */
static bool write_may_keep_old_value(const struct decoded *decoded,
				     const ZydisDecodedOperand *operand)
{
	u8 reg = zydis_register(operand->reg.value);

	if (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE)
		return true;
	if (reg < XMM0)
		return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) < 32 ||
		       decoded->head.meta.category == ZYDIS_CATEGORY_CMOV ||
		       IS_AMONG(decoded->head.mnemonic, MNEMONIC(BSF), MNEMONIC(BSR));
	return reg < K0 && decoded->head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	       operand->size < 128;
}

/* The short forms for the accumulator imply their register, but each has a general twin. */
static bool is_renamable(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	return operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
	       (operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT &&
		IS_AMONG(decoded->head.mnemonic, MNEMONIC(ADD), MNEMONIC(ADC), MNEMONIC(SUB),
			 MNEMONIC(SBB), MNEMONIC(AND), MNEMONIC(OR), MNEMONIC(XOR), MNEMONIC(CMP),
			 MNEMONIC(TEST)));
}

static bool is_high_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static void add_register(struct insn *insn, const struct decoded *decoded,
			 const ZydisDecodedOperand *operand)
{
	u8 reg = zydis_register(operand->reg.value);
	u8 role = is_renamable(decoded, operand) ? 0 : USE_FIXED;

	if (zydis_is_absent_mask(decoded, operand))
		return;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		role |= USE_READ;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		role |= USE_WRITE | (write_may_keep_old_value(decoded, operand) ? USE_MERGE : 0);
	mix(insn, reg == REG_NONE ? operand->reg.value : is_high_byte(operand->reg.value));
	mix(insn, ZydisRegisterGetClass(operand->reg.value));
	add_use(insn, reg, role);
}

static bool only_names_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	return operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
	       decoded->head.meta.category == ZYDIS_CATEGORY_PREFETCH;
}

static void add_memory(struct insn *insn, const struct decoded *decoded,
		       const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	u8 role = USE_READ | (is_renamable(decoded, operand) ? 0 : USE_FIXED);
	/* With a register as the bit number, these reach any byte. */
	bool is_bit_string = IS_AMONG(decoded->head.mnemonic, MNEMONIC(BT), MNEMONIC(BTS),
				      MNEMONIC(BTR), MNEMONIC(BTC)) &&
			     decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;

	insn->address = (struct address){
		.base = zydis_register(memory->base),
		.index = zydis_register(memory->index),
		.scale = MAX(memory->scale, 1),
		.segment = memory->segment == ZYDIS_REGISTER_FS	  ? 1
			   : memory->segment == ZYDIS_REGISTER_GS ? 2
								  : 0,
		.is_vague = is_bit_string || insn_accesses_memory(insn) ||
			    memory->type == ZYDIS_MEMOP_TYPE_VSIB ||
			    decoded->head.address_width != 64,
		.offset = memory->disp.value,
	};
	if (!only_names_memory(decoded, operand)) {
		role |= USE_ADDRESS;
		insn->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
		insn->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
		insn->access_size = operand->size / 8;
		insn->address.is_vague |= !insn->access_size;
	}
	add_use(insn, insn->address.base, role);
	add_use(insn, insn->address.index, role);
	mix(insn, memory->disp.value);
	mix(insn, insn->address.segment | (memory->base == ZYDIS_REGISTER_RIP) << 2 |
			  (insn->address.base != REG_NONE) << 3 |
			  (insn->address.index != REG_NONE ? insn->address.scale : 0) << 4);
	mix(insn, decoded->head.address_width);
}

static void add_operands(struct insn *insn, const struct decoded *decoded)
{
	bool must_keep_registers = false;

	for (int i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		u64 width = BIT(MIN(decoded->head.operand_width, 64) - 1) * 2 - 1;

		mix(insn, operand->type);
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
			add_register(insn, decoded, operand);
			/* No instruction can name both ah and a register that needs REX. */
			must_keep_registers |= is_high_byte(operand->reg.value);
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			mix(insn, operand->size);
			add_memory(insn, decoded, operand);
			/* A gather faults if two of its registers are the same. */
			must_keep_registers |= operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
		} else {
			mix(insn, operand->imm.value.u & width);
		}
	}
	for (int i = 0; must_keep_registers && i < insn->use_count; i++)
		insn->uses[i].role |= USE_FIXED;
}

static struct operand typed(const ZydisDecodedOperand *operand)
{
	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		return (struct operand){ OPERAND_REGISTER, zydis_register(operand->reg.value),
					 operand->size };
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		return (struct operand){ OPERAND_IMMEDIATE, REG_NONE, operand->size,
					 operand->imm.value.s };
	default:
		return (struct operand){ OPERAND_MEMORY, REG_NONE, operand->size };
	}
}

static void list_operands(struct insn *insn, const struct decoded *decoded)
{
	insn->opcode = decoded->head.mnemonic;
	for (int i = 0; i < INSN_MAX_OPERANDS; i++)
		insn->operands[i].reg = REG_NONE;
	for (int i = 0; i < decoded->head.operand_count_visible; i++)
		if (!zydis_is_absent_mask(decoded, &decoded->operands[i]))
			insn->operands[insn->operand_count++] = typed(&decoded->operands[i]);
}

static regset flags_from(ZydisAccessedFlagsMask mask)
{
	static const ZydisAccessedFlagsMask bits[] = { ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_PF,
						       ZYDIS_CPUFLAG_AF, ZYDIS_CPUFLAG_ZF,
						       ZYDIS_CPUFLAG_SF, ZYDIS_CPUFLAG_OF };
	regset flags = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		if (mask & bits[i])
			flags |= REG(FLAG_CARRY + i);
	return flags;
}

static bool may_shift_by_zero(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *head = &decoded->head;
	const ZydisDecodedOperand *count;

	if (head->meta.category != ZYDIS_CATEGORY_SHIFT &&
	    head->meta.category != ZYDIS_CATEGORY_ROTATE)
		return false;
	count = &decoded->operands[head->operand_count_visible - 1];
	return count->type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	       !(count->imm.value.u & (head->operand_width == 64 ? 63 : 31));
}

/* The masks are right where the flags operand is not, as for adcx. */
static void add_flags(struct insn *insn, const struct decoded *decoded)
{
	const ZydisAccessedFlags *flags = decoded->head.cpu_flags;

	if (!flags)
		return;
	insn->reads = flags_from(flags->tested);
	insn->writes = flags_from(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
	/* Zydis omits the flags that these clear. */
	if (IS_AMONG(decoded->head.mnemonic, MNEMONIC(VPTEST), MNEMONIC(VTESTPS),
		     MNEMONIC(VTESTPD)))
		insn->writes = ALL_FLAGS;
	/* On some processors, undefined means unchanged. */
	insn->merges = may_shift_by_zero(decoded) ? insn->writes : flags_from(flags->undefined);
}

static void correct_uses(struct insn *insn, const struct decoded *decoded)
{
	ZydisMnemonic mnemonic = decoded->head.mnemonic;

	if (mnemonic == MNEMONIC(VZEROUPPER) || mnemonic == MNEMONIC(VZEROALL))
		for (int reg = XMM0; reg < XMM16; reg++)
			add_use(insn, reg,
				USE_WRITE | USE_FIXED |
					(mnemonic == MNEMONIC(VZEROUPPER) ? USE_MERGE : 0));
	if (!insn->barrier && zydis_ignores_sources(decoded)) {
		insn->use_count = 1;
		insn->uses[0].role &= ~USE_READ;
		mix(insn, true);
	}
	insn->is_commutative = zydis_is_commutative(mnemonic) && insn->use_count == 2 &&
			       decoded->head.operand_count_visible == 2 &&
			       insn->uses[0].role == (USE_READ | USE_WRITE) &&
			       insn->uses[1].role == USE_READ;
}

/* Recognises the arithmetic that addresses are made of. */
static void find_sum(struct insn *insn, const struct decoded *decoded)
{
	const ZydisDecodedOperand *source = &decoded->operands[1];
	bool is_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	struct address sum = { .base = insn->uses[0].reg, .index = REG_NONE, .scale = 1 };
	ZydisMnemonic mnemonic = decoded->head.mnemonic;
	bool loads_constant = mnemonic == MNEMONIC(MOV) && is_constant;

	if (insn_accesses_memory(insn) || !insn->use_count || insn->uses[0].reg >= XMM0 ||
	    insn->is_opaque || decoded->head.operand_width < 32)
		return;
	if (!loads_constant && (decoded->head.operand_width != 64 || insn->address.is_vague))
		return;
	if (loads_constant) {
		sum.base = REG_NONE;
		sum.offset = decoded->head.operand_width == 64 ? source->imm.value.s
							       : (u32)source->imm.value.u;
	} else if (mnemonic == MNEMONIC(LEA)) {
		sum = insn->address;
		sum.segment = 0;
	} else if (mnemonic == MNEMONIC(MOV)) {
		sum.base = insn->uses[1].reg;
	} else if (mnemonic == MNEMONIC(ADD) && !is_constant) {
		sum.index = insn->uses[1].reg;
	} else if (mnemonic == MNEMONIC(ADD) || (mnemonic == MNEMONIC(SUB) && is_constant)) {
		sum.offset = mnemonic == MNEMONIC(ADD) ? source->imm.value.s : -source->imm.value.s;
	} else if (mnemonic == MNEMONIC(INC) || mnemonic == MNEMONIC(DEC)) {
		sum.offset = mnemonic == MNEMONIC(INC) ? 1 : -1;
	} else {
		return;
	}
	insn->address = sum;
	insn->is_sum = true;
}

static bool has_narrow_result(const struct insn *insn)
{
	const struct operand *source = &insn->operands[1];
	u16 width = insn->operands[0].bits;

	if (width < 32 || (source->kind != OPERAND_IMMEDIATE && insn->opcode != MNEMONIC(MOVZX)))
		return false;
	if (insn->opcode == MNEMONIC(SHR))
		return width - (u64)source->immediate % width <= 16;
	return insn->opcode == MNEMONIC(MOVZX) ||
	       (insn->opcode == MNEMONIC(AND) && (u64)source->immediate <= UINT16_MAX);
}

void x86_sum_up_uses(struct insn *insn)
{
	insn->reads &= ALL_FLAGS;
	insn->writes &= ALL_FLAGS;
	insn->merges &= ALL_FLAGS;
	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++) {
		insn->reads |= use->role & USE_READ ? REG(use->reg) : 0;
		insn->writes |= use->role & USE_WRITE ? REG(use->reg) : 0;
		insn->merges |= use->role & USE_MERGE ? REG(use->reg) : 0;
	}
	if (insn->is_opaque) {
		insn->reads |= ALL_REGISTERS;
		insn->merges = insn->writes;
	}
}

bool x86_decode(const u8 *bytes, size_t size, struct insn *insn)
{
	struct decoded decoded;
	const ZydisDecodedInstruction *head = &decoded.head;

	if (!zydis_decode(bytes, size, &decoded))
		return false;
	*insn = (struct insn){ .length = head->length, .operation = head->mnemonic };
	insn->address.base = insn->address.index = REG_NONE;
	memcpy(insn->bytes, bytes, head->length);
	list_operands(insn, &decoded);
	insn->is_padding = head->mnemonic == MNEMONIC(NOP);
	if (insn->is_padding)
		return true;

	if (head->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		mix(insn, head->meta.branch_type);
	mix(insn, head->avx.mask.mode | head->avx.broadcast.mode << 8 |
			  head->avx.rounding.mode << 16 | head->avx.has_sae << 24);
	zydis_classify(&decoded, insn);
	add_operands(insn, &decoded);
	add_flags(insn, &decoded);
	correct_uses(insn, &decoded);
	find_sum(insn, &decoded);
	insn->is_narrow = has_narrow_result(insn);
	x86_sum_up_uses(insn);
	if ((insn->writes & REG(RSP)) && !insn->barrier && !insn_ends_block(insn))
		insn->barrier = "changes the stack pointer";
	return true;
}
