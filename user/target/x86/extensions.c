// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/extensions.h"

#include "target/x86/zydis.h"

static const char *const in_every_processor[] = {
	"I86",	    "I186",    "I386",	"I486", "I486REAL", "PENTIUMREAL", "PENTIUMMMX",
	"PPRO",	    "CMOV",    "FCMOV", "X87",	"LONGMODE", "FAT_NOP",	   "SSE_PREFETCH",
	"SSEMXCSR", "SSE2MMX", "PAUSE", "CET",	"FXSAVE",   "FXSAVE64",	   "CLFSH",
};

/* Where Zydis's name is not the macro's. */
static const struct {
	const char *extension, *stem;
} stems[] = {
	{ "ADOX_ADCX", "ADX" },	   { "BMI1", "BMI" },	      { "TZCNT", "BMI" },
	{ "SSE4", "SSE4_1" },	   { "SSE42", "SSE4_2" },     { "AVX2GATHER", "AVX2" },
	{ "PCLMULQDQ", "PCLMUL" }, { "AVX_VNNI", "AVXVNNI" }, { "AVXAES", "AES" },
	{ "AVX_GFNI", "GFNI" },	   { "LAHF", "LAHF_SAHF" },   { "PREFETCH_NOP", "PRFCHW" },
	{ "RDRAND", "RDRND" },	   { "SSE3X87", "SSE3" },     { "SSSE3MMX", "SSSE3" },
};

static void add_macro(struct words *macros, const char *prefix, const char *stem, size_t length)
{
	char *macro = xasprintf("__%s%.*s__", prefix, (int)length, stem);

	words_add(macros, macro);
	free(macro);
}

/* Such as AVX512F_512, AVX512BW_KOP or AVX512_VBMI_128. */
static void add_avx512(const char *rest, struct words *macros)
{
	const char *stem = rest + (*rest == '_');
	bool stands_alone = starts_with(stem, "GFNI") || starts_with(stem, "VAES") ||
			    starts_with(stem, "VPCLMULQDQ");

	if (stands_alone)
		words_add(macros, "__AVX512F__");
	add_macro(macros, stands_alone ? "" : "AVX512", stem, strcspn(stem, "_"));
	if (ends_with(stem, "_128") || ends_with(stem, "_256"))
		words_add(macros, "__AVX512VL__");
}

bool x86_extension_is_universal(const char *extension)
{
	for (size_t i = 0; i < ARRAY_SIZE(in_every_processor); i++)
		if (equals(extension, in_every_processor[i]))
			return true;
	return false;
}

void x86_extension_macros(const char *extension, struct words *macros)
{
	const char *stem = extension;

	if (x86_extension_is_universal(extension))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++)
		if (equals(extension, stems[i].extension))
			stem = stems[i].stem;
	if (equals(extension, "AVXAES") || equals(extension, "AVX_GFNI"))
		words_add(macros, "__AVX__");
	if (starts_with(extension, "AVX512"))
		add_avx512(extension + strlen("AVX512"), macros);
	else
		add_macro(macros, "", stem, strlen(stem));
}

static bool is_allowed(const char *extension, const char *macros)
{
	struct words needed = { 0 };
	bool has_all = true;

	x86_extension_macros(extension, &needed);
	vec_for_each(macro, &needed)
		has_all &= strstr(macros, *macro) != NULL;
	words_free(&needed);
	return has_all;
}

const char *x86_excluded_extension(const u8 *bytes, size_t size, const char *macros)
{
	struct decoded decoded;
	const char *name;

	if (!zydis_decode(bytes, size, &decoded))
		return "an unknown extension";
	name = ZydisISASetGetString(decoded.head.meta.isa_set);
	if (is_allowed(name, macros))
		return NULL;
	/* Older processors run it as bsf, so that it says nothing about the rest of BMI. */
	return decoded.head.mnemonic == MNEMONIC(TZCNT) ? "TZCNT" : name;
}
