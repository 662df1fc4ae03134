// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Instructions as unknown functions. Zydis gives some register operands a size that does not say
 * which bits are used, so a register counts in full unless the table here says otherwise.
 */
#include "target/x86/semantics_step.h"

enum extent {
	WHOLE,
	COMMUTATIVE, /* whole, and its last two sources may trade places */
	WIDENS,	     /* its source has as many lanes as its result, but narrower ones */
	DOUBLES,     /* of a source of 128 bits, it reads the low word */
	/* These read the lowest lanes. A vector result has the rest of one source's block. */
	SCALAR,
	SCALAR_OF_LAST, /* the first source gives only that rest */
	SCALAR_FUSED,	/* the destination gives it */
};

struct reach {
	u8 extent, source_bits, result_bits;
};

#define ONLY(name, ...) [MNEMONIC(name)] = { __VA_ARGS__ }
#define BOTH(name, ...) ONLY(name, __VA_ARGS__), ONLY(V##name, __VA_ARGS__)
#define SCALARS(name, extent) BOTH(name##SS, extent, 32, 32), BOTH(name##SD, extent, 64, 64)
#define FUSED_ORDER(name) ONLY(name##SS, SCALAR_FUSED, 32, 32), ONLY(name##SD, SCALAR_FUSED, 64, 64)
#define FUSED(name) FUSED_ORDER(name##132), FUSED_ORDER(name##213), FUSED_ORDER(name##231)
#define LANES_COMMUTE(name) BOTH(name##B, COMMUTATIVE), BOTH(name##W, COMMUTATIVE)
#define EXTREMES(name) \
	LANES_COMMUTE(name), BOTH(name##D, COMMUTATIVE), ONLY(V##name##Q, COMMUTATIVE)
#define WIDENING(sizes, from, to) \
	BOTH(PMOVZX##sizes, WIDENS, from, to), BOTH(PMOVSX##sizes, WIDENS, from, to)

static const struct reach reaches[MNEMONIC_LIMIT] = {
	SCALARS(ADD, SCALAR),
	SCALARS(SUB, SCALAR),
	SCALARS(MUL, SCALAR),
	SCALARS(DIV, SCALAR),
	SCALARS(MIN, SCALAR),
	SCALARS(MAX, SCALAR),
	SCALARS(CMP, SCALAR),
	SCALARS(COMI, SCALAR),
	SCALARS(UCOMI, SCALAR),
	SCALARS(SQRT, SCALAR_OF_LAST),
	SCALARS(ROUND, SCALAR_OF_LAST),
	BOTH(RCPSS, SCALAR_OF_LAST, 32, 32),
	BOTH(RSQRTSS, SCALAR_OF_LAST, 32, 32),
	BOTH(CVTSS2SD, SCALAR_OF_LAST, 32, 64),
	BOTH(CVTSD2SS, SCALAR_OF_LAST, 64, 32),
	BOTH(CVTSI2SS, SCALAR_OF_LAST, 0, 32),
	BOTH(CVTSI2SD, SCALAR_OF_LAST, 0, 64),
	ONLY(VCVTUSI2SS, SCALAR_OF_LAST, 0, 32),
	ONLY(VCVTUSI2SD, SCALAR_OF_LAST, 0, 64),
	BOTH(CVTSS2SI, SCALAR, 32),
	BOTH(CVTSD2SI, SCALAR, 64),
	BOTH(CVTTSS2SI, SCALAR, 32),
	BOTH(CVTTSD2SI, SCALAR, 64),
	ONLY(VCVTTSS2USI, SCALAR, 32),
	ONLY(VCVTTSD2USI, SCALAR, 64),
	FUSED(VFMADD),
	FUSED(VFMSUB),
	FUSED(VFNMADD),
	FUSED(VFNMSUB),
	WIDENING(BW, 8, 16),
	WIDENING(BD, 8, 32),
	WIDENING(BQ, 8, 64),
	WIDENING(WD, 16, 32),
	WIDENING(WQ, 16, 64),
	WIDENING(DQ, 32, 64),
	BOTH(CVTPS2PD, WIDENS, 32, 64),
	BOTH(CVTDQ2PD, WIDENS, 32, 64),
	BOTH(MOVDDUP, DOUBLES),
	ONLY(VCVTPH2PS, WIDENS, 16, 32),
	EXTREMES(PMINS),
	EXTREMES(PMINU),
	EXTREMES(PMAXS),
	EXTREMES(PMAXU),
	LANES_COMMUTE(PADDS),
	LANES_COMMUTE(PADDUS),
	LANES_COMMUTE(PAVG),
	BOTH(PMULDQ, COMMUTATIVE),
	BOTH(PMULHW, COMMUTATIVE),
	BOTH(PMULHUW, COMMUTATIVE),
	BOTH(PMULHRSW, COMMUTATIVE),
	BOTH(PMADDWD, COMMUTATIVE),
	BOTH(PSADBW, COMMUTATIVE),
};

struct call {
	struct step *step;
	struct reach reach;
	bool is_vague;
	const ZydisDecodedOperand *rest; /* what a scalar result is put into, or NULL */
	u64 key;
	term arguments[ZYDIS_MAX_OPERAND_COUNT * (REGISTER_WORDS + 1) + FLAG_LIMIT];
	size_t count;
};

static void mix(struct call *call, u64 word)
{
	call->key = hash_with(call->key, word);
}

static void pass(struct call *call, term value)
{
	call->arguments[call->count++] = value;
}

static void pass_vector(struct call *call, const ZydisDecodedOperand *operand, unsigned int bits)
{
	struct vector value = step_read_vector(call->step, operand, bits);

	mix(call, bits);
	for (unsigned int i = 0; 64 * i < bits; i++)
		pass(call, value.words[i]);
}

static bool is_tracked(const struct step *step, const ZydisDecodedOperand *operand)
{
	return operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	       (zydis_register(operand->reg.value) != REG_NONE &&
		!zydis_is_absent_mask(&step->decoded, operand));
}

static bool is_written(const ZydisDecodedOperand *operand)
{
	return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static bool is_vague(const struct step *step, const ZydisDecodedOperand *operand)
{
	ZydisMnemonic mnemonic = step->decoded.head.mnemonic;

	/* With bt and its kin, only the forms that reach any byte come here. */
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM || step_is_masked(step) ||
		__builtin_popcount(operand->size) != 1 || operand->size < 8 ||
		operand->size > 64 * REGISTER_WORDS ||
		IS_AMONG(mnemonic, MNEMONIC(BT), MNEMONIC(BTS), MNEMONIC(BTR), MNEMONIC(BTC),
			 MNEMONIC(MASKMOVDQU), MNEMONIC(VMASKMOVDQU), MNEMONIC(VMASKMOVPS),
			 MNEMONIC(VMASKMOVPD), MNEMONIC(VPMASKMOVD), MNEMONIC(VPMASKMOVQ)));
}

bool step_is_vague(const struct step *step)
{
	for (int i = 0; i < step->decoded.head.operand_count; i++)
		if (is_vague(step, &step->decoded.operands[i]))
			return true;
	return false;
}

static bool may_skip_write(const struct step *step, const ZydisDecodedOperand *operand)
{
	return (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE) ||
	       (is_written(operand) &&
		IS_AMONG(step->decoded.head.mnemonic, MNEMONIC(BSF), MNEMONIC(BSR)));
}

/* A 32-bit write that is skipped does not clear the upper half either. */
static bool keeps_upper_half(const struct step *step, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand_bits(operand) == 32 &&
	       may_skip_write(step, operand);
}

static bool is_read(const struct call *call, const ZydisDecodedOperand *operand)
{
	const struct step *step = call->step;

	if (call->reach.extent == SCALAR_OF_LAST)
		return operand == step->operands[step->count - 1];
	return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) ||
	       may_skip_write(step, operand) ||
	       (operand_is_vector(operand) && operand->size < 128 &&
		step->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY);
}

static unsigned int bits_read(const struct call *call, const ZydisDecodedOperand *operand)
{
	const struct step *step = call->step;

	if (!operand_is_vector(operand))
		return operand_bits(operand);
	if (call->reach.extent >= SCALAR)
		return call->reach.source_bits;
	if (call->reach.extent == WIDENS && operand != step->operands[0])
		return step->width / call->reach.result_bits * call->reach.source_bits;
	if (call->reach.extent == DOUBLES && operand != step->operands[0] && step->width == 128)
		return 64;
	return operand_bits(operand);
}

static void pass_place(struct call *call, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	ZydisDecodedOperand indices = { .type = ZYDIS_OPERAND_TYPE_REGISTER,
					.reg.value = memory->index };

	mix(call, operand->size | call->step->decoded.head.address_width << 16);
	mix(call,
	    IS_AMONG(memory->segment, ZYDIS_REGISTER_FS, ZYDIS_REGISTER_GS) ? memory->segment : 0);
	pass(call, step_address(call->step, operand));
	if (operand_is_vector(&indices)) {
		mix(call, memory->scale);
		pass_vector(call, &indices, operand_bits(&indices));
	}
}

static void pass_operand(struct call *call, const ZydisDecodedOperand *operand)
{
	struct step *step = call->step;
	bool is_mask = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       zydis_register(operand->reg.value) >= K0;

	mix(call, (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) | is_written(operand) << 1);
	if (is_written(operand))
		mix(call, operand_bits(operand) | operand_is_vector(operand) << 16 | is_mask << 17);
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		pass(call, step_read(step, operand));
	else if (is_vague(step, operand))
		pass_place(call, operand);
	else if (keeps_upper_half(step, operand))
		pass(call, step_get(step, zydis_register(operand->reg.value), 64));
	else if (is_read(call, operand) && !zydis_ignores_sources(&step->decoded))
		pass_vector(call, operand, bits_read(call, operand));
}

/* Its arguments are the words of two sources. */
static void order_sources(struct call *call)
{
	size_t half = call->count / 2;

	if (memcmp(call->arguments, call->arguments + half, half * sizeof(term)) > 0)
		for (size_t i = 0; i < half; i++)
			SWAP(call->arguments[i], call->arguments[half + i]);
}

static term apply(struct call *call)
{
	struct step *step = call->step;
	const ZydisDecodedInstruction *head = &step->decoded.head;
	term whole;

	mix(call, (step_is_masked(step) ? head->avx.mask.mode : 0) | head->avx.broadcast.mode << 8 |
			  head->avx.rounding.mode << 16 | head->avx.has_sae << 24 |
			  call->is_vague << 25);
	for (int i = 0; i < head->operand_count; i++)
		if (is_tracked(step, &step->decoded.operands[i]))
			pass_operand(call, &step->decoded.operands[i]);
	regset_for_each(flag, step->insn->reads & ALL_FLAGS)
		pass(call, symbolic_flag(step->cpu, flag));
	if (call->reach.extent == COMMUTATIVE && !head->avx.broadcast.mode)
		order_sources(call);
	whole = term_make(step->terms, TERM_APPLY, 64, call->key, call->arguments, call->count);
	if (head->mnemonic == MNEMONIC(DIV) || head->mnemonic == MNEMONIC(IDIV))
		step->cpu->ops->may_fault(step->cpu, whole);
	if (!call->is_vague)
		return whole;
	return term_make(step->terms, TERM_APPLY, 64, ~call->key,
			 (term[]){ whole, step->cpu->ops->access_vaguely(step->cpu, whole,
									 step->insn->stores) },
			 2);
}

static term output(struct call *call, term whole, unsigned int number, unsigned int bits)
{
	return term_make(call->step->terms, TERM_APPLY, bits, hash_with(call->key, number), &whole,
			 1);
}

static void write_operand(struct call *call, const ZydisDecodedOperand *operand, term whole,
			  unsigned int first)
{
	struct step *step = call->step;
	unsigned int bits = keeps_upper_half(step, operand) ? 64 : operand_bits(operand);
	struct vector value = { 0 };

	if (call->rest) {
		bits = call->reach.result_bits;
		value = step_read_vector(step, call->rest, 128);
		value.words[0] = term_insert(step->terms, value.words[0], 0, bits,
					     output(call, whole, first, bits));
	} else {
		for (unsigned int i = 0; 64 * i < bits; i++)
			value.words[i] = output(call, whole, first + i, MIN(bits, 64));
	}
	step_write_vector(step, operand, &value);
}

void step_run_unknown(struct step *step)
{
	const struct decoded *decoded = &step->decoded;
	struct call call = { step, .key = decoded->head.mnemonic };
	unsigned int outputs = FLAG_LIMIT;
	term whole;

	if (!step_is_masked(step))
		call.reach = reaches[decoded->head.mnemonic];
	if (call.reach.extent >= SCALAR && operand_is_vector(step->operands[0]))
		call.rest = step->operands[call.reach.extent == SCALAR_FUSED ? 0 : step->count - 2];
	call.is_vague = step_is_vague(step);
	whole = step_input(step, apply(&call));

	/* A register that is named twice gets the first result, and so that comes last. */
	for (int i = decoded->head.operand_count - 1; i >= 0; i--) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (!is_written(operand) || !is_tracked(step, operand) || is_vague(step, operand))
			continue;
		write_operand(&call, operand, whole, outputs);
		outputs += REGISTER_WORDS;
	}
	regset_for_each(flag, step->insn->writes & ~step->insn->merges & ALL_FLAGS)
		step_set_flag(step, flag, output(&call, whole, flag - REG_LIMIT, 1));
}
