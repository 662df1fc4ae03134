// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/build_commands.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/path.h"
#include "base/process.h"
#include "store/notes.h"
#include "toolchain/options.h"
#include "toolchain/tool.h"

#define DATABASE "compile_commands.json"
#define DATABASE_MAX_BYTES ((size_t)1 << 30)
#define LISTING_SECONDS 60
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void command_free(struct build_command *command)
{
	compilation_free(&command->compilation);
	free(command->directory);
	free(command->output);
}

static const char *text_of(const json_t *entry, const char *key)
{
	return json_string_value(json_object_get(entry, key));
}

static void parse_words(const json_t *entry, struct compilation *compilation)
{
	struct words words = { 0 };
	const json_t *word;
	size_t index;

	json_array_foreach(json_object_get(entry, "arguments"), index, word)
		words_add(&words, json_string_value(word) ?: "");
	if (!words.count)
		words_split_quoted(&words, text_of(entry, "command") ?: "");
	index = words.count > 2 && equals(name_of(words.at[0]), "ordo") ? 2 : 0;
	compilation_parse(words.count ? words.at + index : (char *[]){ NULL }, compilation);
	words_free(&words);
}

static s64 modified_at(const struct stat *status)
{
	return MIN(status->st_mtim.tv_sec, INT64_MAX / 1000000000 - 1) * 1000000000 +
	       status->st_mtim.tv_nsec;
}

/* The one that an entry is about, or NULL. */
static const char *find_source(const struct compilation *compilation, const char *directory,
			       const char *file)
{
	char *wanted = path_from(directory, file);
	const char *found = NULL;

	vec_for_each(source, &compilation->sources) {
		char *path = path_from(directory, *source);

		found = compilation->sources.count == 1 || same_file(path, wanted) ? *source
										   : found;
		free(path);
	}
	free(wanted);
	return found;
}

static void add_source(struct build_commands *commands, const struct compilation *whole,
		       const char *source, const char *directory)
{
	char *output = compilation_output(whole, source);
	struct build_command command = { xstrdup(directory), .output = path_from(directory, output),
					 .is_linked = whole->product == PRODUCT_PROGRAM };
	struct stat status;

	compilation_isolate(whole, source, output, &command.compilation);
	free(output);
	if (stat(command.output, &status) || !S_ISREG(status.st_mode)) {
		command_free(&command);
		return;
	}
	command.modified = modified_at(&status);
	vec_push(&commands->all, command);
}

static void add_entry(struct build_commands *commands, const json_t *entry)
{
	struct compilation whole;
	const char *directory = text_of(entry, "directory") ?: ".", *source;

	parse_words(entry, &whole);
	source = find_source(&whole, directory, text_of(entry, "file") ?: "");
	if (source && whole.product != PRODUCT_OTHER && whole.compiler.count)
		add_source(commands, &whole, source, directory);
	compilation_free(&whole);
}

/* A note that cannot be read only costs its unit the use of its source. */
void build_commands_add_notes(struct build_commands *commands)
{
	char *path = notes_folder();
	DIR *folder = path ? opendir(path) : NULL;

	for (const struct dirent *file; folder && (file = readdir(folder));) {
		char *note = path_from(path, file->d_name);
		json_t *entry = ends_with(note, ".json") ? json_load_file(note, 0, NULL) : NULL;

		add_entry(commands, entry);
		json_decref(entry);
		free(note);
	}
	if (folder)
		closedir(folder);
	free(path);
}

int build_commands_add_database(struct build_commands *commands, const char *path)
{
	struct buffer file = { 0 };
	int err = buffer_read_file(&file, path, DATABASE_MAX_BYTES);
	const char *text = buffer_text(&file);
	json_error_t error = { 0 };
	json_t *entries, *entry;
	size_t index;

	text += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	entries = err ? NULL : json_loads(text, 0, &error);
	if (!err && !json_is_array(entries))
		err = fail(EINVAL, "%s:%d is no list of compile commands (%s); generate it again",
			   path, MAX(error.line, 1), *error.text ? error.text : "it is a map");
	json_array_foreach(entries, index, entry)
		add_entry(commands, entry);
	json_decref(entries);
	buffer_free(&file);
	return err;
}

static void add_if_there(struct build_commands *commands, const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);

	if (!access(path, R_OK))
		build_commands_add_database(commands, path);
	free(path);
}

