// SPDX-License-Identifier: GPL-2.0-or-later
/* Tables of facts about instructions: which are modelled, which are idioms, which commute. */
#include "target/x86/zydis.h"

#define EXTENSION(name) ZYDIS_ISA_EXT_##name
#define CATEGORY(name) ZYDIS_CATEGORY_##name

static bool is_modelled_extension(ZydisISAExt extension)
{
	return IS_AMONG(extension, EXTENSION(BASE), EXTENSION(LONGMODE), EXTENSION(SSE),
			EXTENSION(SSE2), EXTENSION(SSE3), EXTENSION(SSSE3), EXTENSION(SSE4),
			EXTENSION(AVX), EXTENSION(AVX2), EXTENSION(AVX2GATHER),
			EXTENSION(AVX512EVEX), EXTENSION(AVX512VEX), EXTENSION(AVXAES),
			EXTENSION(AVX_VNNI), EXTENSION(AES), EXTENSION(VAES), EXTENSION(PCLMULQDQ),
			EXTENSION(VPCLMULQDQ), EXTENSION(GFNI), EXTENSION(SHA), EXTENSION(F16C),
			EXTENSION(FMA), EXTENSION(FMA4), EXTENSION(XOP), EXTENSION(TBM),
			EXTENSION(BMI1), EXTENSION(BMI2), EXTENSION(ADOX_ADCX), EXTENSION(LZCNT),
			EXTENSION(MOVBE), EXTENSION(AMD3DNOW_PREFETCH));
}

static bool is_modelled_category(const ZydisDecodedInstruction *head)
{
	switch (head->meta.category) {
	case CATEGORY(MISC):
		return IS_AMONG(head->mnemonic, MNEMONIC(LEA), MNEMONIC(LEAVE));
	case CATEGORY(FLAGOP):
		return IS_AMONG(head->mnemonic, MNEMONIC(CLC), MNEMONIC(STC), MNEMONIC(CMC),
				MNEMONIC(LAHF), MNEMONIC(SAHF));
	case CATEGORY(SYSTEM):
	case CATEGORY(SYSCALL):
	case CATEGORY(SYSRET):
	case CATEGORY(INTERRUPT):
	case CATEGORY(IO):
	case CATEGORY(IOSTRINGOP):
	case CATEGORY(SEGOP):
	case CATEGORY(MMX):
	/* These name groups of registers by one, or forbid some combinations. */
	case CATEGORY(AVX512_4FMAPS):
	case CATEGORY(AVX512_4VNNIW):
	case CATEGORY(AVX512_VP2INTERSECT):
	case CATEGORY(FP16):
		return false;
	default:
		return true;
	}
}

static bool names_untracked_register(const struct decoded *decoded)
{
	for (int i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    zydis_register(operand->reg.value) == REG_NONE &&
		    !IS_AMONG(operand->reg.value, ZYDIS_REGISTER_RFLAGS, ZYDIS_REGISTER_EFLAGS,
			      ZYDIS_REGISTER_FLAGS, ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_MXCSR))
			return true;
	}
	return false;
}

/* Why the effects that Zydis lists are not the whole truth, or NULL. */
static const char *why_opaque(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *head = &decoded->head;

	if (head->meta.category == CATEGORY(CALL))
		return "call";
	if (head->meta.category == CATEGORY(STRINGOP) || head->mnemonic == MNEMONIC(XLAT))
		return "string instruction";
	if (head->meta.isa_ext == EXTENSION(X87) || head->mnemonic == MNEMONIC(FISTTP))
		return "x87 instruction";
	if (IS_AMONG(head->mnemonic, MNEMONIC(LDMXCSR), MNEMONIC(VLDMXCSR), MNEMONIC(STMXCSR),
		     MNEMONIC(VSTMXCSR), MNEMONIC(FXSAVE), MNEMONIC(FXSAVE64), MNEMONIC(FXRSTOR),
		     MNEMONIC(FXRSTOR64)))
		return "floating-point state";
	if (!is_modelled_extension(head->meta.isa_ext) || !is_modelled_category(head) ||
	    names_untracked_register(decoded))
		return "effects not modelled";
	return NULL;
}

