// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/prune.h"

#include <stdio.h>

#include "tests/unit/unit.h"

static bool becomes(const char *source, const char *expected)
{
	struct buffer text = { 0 };
	bool is_right;

	buffer_printf(&text, "%s", source);
	prune_source(&text, "hot");
	is_right = equals(buffer_text(&text), expected);
	buffer_free(&text);
	return is_right;
}

static bool stays(const char *source)
{
	return becomes(source, source);
}

TEST(functions_that_the_hot_one_does_not_lead_to_lose_their_bodies)
{
	CHECK(becomes(
		"static int a(int x) { return x; } int b(void) { return a('}'); }\n"
		"int c(void); int hot(void) { return a(1) + c(); } int c(void) { return 2; }",
		"static int a(int x) { return x; } int b(void) ;\n"
		"int c(void); int hot(void) { return a(1) + c(); } int c(void) { return 2; }"));
	CHECK(becomes(
		"__attribute__((aligned(8))) struct s { int x; } *f(void) { return 0; } void hot(void) {}",
		"__attribute__((aligned(8))) struct s { int x; } *f(void) ; void hot(void) {}"));
}

TEST(pruning_keeps_the_lines_of_what_follows)
{
	CHECK(becomes("void f(void) {\n# 7 \"a.h\" 1\nf();\n}\nvoid hot(void) {}",
		      "void f(void) \n# 7 \"a.h\" 1\n\n;\nvoid hot(void) {}"));
}

TEST(pruning_follows_tables_of_functions)
{
	CHECK(stays("static int a(void) { return 1; } static int (*const t[])(void) = { a };\n"
		    "int hot(int i) { return t[i](); }"));
	CHECK(becomes(
		"static int a(void) { return 1; } const struct s t = { a }; void hot(void) {}",
		"static int a(void) ; const struct s t = { a }; void hot(void) {}"));
}

TEST(nothing_is_pruned_that_may_set_a_static_variable)
{
	static const char *const declarations[] = {
		"static int v;",
		"int static v = 1;",
		"static int (*v)(const int);",
		"static const char *v;",
		"static int *const a = 0, v;",
		"static int (v);",
		"static int (v[2]);",
		"static struct { const int a; } v;",
		"static int f(int a), v;",
		"static int v __attribute__((aligned(8)));",
		"static int w; static int *const v = &w;",
		"int *const v[] = { (int[]){ 1 } };",
		"static int v(int a) { static int calls; return calls += a; }",
		"static int v(void) { static const char *last = 0; return !last; }",
		"static int v(void) { static int *const a = 0, b = 1; return b; }",
		"static int w; static int v(a) int a; { return w; }",
		"static int w; static int (v)(void) { return w; }",
	};

	for (size_t i = 0; i < ARRAY_SIZE(declarations); i++) {
		char *source =
			xasprintf("%s void set(void) { use(&v); } int hot(void) { return v; }",
				  declarations[i]);

		printf("%s\n", source);
		CHECK(stays(source));
		free(source);
	}
	CHECK(becomes(
		"static const int v[] = { 1, 2 }; static int g(int a); int w; void set(void) { w = 1; }\n"
		"int hot(int a) { static const int t[] = { 3, 4 }; return v[a] + t[w]; }",
		"static const int v[] = { 1, 2 }; static int g(int a); int w; void set(void) ;\n"
		"int hot(int a) { static const int t[] = { 3, 4 }; return v[a] + t[w]; }"));
}

TEST(pruning_leaves_what_it_does_not_understand)
{
	CHECK(stays("struct __attribute__((aligned(8))) { int x; } v; void hot(void) {}"));
	CHECK(stays("int *p = (int[]){ 1 }; int old(a) int a; { return a; } void hot(void) {}"));
	CHECK(stays(
		"void f(void) {} void g(void) __attribute__((alias(\"f\"))); void hot(void) { g(); }"));
	CHECK(stays("void f(void) {\n#pragma pack(1)\n} void hot(void) {}"));
	CHECK(stays("void f(void) { int g(void) __attribute__((weak)); } void hot(void) { g(); }"));
	CHECK(stays("void f(void) {} void other(void) {}"));
	CHECK(stays("void hot(void) {} void f(void) {"));
}
