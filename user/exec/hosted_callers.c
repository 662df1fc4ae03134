// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/hosted_callers.h"

#include "exec/hosted.h"

#define CALLER_SPACING 16

static const char *result_type(enum value_type type)
{
	static const char *const names[TYPE_COUNT] = {
		[TYPE_I128] = "__int128",
		[TYPE_F32] = "float",
		[TYPE_F64] = "double",
		[TYPE_F80] = "long double",
		[TYPE_VECTOR] = "__attribute__((vector_size(16))) long",
	};

	return names[type] ?: "long";
}

static void print_declarations(const struct stub_options *options, struct buffer *text)
{
	buffer_printf(text, "typedef %s result;\ntypedef result entry(%s",
		      result_type(options->returns), options->argument_count ? "" : "void");
	for (size_t i = 0; i < options->argument_count; i++)
		buffer_printf(text, "%s%s", i ? ", " : "",
			      options->arguments[i].kind == STUB_REAL ? "double" : "long");
	buffer_printf(text, ");\nextern entry callee __asm__(\"" STUB_CALLEE "\");\n"
			    "static entry *volatile pointer = callee;\n");
	for (size_t i = 0; i < options->argument_count; i++)
		buffer_printf(text,
			      "extern char buffer%1$zu[] __asm__(\"" STUB_ARGUMENT "%1$zu\");\n",
			      i);
}

static void print_argument(const struct stub_argument *argument, size_t index, struct buffer *text)
{
	if (argument->kind == STUB_INTEGER)
		buffer_printf(text, "%#" PRIx64, argument->bits);
	else if (argument->kind == STUB_REAL)
		buffer_printf(text, "((union { long bits; double real; }){ %#" PRIx64 " }).real",
			      argument->bits);
	else
		buffer_printf(text, "%s(buffer%zu + calls * %" PRIu64 ")",
			      argument->kind == STUB_LOADED ? "*(long *)" : "(long)", index,
			      argument->stride);
}

static void print_caller(const struct stub_options *options, int number, struct buffer *text)
{
	buffer_printf(text,
		      "static __attribute__((aligned(64))) result caller%d(long calls)\n"
		      "{\n"
		      "	result last = { 0 };\n"
		      "	__asm__ volatile(\".nops %d\");\n"
		      "	while (calls--) {\n"
		      "		last = %s(",
		      number, 1 + number / 2 * CALLER_SPACING, number % 2 ? "pointer" : "callee");
	for (size_t i = 0; i < options->argument_count; i++) {
		buffer_printf(text, i ? ", " : " ");
		print_argument(&options->arguments[i], i, text);
	}
	buffer_printf(text, ");\n		%s\n	}\n	return last;\n}\n",
		      options->latency ? stub_fence : "");
}

static void print_large_buffers(const struct arguments *arguments, struct buffer *text)
{
	buffer_printf(text, "const struct { void *address; long size, file; } large[] "
			    "__asm__(\"" HOSTED_LARGE_BUFFERS "\") = {");
	for (size_t i = 0; i < arguments->list.count; i++)
		if (arguments->list.at[i].contents)
			buffer_printf(text, " { buffer%zu, %" PRIu64 ", %d },", i,
				      arguments->list.at[i].size, arguments->list.at[i].contents);
	buffer_printf(text, " { 0 } };\n");
}

void hosted_callers_print(const struct workload *workload, struct buffer *text)
{
	struct stub_options options = workload_stub_options(workload);

	print_declarations(&options, text);
	for (int i = 0; i < STUB_CALLERS; i++)
		print_caller(&options, i, text);
	buffer_printf(text,
		      "result (*const callers[])(long) __asm__(\"" STUB_CALLER_TABLE "\") = {");
	for (int i = 0; i < STUB_CALLERS; i++)
		buffer_printf(text, " caller%d,", i);
	buffer_printf(text, " };\n");
	print_large_buffers(&workload->arguments, text);
}
