// SPDX-License-Identifier: GPL-2.0-or-later
/* Which extensions and registers a function's new code may use. */
#include <cpuid.h>

#include "target/semantics.h"
#include "target/x86/decode.h"
#include "target/x86/stencil.h"
#include "target/x86/zydis.h"

feature_set features_from_macros(const char *macros)
{
	unsigned int extended, further, unused;
	const struct {
		const char *macro;
		feature_set feature;
		bool is_here;
	} known[] = {
		{ " __SSE2__ ", FEATURE_SSE2, true },
		{ " __AVX__ ", FEATURE_AVX, __builtin_cpu_supports("avx") },
		{ " __BMI__ ", FEATURE_BMI, __builtin_cpu_supports("bmi") },
		{ " __BMI2__ ", FEATURE_BMI2, __builtin_cpu_supports("bmi2") },
		{ " __AVX2__ ", FEATURE_AVX2, __builtin_cpu_supports("avx2") },
		{ " __POPCNT__ ", FEATURE_POPCNT, __builtin_cpu_supports("popcnt") },
		{ " __LZCNT__ ", FEATURE_LZCNT,
		  __get_cpuid(0x80000001, &unused, &unused, &further, &unused) &&
			  (further & bit_LZCNT) },
		{ " __ADX__ ", FEATURE_ADX,
		  __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused) &&
			  (extended & bit_ADX) },
	};
	feature_set found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		found |= known[i].is_here && strstr(macros, known[i].macro) ? known[i].feature : 0;
	return found;
}

char *features_to_macros(feature_set features)
{
	return xasprintf("__SSE__ __SSE2__%s%s%s%s%s%s%s",
			 features & (FEATURE_AVX | FEATURE_AVX2)
				 ? " __SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __AVX__"
				 : "",
			 features & FEATURE_AVX2 ? " __AVX2__" : "",
			 features & FEATURE_BMI ? " __BMI__" : "",
			 features & FEATURE_BMI2 ? " __BMI2__" : "",
			 features & FEATURE_POPCNT ? " __POPCNT__" : "",
			 features & FEATURE_LZCNT ? " __LZCNT__" : "",
			 features & FEATURE_ADX ? " __ADX__" : "");
}

static feature_set features_of_vectors(const struct insn *insn)
{
	struct decoded decoded;

	if (!(insn->writes & LOW_VECTORS) || insn->is_opaque ||
	    !zydis_decode(insn->bytes, insn->length, &decoded))
		return 0;
	return decoded.head.meta.isa_set == ZYDIS_ISA_SET_AVX2	 ? FEATURE_AVX2
	       : decoded.head.meta.isa_set == ZYDIS_ISA_SET_SSE2 ? FEATURE_SSE2
								 : 0;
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
		if (insn->opcode == MNEMONIC(POPCNT))
			found |= FEATURE_POPCNT;
		found |= features_of_vectors(insn);
	}
	return found;
}

struct dialect dialect_of(const struct function *function, feature_set declared)
{
	struct dialect dialect = { declared, 16, GENERAL_REGISTERS & ~REG(RSP) };
	regset named = 0;
	bool has_avx = false;

	vec_for_each(block, &function->blocks) {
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
	if (function->signature.avoids_vectors)
		dialect.features &= ~FEATURE_SSE2;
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

/* The registers that still hold what other code put there, and those of them that may be wide. */
struct foreign {
	regset intact, suspect;
};

static bool has_scalar_result(const struct signature *signature)
{
	return signature->returns != TYPE_UNKNOWN && signature->returns != TYPE_VECTOR;
}

static struct foreign foreign_at_entry(const struct signature *signature)
{
	if (!signature->known)
		return (struct foreign){ VECTOR_ARGUMENTS };
	if (strchr(signature->parameters, PARAMETER_VECTOR) ||
	    strchr(signature->parameters, PARAMETER_OTHER))
		return (struct foreign){ VECTOR_ARGUMENTS, VECTOR_ARGUMENTS };
	return (struct foreign){ 0 };
}

/* Returns the suspects that the block hands on. Without a type, a look at one makes it so. */
static regset follow_foreign(const struct function *function, const struct block *block,
			     struct foreign *held)
{
	regset handed = 0;

	vec_for_each(insn, &block->insns) {
		if (insn->flow == FLOW_CALL) {
			handed |= held->suspect & insn->reads;
			*held = (struct foreign){ REG(XMM0) };
		} else if (!insn->is_opaque) {
			held->intact &= ~insn->writes;
			held->suspect = (held->suspect | insn->reads) & held->intact;
		}
	}
	if (block_last(block)->flow == FLOW_RETURN && has_scalar_result(&function->signature))
		return handed;
	return handed | (held->suspect & block->leaves);
}

/* Legacy moves leave the upper parts where they are. */
bool dialect_may_cut_vectors(const struct dialect *dialect, const struct function *function)
{
	struct foreign *starts;
	regset handed = 0;

	if (!(dialect->features & FEATURE_AVX) ||
	    dialect->vector_bytes >= (__builtin_cpu_supports("avx512f") ? 64 : 32))
		return false;
	starts = xcalloc(function->blocks.count, sizeof(*starts));
	starts[0] = foreign_at_entry(&function->signature);
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		vec_for_each(block, &function->blocks) {
			struct foreign held = starts[block - function->blocks.at];

			handed |= follow_foreign(function, block, &held);
			vec_for_each(next, &block->successors) {
				has_changed |= (held.intact & ~starts[*next].intact) ||
					       (held.suspect & ~starts[*next].suspect);
				starts[*next].intact |= held.intact;
				starts[*next].suspect |= held.suspect;
			}
		}
	}
	free(starts);
	return handed & dialect->registers;
}

bool dialect_can_park(const struct dialect *dialect)
{
	return dialect->features & FEATURE_SSE2;
}
