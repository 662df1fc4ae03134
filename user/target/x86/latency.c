// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/latency.h"

#include "target/latencies.h"
#include "target/x86/zydis.h"

#define LOAD_CYCLES 5

#define CATEGORY(name) ZYDIS_CATEGORY_##name
#define SSE_AND_AVX(name) MNEMONIC(name), MNEMONIC(V##name)
#define FLOATING(name) \
	SSE_AND_AVX(name##SS), SSE_AND_AVX(name##SD), SSE_AND_AVX(name##PS), SSE_AND_AVX(name##PD)

static bool multiplies_integers(ZydisMnemonic mnemonic)
{
	return IS_AMONG(mnemonic, MNEMONIC(MUL), MNEMONIC(IMUL), MNEMONIC(MULX), MNEMONIC(CRC32),
			SSE_AND_AVX(PMULLW), SSE_AND_AVX(PMULLD), SSE_AND_AVX(PMULHW),
			SSE_AND_AVX(PMULHUW), SSE_AND_AVX(PMULHRSW), SSE_AND_AVX(PMULDQ),
			SSE_AND_AVX(PMULUDQ), SSE_AND_AVX(PMADDWD), SSE_AND_AVX(PMADDUBSW),
			SSE_AND_AVX(PCLMULQDQ), MNEMONIC(VPMULLQ), MNEMONIC(VPMADD52LUQ),
			MNEMONIC(VPMADD52HUQ));
}

static bool crosses_lanes(ZydisMnemonic mnemonic)
{
	return IS_AMONG(mnemonic, MNEMONIC(VPERMD), MNEMONIC(VPERMQ), MNEMONIC(VPERMPS),
			MNEMONIC(VPERMPD), MNEMONIC(VPERM2F128), MNEMONIC(VPERM2I128));
}

/* The same for every recent core, and without a load. */
static unsigned int usual_cycles(const struct insn *insn)
{
	ZydisMnemonic mnemonic = insn->opcode;
	struct decoded decoded;

	if (IS_AMONG(mnemonic, MNEMONIC(DIV), MNEMONIC(IDIV), FLOATING(DIV)))
		return 14;
	if (IS_AMONG(mnemonic, FLOATING(SQRT)))
		return 16;
	if (IS_AMONG(mnemonic, FLOATING(ADD), FLOATING(SUB), FLOATING(MUL)) ||
	    multiplies_integers(mnemonic) || crosses_lanes(mnemonic))
		return 3;
	if (!zydis_decode(insn->bytes, insn->length, &decoded))
		return 1;
	switch (decoded.head.meta.category) {
	case CATEGORY(GATHER):
	case CATEGORY(AVX2GATHER):
		return 16;
	case CATEGORY(VFMA):
	case CATEGORY(FMA4):
	case CATEGORY(AES):
	case CATEGORY(VAES):
	case CATEGORY(SHA):
		return 4;
	case CATEGORY(CONVERT):
		/* Those that extend a sign show no operands. */
		return insn->operand_count ? 4 : 1;
	case CATEGORY(DATAXFER):
		return 0;
	default:
		return 1;
	}
}

unsigned int x86_latency(const struct insn *insn)
{
	unsigned int cycles, load = LOAD_CYCLES;

	if (!latencies_get(insn, &cycles))
		cycles = usual_cycles(insn);
	if (!insn->loads)
		return cycles;
	latencies_get(NULL, &load);
	return load + cycles;
}
