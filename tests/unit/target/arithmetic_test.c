// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/arithmetic.h"

#include "target/target.h"
#include "toolchain/compile.h"
#include "tests/unit/unit.h"

static bool rounds(const char *text, enum rounding rounding, u32 lanes)
{
	const struct section *code;
	struct object *object;
	struct insn insn;
	u32 found;

	CHECK(!compile_assembly("test", text, &object));
	code = object_find_section(object, ".text");
	CHECK(isa.decode(code->bytes.bytes, code->bytes.size, &insn));
	object_free(object);
	return arithmetic_rounding(&insn, &found) == rounding && found == lanes;
}

TEST(arithmetic_is_counted_by_kind_and_lane)
{
	CHECK(rounds("addss %xmm0, %xmm1", ROUNDING_SUM, 1));
	CHECK(rounds("vsubpd %ymm0, %ymm1, %ymm2", ROUNDING_SUM, 4));
	CHECK(rounds("vaddsubps %ymm0, %ymm1, %ymm2", ROUNDING_SUM, 8));
	CHECK(rounds("mulps (%rax), %xmm1", ROUNDING_PRODUCT, 4));
	CHECK(rounds("fmulp", ROUNDING_PRODUCT, 1));
	CHECK(rounds("vfmadd231ps %zmm0, %zmm1, %zmm2", ROUNDING_FUSED, 16));
	CHECK(rounds("vfnmsub132sd %xmm0, %xmm1, %xmm2", ROUNDING_FUSED, 1));
	CHECK(rounds("vfmaddsub213pd %xmm0, %xmm1, %xmm2", ROUNDING_FUSED, 2));
	CHECK(rounds("vsqrtsd %xmm0, %xmm1, %xmm2", ROUNDING_QUOTIENT, 1));
	CHECK(rounds("vrsqrt14ps %ymm0, %ymm1", ROUNDING_ESTIMATE, 8));
	CHECK(rounds("vpmuludq %ymm0, %ymm1, %ymm2", ROUNDING_NONE, 0));
	CHECK(rounds("add %rax, %rbx", ROUNDING_NONE, 0));
}
