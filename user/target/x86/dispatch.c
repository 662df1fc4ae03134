// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A resolver runs before relocations are done and, in a static program, before there is a thread
 * pointer. So it asks the processor itself, and touches no memory but its stack.
 */
#include "target/dispatch.h"

#include <cpuid.h>
#include <fnmatch.h>

#include "target/x86/extensions.h"

#define EXTENDED_LEAVES 0x80000000
#define FAMILY_AND_MODEL 0x0fff0ff0
#define LAST_BASE_FAMILY 15U
/* The registers that the operating system saves, as bits of XCR0. */
#define YMM_STATE 0x06
#define ZMM_STATE 0xe6

/* The words of features, in the order of their tests: xgetbv faults without the first's OSXSAVE. */
enum word {
	BASIC_C,
	BASIC_D,
	NEWER_B,
	NEWER_C,
	NEWER_D,
	NEWEST_A,
	EXTENDED_C,
	SAVED_STATE,
	WORDS
};

static const struct {
	u32 leaf, subleaf;
	const char *instruction, *result;
} queries[WORDS] = {
	[BASIC_C] = { 1, 0, "cpuid", "ecx" },
	[BASIC_D] = { 1, 0, "cpuid", "edx" },
	[NEWER_B] = { 7, 0, "cpuid", "ebx" },
	[NEWER_C] = { 7, 0, "cpuid", "ecx" },
	[NEWER_D] = { 7, 0, "cpuid", "edx" },
	[NEWEST_A] = { 7, 1, "cpuid", "eax" },
	[EXTENDED_C] = { EXTENDED_LEAVES + 1, 0, "cpuid", "ecx" },
	[SAVED_STATE] = { 0, 0, "xgetbv", "eax" },
};

struct feature {
	const char *extensions; /* a pattern for Zydis's names */
	enum word word;
	u32 bits;
};

static const struct feature own_features[] = {
	{ "SSE", BASIC_D, bit_SSE },
	{ "SSE2", BASIC_D, bit_SSE2 },
	{ "SSE3*", BASIC_C, bit_SSE3 },
	{ "SSSE3*", BASIC_C, bit_SSSE3 },
	{ "SSE4", BASIC_C, bit_SSE4_1 },
	{ "SSE42", BASIC_C, bit_SSE4_2 },
	{ "SSE4A", EXTENDED_C, bit_SSE4a },
	{ "POPCNT", BASIC_C, bit_POPCNT },
	{ "MOVBE", BASIC_C, bit_MOVBE },
	{ "CMPXCHG16B", BASIC_C, bit_CMPXCHG16B },
	{ "LAHF", EXTENDED_C, bit_LAHF_LM },
	{ "LZCNT", EXTENDED_C, bit_ABM },
	{ "PREFETCH_NOP", EXTENDED_C, 0 },
	{ "BMI1", NEWER_B, bit_BMI },
	{ "BMI2", NEWER_B, bit_BMI2 },
	{ "ADOX_ADCX", NEWER_B, bit_ADX },
	{ "TBM", EXTENDED_C, bit_TBM },
	{ "SHA", NEWER_B, bit_SHA },
	{ "*AES*", BASIC_C, bit_AES },
	{ "*VAES*", NEWER_C, bit_VAES },
	{ "*PCLMULQDQ*", BASIC_C, bit_PCLMUL },
	{ "*VPCLMULQDQ*", NEWER_C, bit_VPCLMULQDQ },
	{ "*GFNI*", NEWER_C, bit_GFNI },
	{ "AVX", BASIC_C, bit_AVX },
	{ "F16C", BASIC_C, bit_F16C },
	{ "FMA", BASIC_C, bit_FMA },
	{ "FMA4", EXTENDED_C, bit_FMA4 },
	{ "XOP", EXTENDED_C, bit_XOP },
	{ "AVX2*", NEWER_B, bit_AVX2 },
	{ "AVX_VNNI", NEWEST_A, BIT(4) },
	{ "AVX512F_*", NEWER_B, bit_AVX512F },
	{ "AVX512BW_*", NEWER_B, bit_AVX512BW },
	{ "AVX512CD_*", NEWER_B, bit_AVX512CD },
	{ "AVX512DQ_*", NEWER_B, bit_AVX512DQ },
	{ "AVX512_IFMA_*", NEWER_B, bit_AVX512IFMA },
	{ "AVX512_VBMI_*", NEWER_C, bit_AVX512VBMI },
	{ "AVX512_VBMI2_*", NEWER_C, bit_AVX512VBMI2 },
	{ "AVX512_VNNI_*", NEWER_C, bit_AVX512VNNI },
	{ "AVX512_BITALG_*", NEWER_C, bit_AVX512BITALG },
	{ "AVX512_VPOPCNTDQ_*", NEWER_C, bit_AVX512VPOPCNTDQ },
	{ "AVX512_FP16_*", NEWER_D, BIT(23) },
	{ "AVX512_BF16_*", NEWEST_A, bit_AVX512BF16 },
};

/* What extensions need besides their own bits. */
static const struct feature shared_features[] = {
	{ "AVX*", SAVED_STATE, YMM_STATE },
	{ "VAES", SAVED_STATE, YMM_STATE },
	{ "VPCLMULQDQ", SAVED_STATE, YMM_STATE },
	{ "F16C", SAVED_STATE, YMM_STATE },
	{ "FMA*", SAVED_STATE, YMM_STATE },
	{ "XOP", SAVED_STATE, YMM_STATE },
	{ "AVX512*", SAVED_STATE, ZMM_STATE },
	{ "AVX512*", NEWER_B, bit_AVX512F },
	{ "AVX512*_128", NEWER_B, (u32)bit_AVX512VL },
	{ "AVX512*_256", NEWER_B, (u32)bit_AVX512VL },
};

