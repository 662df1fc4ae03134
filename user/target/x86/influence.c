// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/influence.h"

#include "target/x86/registers.h"
#include "target/x86/zydis.h"

/* The x87 and MMX registers and their status count as one, which is never wholly overwritten. */
#define X87_STATE REGISTER_END
/* The high four bits of the opcodes that branch on flags. */
#define SHORT_BRANCH_ROW 7
#define NEAR_BRANCH_ROW 8

#define CATEGORY(name) ZYDIS_CATEGORY_##name
#define SSE_AND_AVX(name) MNEMONIC(name), MNEMONIC(V##name)

struct reader {
	struct decoded decoded;
	u64 next; /* the address after the instruction */
	enum span_role input;
	struct influence *influence;
};

static void add(struct reader *reader, enum span_role role, struct span span)
{
	struct influence *influence = reader->influence;

	assert(influence->span_count < INFLUENCE_MAX_SPANS);
	span.role = role;
	if (span.size)
		influence->spans[influence->span_count++] = span;
}

static struct span bytes_of(unsigned int reg, unsigned int first, unsigned int size)
{
	return (struct span){ (s64)reg * REGISTER_SPAN + first, size, .base = REG_NONE,
			      .index = REG_NONE };
}

/* It is empty for what holds no data, such as the instruction pointer. */
static struct span span_of(ZydisRegister name)
{
	u8 reg = zydis_register(name);

	if (IS_AMONG(ZydisRegisterGetClass(name), ZYDIS_REGCLASS_X87, ZYDIS_REGCLASS_MMX) ||
	    name == ZYDIS_REGISTER_X87STATUS)
		return bytes_of(X87_STATE, 0, 1);
	if (reg == REG_NONE)
		return (struct span){ 0 };
	return bytes_of(reg, name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH,
			ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8);
}

static bool is_string_operation(const ZydisDecodedInstruction *head)
{
	return head->meta.category == CATEGORY(STRINGOP);
}

/* The pointers and counters that an instruction moves by itself take no part in its data. */
static bool only_advances(const struct reader *reader, const ZydisDecodedOperand *operand)
{
	u8 reg = zydis_register(operand->reg.value);

	return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	       (reg == RSP || (is_string_operation(&reader->decoded.head) && reg != RAX));
}

static bool keeps_part(const struct reader *reader, const ZydisDecodedOperand *operand)
{
	u8 reg = zydis_register(operand->reg.value);

	return reg == REG_NONE || (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
	       reader->decoded.head.meta.category == CATEGORY(CMOV) ||
	       (reg >= XMM0 && reg < K0 && operand->size < 128 &&
		reader->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY);
}

static void add_register_result(struct reader *reader, const ZydisDecodedOperand *operand)
{
	struct span span = span_of(operand->reg.value);
	u8 reg = zydis_register(operand->reg.value);
	bool is_avx = reader->decoded.head.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;

	if (keeps_part(reader, operand))
		add(reader, SPAN_SOURCE, span);
	add(reader, SPAN_RESULT, span);
	if (reg < XMM0 && span.size == sizeof(u32))
		add(reader, SPAN_CLEARED, bytes_of(reg, span.size, sizeof(u32)));
	else if (reg >= XMM0 && reg < K0 && is_avx)
		add(reader, SPAN_CLEARED, bytes_of(reg, span.size, REGISTER_SPAN - span.size));
}

static void add_register(struct reader *reader, const ZydisDecodedOperand *operand)
{
	const struct decoded *decoded = &reader->decoded;
	struct span span = span_of(operand->reg.value);
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	u8 reg = zydis_register(operand->reg.value);

	if (writes && reg != REG_NONE)
		reader->influence->changes |= REG(reg);
	if (zydis_is_absent_mask(decoded, operand) || only_advances(reader, operand))
		return;
	if (reader->influence->is_copy)
		span.size = MIN(span.size, operand->size / 8);
	if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) && !zydis_ignores_sources(decoded))
		add(reader, reader->input, span);
	if (writes)
		add_register_result(reader, operand);
}

