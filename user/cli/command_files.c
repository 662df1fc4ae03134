// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/command_files.h"

#include <dirent.h>

#include "base/input_guard.h"
#include "base/path.h"
#include "run/log.h"

#define FILE_ARGUMENT "file:"

/* An option's value and a suffix make the output's path. NULL stands for any command or option. */
static const struct output {
	const char *command, *option, *suffix;
	const char *only_with;
} outputs[] = {
	{ "emit", "output", "" },
	{ "noise", "perfetto", "" },
	{ "optimize", "patch", "" },
	{ "tune", "output", "/best.s" },
	{ "tune", "output", "/best.o" },
	{ "optimize", "output", "/best.s" },
	{ "optimize", "output", "/best.o" },
	{ "contest", "output", "/best.s", "tune" },
	{ "contest", "output", "/best.o", "tune" },
	{ NULL, "output", "/" LOG_FILE, "resume" },
	{ NULL, "output", "/" LOG_FILE, "force" },
	{ NULL, "output", "/best.s", "force" },
	{ NULL, "output", "/best.o", "force" },
};

/* A file, a run, or the archive in "ARCHIVE(MEMBER)". */
static void guard_path(const char *path)
{
	const char *member = ends_with(path, ")") ? strrchr(path, '(') : NULL;
	char *holder = member ? xasprintf("%.*s", (int)(member - path), path)
			      : xasprintf("%s/" LOG_FILE, path);

	input_guard_add(path);
	input_guard_add(holder);
	free(holder);
}

static void guard_words(const char *line)
{
	struct words words = { 0 };

	input_guard_add(line);
	words_split_quoted(&words, line);
	vec_for_each(word, &words)
		input_guard_add(*word);
	words_free(&words);
}

static void guard_arguments(const char *list)
{
	struct words items = { 0 };

	words_split(&items, list, ',');
	vec_for_each(item, &items) {
		char *path = strstr(*item, FILE_ARGUMENT), *alignment = strrchr(*item, '@');

		if (!path)
			continue;
		input_guard_add(path + strlen(FILE_ARGUMENT));
		if (alignment)
			*alignment = 0;
		input_guard_add(path + strlen(FILE_ARGUMENT));
	}
	words_free(&items);
}

static const struct {
	const char *option;
	void (*guard)(const char *value);
} input_options[] = {
	{ "args", guard_arguments }, { "neighbour", guard_path }, { "IR-file", guard_path },
	{ "with", guard_words },     { "cflags", guard_words },
};

/* A run may be resumed in place, and `merge` has its own refusal of a shard as its output. */
static bool is_own_output(const struct invocation *invocation, const char *operand)
{
	return (option_given(invocation, "resume") || equals(invocation->command->name, "merge")) &&
	       log_exists(operand) && same_file(operand, option_text(invocation, "output") ?: "");
}

static void guard_inputs(const struct invocation *invocation, size_t operands)
{
	for (size_t i = 0; i < operands; i++)
		if (!is_own_output(invocation, invocation->operands.at[i]))
			guard_path(invocation->operands.at[i]);
	vec_for_each(setting, &invocation->settings)
		for (size_t i = 0; i < ARRAY_SIZE(input_options); i++)
			if (equals(setting->spec->name, input_options[i].option))
				input_options[i].guard(setting->value);
}

static int check_joined(const char *start, const char *suffix)
{
	char *path = xasprintf("%s%s", start, suffix);
	int err = input_guard_check(path);

	free(path);
	return err;
}

static int check_output(const struct invocation *invocation, const struct output *output)
{
	const char *value = option_text(invocation, output->option);

	if (!value || (output->command && !equals(output->command, invocation->command->name)) ||
	    (output->only_with && !option_given(invocation, output->only_with)))
		return 0;
	return check_joined(value, output->suffix);
}

/* PREFIX0, PREFIX1 and so on may be millions, so this looks at the files that exist. */
static int check_numbered(const char *prefix, u64 count)
{
	const char *stem = strrchr(prefix, '/') ? strrchr(prefix, '/') + 1 : prefix;
	char *path = folder_of(prefix);
	DIR *folder = opendir(path);
	int err = 0;

	for (const struct dirent *entry; folder && !err && (entry = readdir(folder));) {
		const char *digits =
			starts_with(entry->d_name, stem) ? entry->d_name + strlen(stem) : "";
		u64 number;

		if (parse_unsigned(digits, &number) && number < count &&
		    (*digits != '0' || !digits[1]))
			err = check_joined(prefix, digits);
	}
	if (folder)
		closedir(folder);
	free(path);
	return err;
}

static int guard_rewriting(const struct invocation *invocation)
{
	const char *prefix = invocation->operands.at[2];
	u64 limit = option_number(invocation, "limit", UINT64_MAX);

	guard_inputs(invocation, 1);
	return check_joined(prefix, "-o")
		       ?: check_numbered(prefix, option_number(invocation, "sample", limit));
}

int command_files_guard(const struct invocation *invocation)
{
	int err = 0;

	if (equals(invocation->command->name, "rewrite"))
		return guard_rewriting(invocation);
	guard_inputs(invocation, invocation->operands.count);
	for (size_t i = 0; i < ARRAY_SIZE(outputs) && !err; i++)
		err = check_output(invocation, &outputs[i]);
	return err;
}
