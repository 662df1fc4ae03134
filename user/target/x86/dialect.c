// SPDX-License-Identifier: GPL-2.0-or-later
/* Which extensions and registers a function's new code may use. */
#include <cpuid.h>

#include "target/semantics.h"
#include "target/x86/decode.h"
#include "target/x86/stencil.h"
#include "target/x86/zydis.h"

feature_set features_from_macros(const char *macros)
{
	unsigned int extended, unused;
	const struct {
		const char *macro;
		feature_set feature;
		bool is_here;
	} known[] = {
		{ " __SSE2__ ", FEATURE_SSE2, true },
		{ " __AVX__ ", FEATURE_AVX, __builtin_cpu_supports("avx") },
		{ " __BMI__ ", FEATURE_BMI, __builtin_cpu_supports("bmi") },
		{ " __BMI2__ ", FEATURE_BMI2, __builtin_cpu_supports("bmi2") },
		{ " __ADX__ ", FEATURE_ADX,
		  __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused) &&
			  (extended & bit_ADX) },
	};
	feature_set found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		found |= known[i].is_here && strstr(macros, known[i].macro) ? known[i].feature : 0;
	return found;
}

/* Older processors run tzcnt as bsf, so compilers use it without BMI. */
feature_set features_of_block(const struct block *block)
{
	feature_set found = 0;

	vec_for_each(insn, &block->insns) {
		if (IS_AMONG(insn->opcode, MNEMONIC(ANDN), MNEMONIC(BEXTR), MNEMONIC(BLSI),
			     MNEMONIC(BLSR), MNEMONIC(BLSMSK)))
			found |= FEATURE_BMI;
		if (IS_AMONG(insn->opcode, MNEMONIC(MULX), MNEMONIC(RORX), MNEMONIC(SHLX),
			     MNEMONIC(SHRX), MNEMONIC(SARX), MNEMONIC(BZHI), MNEMONIC(PDEP),
			     MNEMONIC(PEXT)))
			found |= FEATURE_BMI2;
		if (IS_AMONG(insn->opcode, MNEMONIC(ADCX), MNEMONIC(ADOX)))
			found |= FEATURE_ADX;
	}
	return found;
}

struct dialect dialect_of(const struct function *function, feature_set declared)
{
	struct dialect dialect = { declared, 16, GENERAL_REGISTERS & ~REG(RSP) };
	regset named = 0;
	bool has_avx = false;

	vec_for_each(block, &function->blocks) {
		/* By hand, one function may hold code for several processors. */
		dialect.features |= function->is_hand_written ? 0 : features_of_block(block);
		vec_for_each(insn, &block->insns) {
			struct shape shape;
			regset vectors = 0;

			for (int i = 0; i < insn->use_count; i++)
				vectors |= REG(insn->uses[i].reg) & (LOW_VECTORS | HIGH_VECTORS);
			if (vectors && insn->operand_count)
				dialect.vector_bytes = MAX(dialect.vector_bytes,
							   STACK_WORD * semantics_words(insn));
			has_avx |= vectors && x86_measure(insn->bytes, insn->length, &shape) &&
				   shape.is_avx;
			named |= vectors;
		}
	}
	/* Moves follow the code's own encoding, since mixing the two is slow. */
	if (named)
		dialect.features = (dialect.features & ~FEATURE_AVX) | (has_avx ? FEATURE_AVX : 0);
	if (!has_avx)
		dialect.vector_bytes = 16;
	/* Code that keeps to the high registers needs no vzeroupper, and may have none. */
	dialect.registers |= named & HIGH_VECTORS ? HIGH_VECTORS : 0;
	dialect.registers |= (named & LOW_VECTORS) || !named ? LOW_VECTORS : 0;
	return dialect;
}

bool dialect_can_park(const struct dialect *dialect)
{
	return dialect->features & FEATURE_SSE2;
}