static struct span memory_span(const struct reader *reader, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	struct span span = { memory->disp.value,
			     operand->size / 8,
			     .base = zydis_register(memory->base),
			     .index = zydis_register(memory->index),
			     .scale = memory->scale,
			     .is_thread_local = memory->segment == ZYDIS_REGISTER_FS };

	if (memory->type == ZYDIS_MEMOP_TYPE_VSIB)
		return bytes_of(UNKNOWN_MEMORY / REGISTER_SPAN, 0, 1);
	if (memory->base == ZYDIS_REGISTER_RIP)
		span.offset += (s64)reader->next;
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && span.base == RSP &&
	    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		span.offset = -(s64)span.size;
	return span;
}

static bool is_masked(const ZydisDecodedInstruction *head)
{
	return IS_AMONG(head->avx.mask.mode, ZYDIS_MASK_MODE_MERGING, ZYDIS_MASK_MODE_ZEROING) ||
	       IS_AMONG(head->mnemonic, MNEMONIC(VMASKMOVPS), MNEMONIC(VMASKMOVPD),
			MNEMONIC(VPMASKMOVD), MNEMONIC(VPMASKMOVQ), SSE_AND_AVX(MASKMOVDQU));
}

static void add_memory(struct reader *reader, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *head = &reader->decoded.head;
	bool is_sum = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
	struct span span = memory_span(reader, operand);

	add(reader, is_sum ? SPAN_SOURCE : SPAN_POINTER, span_of(operand->mem.base));
	add(reader, is_sum ? SPAN_SOURCE : SPAN_POINTER, span_of(operand->mem.index));
	if (is_sum || head->meta.category == CATEGORY(PREFETCH))
		return;
	/* With a register as the bit number, these reach any byte. */
	if (IS_AMONG(head->mnemonic, MNEMONIC(BT), MNEMONIC(BTS), MNEMONIC(BTR), MNEMONIC(BTC)) &&
	    operand[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
		add(reader, SPAN_POINTER, span_of(operand[1].reg.value));
	reader->influence->needs |= (span.base == REG_NONE ? 0 : REG(span.base)) |
				    (span.index == REG_NONE ? 0 : REG(span.index));
	if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) || is_masked(head))
		add(reader, reader->input, span);
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		add(reader, SPAN_RESULT, span);
}

static void add_flags(struct reader *reader)
{
	static const ZydisAccessedFlagsMask bits[] = { ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_PF,
						       ZYDIS_CPUFLAG_AF, ZYDIS_CPUFLAG_ZF,
						       ZYDIS_CPUFLAG_SF, ZYDIS_CPUFLAG_OF };
	const ZydisAccessedFlags *flags = reader->decoded.head.cpu_flags;

	for (size_t i = 0; flags && i < ARRAY_SIZE(bits); i++) {
		struct span flag = bytes_of(FLAG_CARRY + i, 0, 1);

		if (flags->tested & bits[i])
			add(reader, reader->input, flag);
		if ((flags->modified | flags->undefined) & bits[i])
			add(reader, SPAN_RESULT, flag);
		else if ((flags->set_0 | flags->set_1) & bits[i])
			add(reader, SPAN_CLEARED, flag);
	}
}

static bool is_copy(const ZydisDecodedInstruction *head)
{
	return !is_masked(head) &&
	       IS_AMONG(head->mnemonic, MNEMONIC(MOV), MNEMONIC(MOVZX), MNEMONIC(PUSH),
			MNEMONIC(POP), SSE_AND_AVX(MOVD), SSE_AND_AVX(MOVQ), SSE_AND_AVX(MOVAPS),
			SSE_AND_AVX(MOVUPS), SSE_AND_AVX(MOVAPD), SSE_AND_AVX(MOVUPD),
			SSE_AND_AVX(MOVDQA), SSE_AND_AVX(MOVDQU), MNEMONIC(VMOVDQA32),
			MNEMONIC(VMOVDQA64), MNEMONIC(VMOVDQU8), MNEMONIC(VMOVDQU16),
			MNEMONIC(VMOVDQU32), MNEMONIC(VMOVDQU64), MNEMONIC(MOVSQ));
}

