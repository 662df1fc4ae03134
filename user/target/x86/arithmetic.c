// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/arithmetic.h"

#include <fnmatch.h>

#include "target/x86/zydis.h"

/* Patterns of mnemonics, less any leading "v". The x87's come last. */
static const struct {
	const char *pattern;
	enum rounding rounding;
} families[] = {
	{ "fm[as][du][db]*[ps][sdh]", ROUNDING_FUSED },
	{ "fnm[as][du][db]*[ps][sdh]", ROUNDING_FUSED },
	{ "add*[ps][sdh]", ROUNDING_SUM },
	{ "sub[ps][sdh]", ROUNDING_SUM },
	{ "h[as][du][db]p[sd]", ROUNDING_SUM },
	{ "mul[ps][sdh]", ROUNDING_PRODUCT },
	{ "dpp[sd]", ROUNDING_PRODUCT },
	{ "div[ps][sdh]", ROUNDING_QUOTIENT },
	{ "sqrt[ps][sdh]", ROUNDING_QUOTIENT },
	{ "rcp*[ps][sdh]", ROUNDING_ESTIMATE },
	{ "rsqrt*[ps][sdh]", ROUNDING_ESTIMATE },
	{ "fadd*", ROUNDING_SUM },
	{ "fsub*", ROUNDING_SUM },
	{ "fmul*", ROUNDING_PRODUCT },
	{ "fdiv*", ROUNDING_QUOTIENT },
};

static u32 count_lanes(const struct decoded *decoded, const char *name)
{
	const char *suffix = name + strlen(name) - 2;

	if (*suffix != 'p')
		return 1;
	return decoded->operands[0].size / (suffix[1] == 'd' ? 64 : suffix[1] == 's' ? 32 : 16);
}

enum rounding arithmetic_rounding(const struct insn *insn, u32 *lanes)
{
	struct decoded decoded;
	const char *name;

	*lanes = 0;
	if (!zydis_decode(insn->bytes, insn->length, &decoded))
		return ROUNDING_NONE;
	name = ZydisMnemonicGetString(decoded.head.mnemonic);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		if (fnmatch(families[i].pattern, name + (*name == 'v'), 0))
			continue;
		*lanes = count_lanes(&decoded, name);
		return families[i].rounding;
	}
	return ROUNDING_NONE;
}