/* A word of the brand, and how the vendor's name starts. */
static const struct {
	const char *word, *vendor;
} vendors[] = { { "Intel", "Genu" }, { "AMD", "Auth" }, { "Hygon", "Hygo" } };

/* Returns whether the table has the extension. */
static bool add_features(const struct feature *table, size_t count, const char *extension,
			 u32 needed[WORDS])
{
	bool is_listed = false;

	for (const struct feature *feature = table; feature < table + count; feature++) {
		if (fnmatch(feature->extensions, extension, 0))
			continue;
		needed[feature->word] |= feature->bits;
		is_listed = true;
	}
	return is_listed;
}

bool dispatch_can_detect(const char *extension)
{
	u32 needed[WORDS] = { 0 };

	return x86_extension_is_universal(extension) ||
	       add_features(own_features, ARRAY_SIZE(own_features), extension, needed);
}

static void print_test(const char *reg, u32 value, const char *jump, struct buffer *assembly)
{
	buffer_printf(assembly, "cmp $%#x, %%%s\n%s 1f\n", value, reg, jump);
}

static void print_model_tests(const struct dispatch_condition *condition, struct buffer *assembly)
{
	u32 base = MIN(condition->family, LAST_BASE_FAMILY), model = condition->model;

	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		if (strcasestr(condition->brand, vendors[i].word))
			print_test("r8d", load_unsigned((const u8 *)vendors[i].vendor, sizeof(u32)),
				   "jne", assembly);
	print_test("r10d",
		   (condition->family - base) << 20 | model >> 4 << 16 | base << 8 |
			   (model & 0xf) << 4,
		   "jne", assembly);
}

static void print_feature_tests(const struct words *extensions, struct buffer *assembly)
{
	u32 needed[WORDS] = { 0 };

	vec_for_each(extension, extensions) {
		add_features(own_features, ARRAY_SIZE(own_features), *extension, needed);
		add_features(shared_features, ARRAY_SIZE(shared_features), *extension, needed);
	}
	if (needed[SAVED_STATE])
		needed[BASIC_C] |= bit_OSXSAVE | bit_AVX;
	for (size_t i = 0; i < WORDS; i++) {
		if (!needed[i])
			continue;
		/* Past its last leaf, a processor may answer with another's bits. */
		if (queries[i].leaf > 1 && queries[i].leaf < EXTENDED_LEAVES)
			print_test("r9d", queries[i].leaf, "jb", assembly);
		buffer_printf(assembly, "mov $%#x, %%eax\nmov $%u, %%ecx\n%s\nand $%#x, %%%s\n",
			      queries[i].leaf, queries[i].subleaf, queries[i].instruction,
			      needed[i], queries[i].result);
		print_test(queries[i].result, needed[i], "jne", assembly);
	}
}

static void open_function(const char *name, bool is_protected, struct buffer *assembly)
{
	buffer_printf(assembly,
		      ".section .text.%s,\"ax\"\n.type %s,@function\n%s:\n.cfi_startproc\n%s", name,
		      name, name, is_protected ? "endbr64\n" : "");
}

static void close_function(const char *name, struct buffer *assembly)
{
	buffer_printf(assembly, ".cfi_endproc\n.size %s, .-%s\n", name, name);
}

void dispatch_print(const struct dispatch_condition *conditions, size_t count, bool is_protected,
		    struct buffer *assembly)
{
	/* The versions of a static function do not start with an endbr64. */
	open_function(DISPATCH_ENTRY, is_protected, assembly);
	buffer_printf(assembly, "%sjmp *" DISPATCH_CHOSEN "@GOTPCREL(%%rip)\n",
		      is_protected ? "notrack " : "");
	close_function(DISPATCH_ENTRY, assembly);

	open_function(DISPATCH_RESOLVER, is_protected, assembly);
	/* The vendor goes into r8, the last leaf into r9, and the family and model into r10. */
	buffer_printf(assembly,
		      "push %%rbx\n.cfi_def_cfa_offset 16\n.cfi_offset %%rbx, -16\n"
		      "xor %%eax, %%eax\ncpuid\nmov %%ebx, %%r8d\nmov %%eax, %%r9d\n"
		      "mov $1, %%eax\ncpuid\nand $%#x, %%eax\nmov %%eax, %%r10d\n",
		      FAMILY_AND_MODEL);
	for (size_t i = 0; i < count; i++) {
		print_model_tests(&conditions[i], assembly);
		print_feature_tests(&conditions[i].extensions, assembly);
		buffer_printf(assembly, "lea " DISPATCH_VERSION "%zu(%%rip), %%rax\njmp 2f\n1:\n",
			      i);
	}
	buffer_printf(assembly,
		      "lea " DISPATCH_VERSION "%zu(%%rip), %%rax\n"
		      "2: pop %%rbx\n.cfi_def_cfa_offset 8\n.cfi_restore %%rbx\nret\n",
		      count);
	close_function(DISPATCH_RESOLVER, assembly);
	buffer_printf(assembly, ".type " DISPATCH_CHOSEN ",@gnu_indirect_function\n"
				".set " DISPATCH_CHOSEN ", " DISPATCH_RESOLVER "\n");
}