static size_t count_sources(const struct influence *influence)
{
	size_t count = 0;

	for (size_t i = 0; i < influence->span_count; i++)
		count += influence->spans[i].role == SPAN_SOURCE;
	return count;
}

/* AMD's processors before Zen 3 take a step for each bit of the mask of pdep and pext. */
static bool has_variable_time(ZydisMnemonic mnemonic)
{
	const char *name = ZydisMnemonicGetString(mnemonic);

	return strstr(name, "div") || (strstr(name, "sqrt") && !strstr(name, "rsqrt")) ||
	       IS_AMONG(mnemonic, MNEMONIC(FPREM), MNEMONIC(FPREM1), MNEMONIC(PDEP),
			MNEMONIC(PEXT));
}

/* A trap follows each repetition, so the instruction is described as one of them. */
static void find_repetition(struct reader *reader)
{
	struct decoded *decoded = &reader->decoded;

	if (!is_string_operation(&decoded->head) ||
	    !(decoded->head.attributes &
	      (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
		return;
	reader->influence->counter = RCX;
	reader->influence->jumps = true;
	add(reader, SPAN_CONDITION, span_of(ZYDIS_REGISTER_RCX));
	if (!(decoded->head.attributes & ZYDIS_ATTRIB_HAS_REP))
		reader->input = SPAN_CONDITION;
}

static void find_stack_shift(const struct decoded *decoded, struct influence *influence)
{
	const ZydisDecodedOperand *operand = decoded->operands;

	if (!IS_AMONG(decoded->head.mnemonic, MNEMONIC(PUSH), MNEMONIC(POP)) ||
	    decoded->head.operand_width != 64 ||
	    (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	     operand->reg.value == ZYDIS_REGISTER_RSP))
		return;
	influence->stack_shift = decoded->head.mnemonic == MNEMONIC(PUSH) ? -8 : 8;
	influence->changes &= ~REG(RSP);
}

static void find_target(const struct reader *reader)
{
	const ZydisDecodedInstruction *head = &reader->decoded.head;

	if (head->meta.category != CATEGORY(COND_BR) ||
	    !IS_AMONG(head->opcode >> 4, SHORT_BRANCH_ROW, NEAR_BRANCH_ROW))
		return;
	reader->influence->target = reader->next + head->raw.imm[0].value.s;
	reader->influence->condition = head->opcode & 0xf;
}

bool influence_decode(const u8 *bytes, size_t size, u64 address, struct influence *influence)
{
	struct reader reader = { .influence = influence };
	const ZydisDecodedInstruction *head = &reader.decoded.head;
	struct insn class = { 0 };

	if (!zydis_decode(bytes, size, &reader.decoded))
		return false;
	*influence = (struct influence){ head->length, .counter = REG_NONE };
	if (head->mnemonic == MNEMONIC(NOP))
		return true;
	zydis_classify(&reader.decoded, &class);
	reader.next = address + head->length;
	reader.input = class.flow == FLOW_NEXT ? SPAN_SOURCE : SPAN_CONDITION;
	influence->jumps = class.flow != FLOW_NEXT ||
			   IS_AMONG(head->meta.category, CATEGORY(SYSCALL), CATEGORY(INTERRUPT));
	influence->is_copy = is_copy(head);
	influence->has_variable_time = has_variable_time(head->mnemonic);
	find_repetition(&reader);
	find_target(&reader);
	for (int i = 0; i < head->operand_count; i++) {
		const ZydisDecodedOperand *operand = &reader.decoded.operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			add_register(&reader, operand);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			add_memory(&reader, operand);
	}
	add_flags(&reader);
	find_stack_shift(&reader.decoded, influence);
	influence->is_copy &= count_sources(influence) == 1;
	return true;
}
