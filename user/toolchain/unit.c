// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/unit.h"

#include <stdio.h>
#include <sys/wait.h>

#include "toolchain/flags.h"

const char *compile_entry(const struct compile_options *options)
{
	return options->entry ?: options->function ?: "compute";
}

const char *compile_function(const struct compile_options *options)
{
	return options->function ?: compile_entry(options);
}

void unit_init(struct unit *unit, const char *path, const struct compile_options *options)
{
	*unit = (struct unit){ .path = path, .options = options };
	flags_parse(options->cflags ?: "", &unit->cflags);
	compiler_init(&unit->compiler, options->cc);
}

void unit_free(struct unit *unit)
{
	buffer_free(&unit->contents);
	words_free(&unit->cflags);
	words_free(&unit->flags);
	compiler_free(&unit->compiler);
	buffer_free(&unit->original);
	buffer_free(&unit->marked);
	vec_for_each(kept, &unit->kept)
		free(kept->name);
	vec_free(&unit->kept);
	buffer_free(&unit->signatures);
	buffer_free(&unit->profile_warning);
}

static void add_joined(struct words *flags, const char *option, const char *value)
{
	char *flag = xasprintf("%s%s", option, value);

	words_add(flags, flag);
	free(flag);
}

void unit_choose_flags(struct unit *unit, const char *march)
{
	const struct words *command = &unit->compiler.command;

	words_free(&unit->flags);
	if (unit->options->level || !flags_find(command, "-O"))
		add_joined(&unit->flags, "-O", unit->options->level ?: "2");
	if (march && (unit->options->march || !flags_find(command, "-march=")))
		add_joined(&unit->flags, "-march=", march);
	if (!flags_choose_addressing(&unit->cflags) && !flags_choose_addressing(command))
		words_add(&unit->flags, "-fPIE");
	/*
	 * With a section to itself, a function can change its length in place, and a static
	 * variable can be told from its neighbours.
	 */
	words_split_quoted(&unit->flags, "-ffunction-sections -fdata-sections");
	words_add_all(&unit->flags, &unit->cflags);
}

static bool rejects_cpu(const char *errors)
{
	return strstr(errors, "not a recognized processor") ||
	       strstr(errors, "unknown target CPU") || strstr(errors, "for '-march=' switch");
}

static void report_failure(const struct unit *unit, const char *tool,
			   const struct process_result *result)
{
	fputs(buffer_text(&result->errors), stderr);
	if (result->timed_out)
		notice("%s took over %d s on %s; move the kernel to a smaller file", tool,
		       COMPILE_SECONDS, unit->path);
	else if (tool_is_missing(result))
		notice("cannot run %s to compile %s; install it, or name a compiler with --cc",
		       tool, unit->path);
	else if (rejects_cpu(buffer_text(&result->errors)))
		notice("%s does not know the CPU for %s; choose another with --march, or a newer "
		       "compiler with --cc",
		       tool, unit->path);
	else if (WIFSIGNALED(result->status))
		notice("cannot compile %s: %s was ended by a signal (%s)", unit->path, tool,
		       strsignal(WTERMSIG(result->status)));
	else if (!result->status)
		notice("%s wrote nothing for %s; --cc takes a compiler with gcc's options, and "
		       "--cflags must leave it generating code",
		       tool, unit->path);
	else
		notice("cannot compile %s: %s failed", unit->path, tool);
}

int unit_finish_step(struct unit *unit, const char *tool, struct process_result *result)
{
	bool failed = result->status != 0 || !result->output.size;

	if (!failed)
		SWAP(unit->contents, result->output);
	else if (!unit->options->quiet)
		report_failure(unit, tool, result);
	process_result_free(result);
	return failed ? -EINVAL : 0;
}

void unit_clean_text(struct buffer *text)
{
	size_t kept = 0;

	for (size_t i = starts_with(buffer_text(text), "\xef\xbb\xbf") ? 3 : 0; i < text->size; i++)
		if (text->bytes[i] != '\r')
			text->bytes[kept++] = text->bytes[i];
		else if (text->bytes[i + 1] != '\n')
			text->bytes[kept++] = '\n';
	buffer_truncate(text, kept);
}
