// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/cpu_names.h"

#include "tests/unit/unit.h"

/* CPUID's signatures, as the makers' microcode files name them. */
enum {
	MILAN = 0xa00f11,
	GENOA = 0xa10f11,
	TURIN = 0xb00f21,
	EMERALD_RAPIDS = 0xc06f2
};

TEST(an_old_compilers_guess_is_noticed)
{
	CHECK(x86_cpu_is_mistaken(x86_cpu_name(true, GENOA), "znver3"));
	CHECK(x86_cpu_is_mistaken(x86_cpu_name(true, TURIN), "znver4"));
	CHECK(x86_cpu_is_mistaken(x86_cpu_name(true, MILAN), "x86-64"));
	CHECK(x86_cpu_is_mistaken(x86_cpu_name(false, EMERALD_RAPIDS), "icelake-client"));
}

TEST(a_right_name_is_let_be)
{
	CHECK(!x86_cpu_is_mistaken(x86_cpu_name(true, MILAN), "znver3"));
	CHECK(!x86_cpu_is_mistaken(x86_cpu_name(true, GENOA), "znver4"));
	CHECK(!x86_cpu_is_mistaken(x86_cpu_name(true, TURIN), "znver5"));
	CHECK(!x86_cpu_is_mistaken(x86_cpu_name(false, EMERALD_RAPIDS), "sapphirerapids"));
}