/* Why an instruction whose effects are all known must keep its place, or NULL. */
static const char *why_stationary(const struct decoded *decoded)
{
	ZydisMnemonic mnemonic = decoded->head.mnemonic;

	if (IS_AMONG(mnemonic, MNEMONIC(LFENCE), MNEMONIC(SFENCE), MNEMONIC(MFENCE),
		     MNEMONIC(PAUSE)))
		return "fence";
	if (mnemonic == MNEMONIC(ENDBR64))
		return "branch target marker";
	if ((decoded->head.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	    (mnemonic == MNEMONIC(XCHG) && decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY))
		return "locked instruction";
	return NULL;
}

static enum flow flow_of(const struct decoded *decoded)
{
	if (IS_AMONG(decoded->head.mnemonic, MNEMONIC(XEND), MNEMONIC(XABORT)))
		return FLOW_NEXT;
	if (IS_AMONG(decoded->head.mnemonic, MNEMONIC(UD0), MNEMONIC(UD1), MNEMONIC(UD2),
		     MNEMONIC(HLT)))
		return FLOW_TRAP;
	switch (decoded->head.meta.category) {
	case CATEGORY(CALL):
		return FLOW_CALL;
	case CATEGORY(COND_BR):
		return FLOW_BRANCH;
	case CATEGORY(UNCOND_BR):
		return decoded->head.raw.imm[0].is_relative ? FLOW_JUMP : FLOW_INDIRECT;
	case CATEGORY(RET):
		return FLOW_RETURN;
	default:
		return FLOW_NEXT;
	}
}

void zydis_classify(const struct decoded *decoded, struct insn *insn)
{
	insn->flow = flow_of(decoded);
	insn->barrier = why_stationary(decoded);
	if (insn->barrier || insn->flow == FLOW_TRAP)
		return;
	insn->barrier = why_opaque(decoded);
	insn->is_opaque = insn->barrier;
}

#define SSE_AND_AVX(name) MNEMONIC(name), MNEMONIC(V##name)

bool zydis_ignores_sources(const struct decoded *decoded)
{
	const ZydisDecodedOperand *result = decoded->operands;
	const ZydisDecodedOperand *last = &result[MAX(decoded->head.operand_count_visible, 2) - 1];

	return IS_AMONG(decoded->head.mnemonic, MNEMONIC(XOR), MNEMONIC(SUB), MNEMONIC(SBB),
			SSE_AND_AVX(PXOR), SSE_AND_AVX(XORPS), SSE_AND_AVX(XORPD),
			SSE_AND_AVX(PCMPEQB), SSE_AND_AVX(PCMPEQW), SSE_AND_AVX(PCMPEQD),
			SSE_AND_AVX(PCMPEQQ), MNEMONIC(VPXORD), MNEMONIC(VPXORQ), MNEMONIC(KXORB),
			MNEMONIC(KXORW), MNEMONIC(KXORD), MNEMONIC(KXORQ), MNEMONIC(KXNORB),
			MNEMONIC(KXNORW), MNEMONIC(KXNORD), MNEMONIC(KXNORQ)) &&
	       last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last->reg.value == last[-1].reg.value &&
	       ZydisRegisterGetClass(result->reg.value) == ZydisRegisterGetClass(last->reg.value) &&
	       ZydisRegisterGetClass(last->reg.value) != ZYDIS_REGCLASS_GPR8 &&
	       (decoded->head.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX ||
		decoded->head.avx.mask.mode == ZYDIS_MASK_MODE_DISABLED);
}

/* Floating-point arithmetic is absent: the order of its operands decides which NaN comes out. */
bool zydis_is_commutative(ZydisMnemonic mnemonic)
{
	return IS_AMONG(mnemonic, MNEMONIC(ADD), MNEMONIC(ADC), MNEMONIC(ADCX), MNEMONIC(ADOX),
			MNEMONIC(AND), MNEMONIC(OR), MNEMONIC(XOR), MNEMONIC(IMUL), MNEMONIC(PADDB),
			MNEMONIC(PADDW), MNEMONIC(PADDD), MNEMONIC(PADDQ), MNEMONIC(PMULLW),
			MNEMONIC(PMULLD), MNEMONIC(PMULUDQ), MNEMONIC(PMULDQ), MNEMONIC(PMADDWD),
			MNEMONIC(PAND), MNEMONIC(POR), MNEMONIC(PXOR), MNEMONIC(ANDPS),
			MNEMONIC(ORPS), MNEMONIC(XORPS), MNEMONIC(ANDPD), MNEMONIC(ORPD),
			MNEMONIC(XORPD), MNEMONIC(PMINSD), MNEMONIC(PMAXSD), MNEMONIC(PMINUD),
			MNEMONIC(PMAXUD), MNEMONIC(PMINUB), MNEMONIC(PMAXUB), MNEMONIC(PMINSW),
			MNEMONIC(PMAXSW));
}
