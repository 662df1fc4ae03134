// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/input_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/input_guard.h"
#include "base/random.h"

/* Sets them apart from those of file: arguments, whose paths are never empty. */
#define STORED_PREFIX "--inputs/"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int read_entry(const char *folder, const char *name, struct program *program, u64 *total)
{
	char *path = xasprintf("%s/%s", folder, name);
	struct stat status;
	int err = stat(path, &status) ? fail_errno("--inputs: cannot read %s", path) : 0;

	if (!err && S_ISREG(status.st_mode) && status.st_size) {
		*total += status.st_size;
		input_guard_add(path);
		vec_add(&program->files)->name = xasprintf(STORED_PREFIX "%s", name);
		err = *total > INPUT_FILES_MAX_BYTES
			      ? fail(EFBIG, "--inputs: %s holds over %d MiB; give a sample of it",
				     folder, (int)(INPUT_FILES_MAX_BYTES >> 20))
			      : buffer_read_file(&vec_last(&program->files)->contents, path,
						 INPUT_FILES_MAX_BYTES);
	}
	free(path);
	return err;
}

static int read_folder(const char *folder, struct program *program)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, by_bytes), err = 0;
	u64 total = 0;

	if (count < 0)
		return fail_errno("--inputs needs a folder of files, and cannot list %s", folder);
	if (count > INPUT_FILES_MAX)
		err = fail(EFBIG, "--inputs: %s holds over %d files; give a sample of them", folder,
			   INPUT_FILES_MAX);
	for (int i = 0; i < count; i++) {
		err = err ?: read_entry(folder, entries[i]->d_name, program, &total);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static bool has_stored(const struct program *program)
{
	vec_for_each(file, &program->files)
		if (starts_with(file->name, STORED_PREFIX))
			return true;
	return false;
}

void input_files_forget(struct program *program)
{
	size_t kept = 0;

	vec_for_each(file, &program->files) {
		if (starts_with(file->name, STORED_PREFIX)) {
			free(file->name);
			buffer_free(&file->contents);
		} else {
			program->files.at[kept++] = *file;
		}
	}
	program->files.count = kept;
}

/* What one input must fill. */
struct need {
	u64 bytes;
	size_t buffers;
	bool takes_less;
};

static struct need need_of(const struct arguments *arguments)
{
	struct need need = { 0 };

	vec_for_each(argument, &arguments->list) {
		need.takes_less |= argument->kind == ARGUMENT_SIZE;
		need.buffers += argument->kind >= ARGUMENT_FILE;
		need.bytes += argument->kind >= ARGUMENT_FILE ? argument->size : 0;
	}
	need.takes_less &= need.buffers == 1;
	return need;
}

static int cut(const char *folder, const struct program *program, size_t file, struct need need,
	       struct arguments *arguments)
{
	const struct data_file *whole = &program->files.at[file];
	u64 size = whole->contents.size, least = need.takes_less ? 1 : need.bytes;

	if (size < least)
		return fail(EINVAL,
			    "--inputs: %s/%s has %" PRIu64 " bytes, and the %zu buffer%s of --args "
			    "need %" PRIu64 "; %s",
			    folder, whole->name + strlen(STORED_PREFIX), size, need.buffers,
			    need.buffers == 1 ? "" : "s", need.bytes,
			    need.buffers == 1 ? "pass the length too, as in --args 'buf:4096,size'"
					      : "give those that are outputs as zero:BYTES");
	for (u64 at = 0; at + least <= size; at += need.bytes)
		*vec_add(&arguments->pieces) =
			(struct piece){ file, at, MIN(need.bytes, size - at) };
	arguments->input_files++;
	return 0;
}

int input_files_attach(const char *folder, struct program *program, struct arguments *arguments)
{
	struct need need = need_of(arguments);
	struct random random = { 1 };
	int err;

	if (!need.bytes)
		return fail(EDOM,
			    "--inputs fills the buffers of --args, and there is none; give one, "
			    "as in --args 'buf:4096,size'");
	err = has_stored(program) ? 0 : read_folder(folder, program);
	for (size_t i = 0; i < program->files.count && !err; i++)
		if (starts_with(program->files.at[i].name, STORED_PREFIX))
			err = cut(folder, program, i, need, arguments);
	if (!err && !arguments->pieces.count)
		return fail(ENOENT,
			    "--inputs: %s has no file with data; folders in it are not read",
			    folder);
	/* Not all may fit the pool, and those that do must be a fair sample. */
	for (size_t i = arguments->pieces.count; i > 1; i--)
		SWAP(arguments->pieces.at[i - 1], arguments->pieces.at[random_below(&random, i)]);
	return err;
}