void build_commands_add_nearby(struct build_commands *commands, const char *folder)
{
	char *above = realpath(folder, NULL);

	add_if_there(commands, folder, "build/" DATABASE);
	for (char *end = above ? strchr(above, '\0') : NULL; end; end = strrchr(above, '/')) {
		*end = '\0';
		add_if_there(commands, above, DATABASE);
	}
	free(above);
}

/* An object has one source, so a later command that writes it replaces an earlier one. */
static int by_output(const struct build_command *a, const struct build_command *b)
{
	return strcmp(a->output, b->output) ?: COMPARE(a->is_linked, b->is_linked) ?:
	       a->is_linked ? strcmp(a->compilation.sources.at[0], b->compilation.sources.at[0]) : 0;
}

static int newest_first(const void *left, const void *right)
{
	const struct build_command *a = left, *b = right;

	return COMPARE(b->modified, a->modified) ?: by_output(a, b);
}

void build_commands_sort(struct build_commands *commands)
{
	size_t kept = 0;

	vec_sort(&commands->all, newest_first);
	vec_for_each(command, &commands->all)
		if (kept && !by_output(&commands->all.at[kept - 1], command))
			command_free(command);
		else
			commands->all.at[kept++] = *command;
	commands->all.count = kept;
}

static void add_compiler_and_flags(const struct compilation *compilation, struct words *argv)
{
	words_add_all(argv, &compilation->compiler);
	words_add_all(argv, &compilation->flags);
	words_add(argv, "-w");
	words_add(argv, compilation->sources.at[0]);
}

static bool compile_again(const struct compilation *compilation, struct buffer *file)
{
	struct process_result result;
	struct words argv = { 0 };
	bool is_compiled;

	add_compiler_and_flags(compilation, &argv);
	words_add(&argv, "-c");
	is_compiled = tool_run_to_file(&argv, NULL, &result);
	SWAP(*file, result.output);
	process_result_free(&result);
	words_free(&argv);
	return is_compiled;
}

bool build_command_read_object(const struct build_command *command, struct buffer *file)
{
	int before;
	bool is_made;

	if (!command->is_linked)
		return !buffer_read_file(file, command->output, INPUT_MAX_BYTES);
	before = directory_enter(command->directory);
	is_made = before >= 0 && compile_again(&command->compilation, file);
	directory_return(before);
	return is_made;
}

/* Of a rule for Make, as a compiler writes it. */
static void add_prerequisites(const char *rule, struct words *paths)
{
	struct buffer path = { 0 };

	for (const char *at = strchr(rule, ':'); at && *at++;) {
		bool is_escaped = (*at == '\\' && at[1] && strchr(" #", at[1])) ||
				  (*at == '$' && at[1] == '$');

		at += is_escaped || (*at == '\\' && at[1] == '\n');
		if (is_escaped || !strchr(" \n", *at)) {
			buffer_append(&path, at, 1);
		} else if (path.size) {
			words_add(paths, buffer_text(&path));
			buffer_truncate(&path, 0);
		}
	}
	buffer_free(&path);
}

/* Only the source, if the compiler does not list its headers. */
static void list_inputs(const struct compilation *compilation, struct words *paths)
{
	struct process_result result;
	struct words argv = { 0 };

	add_compiler_and_flags(compilation, &argv);
	words_split(&argv, "-M -MT object", ' ');
	words_add(paths, compilation->sources.at[0]);
	if (process_run(argv.at, LISTING_SECONDS, &result))
		add_prerequisites(buffer_text(&result.output), paths);
	process_result_free(&result);
	words_free(&argv);
}

char *build_command_find_newer(const struct build_command *command)
{
	int before = directory_enter(command->directory);
	struct words paths = { 0 };
	char *newer = NULL;
	struct stat status;

	if (before >= 0)
		list_inputs(&command->compilation, &paths);
	vec_for_each(path, &paths)
		if (!newer && !stat(*path, &status) && modified_at(&status) > command->modified)
			newer = xstrdup(*path);
	directory_return(before);
	words_free(&paths);
	return newer;
}

void build_commands_free(struct build_commands *commands)
{
	vec_for_each(command, &commands->all)
		command_free(command);
	vec_free(&commands->all);
}
