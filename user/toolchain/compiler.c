// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/compiler.h"

#include <stdio.h>
#include <unistd.h>

#include "target/target.h"
#include "toolchain/options.h"
#include "toolchain/flags.h"
#include "toolchain/products.h"

/* The versions of clang that are looked for as a remedy, and the one to install otherwise. */
#define OLDEST_CLANG 15
#define NEWEST_CLANG 30
#define PACKAGED_CLANG "clang-22"

const char *compile_clang(void)
{
	return access(LLVM_BINDIR "/clang", X_OK) == 0 ? LLVM_BINDIR "/clang" : "clang";
}

void compiler_init(struct compiler *compiler, const char *name)
{
	bool is_own = !name || equals(name, "clang");

	*compiler = (struct compiler){ .name = is_own ? "clang" : name };
	if (is_own)
		words_add(&compiler->command, compile_clang());
	else if (access(name, X_OK) != 0 && strchr(name, ' '))
		words_split_quoted(&compiler->command, name);
	if (!compiler->command.count)
		words_add(&compiler->command, compiler->name);
}

void compiler_free(struct compiler *compiler)
{
	words_free(&compiler->command);
	words_free(&compiler->effective);
}

static void start_command(const struct compiler *compiler, const struct words *flags,
			  const char *mode, struct words *argv)
{
	words_add_all(argv, &compiler->command);
	words_add_all(argv, flags);
	words_split_quoted(argv, mode);
}

static void read_version(struct compiler *compiler, const char *line)
{
	const char *word = strstr(line, " version ");

	if (!word || *compiler->version || *line == ' ' || starts_with(line, "Configured with"))
		return;
	snprintf(compiler->version, sizeof(compiler->version), "%.*s",
		 (int)strlen(line) - ends_with(line, " "), line);
	compiler->major = (int)strtol(word + strlen(" version "), NULL, 10);
}

/* Commands are indented. The first is the compiler proper, unless a launcher shows its own. */
static void read_command(struct compiler *compiler, const char *line)
{
	const struct words *flags = &compiler->effective;
	const char *cpu;

	if (*line != ' ' || !strstr(line, "cc1") || compiler->family)
		return;
	compiler->family = strstr(line, "\"-cc1\"") ? COMPILER_CLANG : COMPILER_GCC;
	words_split_quoted(&compiler->effective, line);
	cpu = (flags_find(flags, "-march=") ?: "-march=") + strlen("-march=");
	for (size_t i = 1; i < flags->count; i++)
		if (equals(flags->at[i - 1], "-target-cpu"))
			cpu = flags->at[i];
	snprintf(compiler->cpu, sizeof(compiler->cpu), "%s", cpu);
}

void compiler_identify(struct compiler *compiler, const struct words *flags)
{
	struct words argv = { 0 }, lines = { 0 };
	struct process_result result;

	start_command(compiler, flags, "-### -S -x c /dev/null -o -", &argv);
	tool_run(&argv, NULL, &result);
	words_split(&lines, buffer_text(&result.errors), '\n');
	vec_for_each(line, &lines) {
		read_version(compiler, *line);
		read_command(compiler, *line);
	}
	process_result_free(&result);
	words_free(&lines);
	words_free(&argv);
}

/* Of the tools that make objects, only clang's own assembler writes to a pipe. */
static bool needs_file(const struct compiler *compiler, const char *mode)
{
	return starts_with(mode, "-c") && !strstr(mode, "-emit-llvm") &&
	       (compiler->family != COMPILER_CLANG ||
		flags_find(&compiler->effective, "-no-integrated-as"));
}

static bool run_command(struct words *argv, bool writes_file, const struct buffer *input,
			struct process_result *result)
{
	if (writes_file)
		return tool_run_to_file(argv, input, result);
	words_split_quoted(argv, "-o -");
	return tool_run(argv, input, result);
}

bool compiler_run(const struct compiler *compiler, const struct words *flags, const char *mode,
		  const char *path, const struct buffer *input, struct process_result *result)
{
	char *operand =
		path ? xasprintf("%s%s", strchr("-@", *path) ? "./" : "", path) : xstrdup("-");
	struct words argv = { 0 };
	bool succeeded;
	char *product;

	start_command(compiler, flags, mode, &argv);
	/* -Werror must not stop at an unused static function. Only a profile's warnings matter. */
	words_add(&argv, flags_use_profile(&argv) ? "-Wno-error" : "-w");
	words_add(&argv, operand);
	product = products_path(&argv, path, input);
	if (product && !access(product, R_OK)) {
		*result = (struct process_result){ 0 };
		succeeded = !buffer_read_file(&result->output, product, SIZE_MAX / 2);
	} else {
		succeeded = run_command(&argv, needs_file(compiler, mode), input, result);
		/* What it says beside its product would be lost. */
		if (succeeded && product && !result->errors.size)
			buffer_write_file(&result->output, product, 0600);
	}
	free(product);
	words_free(&argv);
	free(operand);
	return succeeded;
}

/* The newest installed clang that recognises the host, or NULL. The caller frees the name. */
static char *find_better_clang(struct cpu_name host)
{
	struct words native = { 0 };
	char *name = NULL;

	words_add(&native, "-march=native");
	for (int major = NEWEST_CLANG; !name && major >= MAX(host.first_clang, OLDEST_CLANG);
	     major--) {
		struct compiler clang;

		name = xasprintf("clang-%d", major);
		compiler_init(&clang, name);
		compiler_identify(&clang, &native);
		if (!*clang.cpu || isa.is_cpu_mistaken(host, clang.cpu)) {
			free(name);
			name = NULL;
		}
		compiler_free(&clang);
	}
	words_free(&native);
	return name;
}

void compiler_check_native(const char *who, const char *cpu, bool is_for_ir)
{
	static bool has_said;
	struct cpu_name host = isa.host_cpu();
	char *better;

	if (has_said || !*cpu || !isa.is_cpu_mistaken(host, cpu))
		return;
	has_said = true;
	better = find_better_clang(host);
	notice("%s does not know this CPU%s%s and tunes for %s, so gains are over a mistuned "
	       "baseline; %s --cc %s, %s with --march",
	       who, host.name ? " as " : "", host.name ?: "", cpu,
	       better ? "use the installed compiler that does, with"
		      : "try 'apt install " PACKAGED_CLANG "' and",
	       better ?: PACKAGED_CLANG, is_for_ir ? "and name the CPU" : "or choose a CPU");
	free(better);
}
