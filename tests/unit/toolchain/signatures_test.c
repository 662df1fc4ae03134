// SPDX-License-Identifier: GPL-2.0-or-later
/* What a signature promises must hold for the code that the user's compiler made. */
#include <stdio.h>

#include "tests/unit/unit.h"
#include "object/signature.h"
#include "toolchain/compile.h"

static const char *const compilers[] = { "clang", "gcc" };

static struct signature signature_of(const char *cc, const char *cflags, const char *source)
{
	const struct compile_options options = { .cc = cc, .cflags = cflags, .quiet = true };
	FILE *file = fopen("k.c", "w");
	struct signature signature;
	struct object *object;

	CHECK(file && fputs(source, file) >= 0 && !fclose(file));
	CHECK(!compile_file("k.c", &options, &object));
	signature = signature_find(object, "f");
	object_free(object);
	return signature;
}

static const char plain[] = "#include <immintrin.h>\n"
			    "long a[8], g(long);\n"
			    "long f(long i, __m128i v)\n"
			    "{ return g(a[i]) + _mm_cvtsi128_si32(_mm_shuffle_epi32(v, 1)); }\n";

TEST(plain_source_gets_every_promise)
{
	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		struct signature found = signature_of(compilers[i], "-g", plain);

		CHECK(found.known && found.plain_callees && found.in_bounds);
		CHECK(found.knows_reserved && !*found.reserved);
		CHECK(!found.ordered_memory && !found.custom_convention);
	}
}

TEST(a_function_may_ask_to_keep_out_of_the_vector_registers)
{
	static const char source[] = "__attribute__((target(\"general-regs-only\")))\n"
				     "long f(long i) { return i; }\n";

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		CHECK(signature_of(compilers[i], "", source).avoids_vectors);
		CHECK(!signature_of(compilers[i], "", plain).avoids_vectors);
	}
}

TEST(flags_decide_what_pointers_and_callees_do)
{
	static const char source[] = "long a[8];\n"
				     "#ifdef __FAST_MATH__\n"
				     "__attribute__((ms_abi)) long g(long);\n"
				     "long f(long i) { return g(*(long *)((long)a + i)) + 1; }\n"
				     "#else\n"
				     "long f(long i) { return a[i]; }\n"
				     "#endif\n";

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		struct signature without = signature_of(compilers[i], "", source);
		struct signature with = signature_of(compilers[i], "-ffast-math", source);

		CHECK(without.plain_callees && without.in_bounds);
		CHECK(with.known && !with.plain_callees && !with.in_bounds);
	}
}

TEST(nothing_is_promised_of_what_only_gcc_sees)
{
	static const char source[] = "long a[8];\n"
				     "#ifdef __clang__\n"
				     "#define AT(i) a[i]\n"
				     "#else\n"
				     "#define AT(i) *(long *)((long)a + i)\n"
				     "#endif\n"
				     "long f(long i) { return AT(i); }\n";
	struct signature found = signature_of("gcc", "", source);

	CHECK(found.known && !found.in_bounds && !found.plain_callees && !found.ordered_memory);
	CHECK(signature_of("clang", "", source).in_bounds);
}

TEST(a_flag_may_change_every_convention)
{
	struct signature found = signature_of("gcc", "-mabi=ms", "long f(long i) { return i; }");

	CHECK(found.custom_convention && !found.plain_callees);
	CHECK(signature_of("gcc", "-fcall-saved-r10", plain).custom_convention);
}

TEST(reserved_registers_come_from_source_and_flags)
{
	static const char source[] = "#define IN(name) __asm__(\"%\" #name)\n"
				     "#ifdef PINNED\n"
				     "register long kept IN(r15);\n"
				     "#endif\n"
				     "long f(long i) { register long x IN(r9) = i; return x; }\n";
	struct signature found = signature_of("gcc -ffixed-rbx", "-DPINNED", source);

	CHECK(found.knows_reserved && equals(found.reserved, "r15,rbx"));
	CHECK(!*signature_of("gcc", "", source).reserved);
}
