// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/rewrite.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "base/progress.h"
#include "emit/splice.h"
#include "target/target.h"
#include "verify/check.h"

#define MOST_EXECUTABLES 10000000

struct rewriting {
	const struct rewrite_options *options;
	struct space *space;
	struct selection selection;
	struct buffer file;
	struct code code;
	u16 *schedule;
};

/* Says how much disk it needs, before anything is written. */
static int check_room(const struct rewriting *rewriting)
{
	const struct space *space = rewriting->space;
	u64 count = rewriting->selection.count;
	char *path = xstrdup(rewriting->options->prefix),
	     *folder = ends_with(path, "/") ? path : dirname(path);
	struct buffer size = { 0 };
	struct statvfs disk;
	int err = statvfs(folder, &disk) ? fail_errno("cannot write into %s", folder) : 0;
	double total = count == UINT64_MAX ? mpz_get_d(space->count) : (double)count, needed,
	       free_bytes;

	count_describe(space->count, space->exact, &size);
	if (!err) {
		needed =
			(total + 1) * (double)align_up(rewriting->file.size, MAX(disk.f_frsize, 1));
		free_bytes = (double)disk.f_bavail * (double)disk.f_frsize;
		if (needed > free_bytes || count > MOST_EXECUTABLES ||
		    (disk.f_files && count >= disk.f_favail))
			err = fail(
				ENOSPC,
				"'%s' has %s schedules; %.6g executables would need %.6g MB of disk, with %.0f "
				"MB free and a limit of %d million files; write some with --limit N or --sample N",
				space->input->name, buffer_text(&size), total, needed / 1e6,
				free_bytes / 1e6, MOST_EXECUTABLES / 1000000);
		else if (!rewriting->options->is_quiet)
			printf("%s has %s schedules. Writing %" PRIu64
			       " and the original needs %.1f MB of disk.\n",
			       space->input->name, buffer_text(&size), count, needed / 1e6);
	}
	fflush(stdout);
	buffer_free(&size);
	free(path);
	return err;
}

static int write_executable(const struct rewriting *rewriting, const char *suffix)
{
	char *path = xasprintf("%s%s", rewriting->options->prefix, suffix);
	int err = buffer_write_file(&rewriting->file, path, 0777);

	free(path);
	return err;
}

static int write_schedule(struct rewriting *rewriting, u64 index)
{
	struct buffer text = { 0 };
	struct function *function;
	int err;

	selection_schedule(&rewriting->selection, index, rewriting->schedule);
	err = space_realize(rewriting->space, rewriting->schedule, &function);
	if (err)
		return err;
	isa.layout(function, &rewriting->code);
	splice_into_executable(function, &rewriting->code, rewriting->file.bytes);
	function_free(function);
	buffer_printf(&text, "%" PRIu64, index);
	err = check_file(rewriting->space->input, &rewriting->file,
			 rewriting->space->rules.strict_memory);
	err = err ?: write_executable(rewriting, buffer_text(&text));
	buffer_printf(&text, ": rank ");
	selection_print_rank(&rewriting->selection, index, &text);
	if (!err && rewriting->options->lists_ranks)
		printf("%s%s\n", rewriting->options->prefix, buffer_text(&text));
	buffer_free(&text);
	return err;
}

static int write_schedules(struct rewriting *rewriting)
{
	struct progress progress = progress_start("executables");
	u64 count = rewriting->selection.count;
	int err = 0;

	for (u64 i = 0; i < count && !err; i++) {
		err = write_schedule(rewriting, i);
		if (!rewriting->options->is_quiet)
			progress_update(&progress, (double)i / (double)count, i, NULL);
	}
	if (!rewriting->options->is_quiet)
		progress_finish(&progress);
	return err;
}

int rewrite_write_all(struct space *space, const struct rewrite_options *options)
{
	struct rewriting rewriting = { options, space,
				       .file = buffer_clone(&space->input->object->file),
				       .schedule = xcalloc(space->length, sizeof(u16)) };
	int err;

	selection_init(&rewriting.selection, space, &options->selection);
	err = check_room(&rewriting);
	err = err ?: write_executable(&rewriting, "-o");
	err = err ?: write_schedules(&rewriting);
	if (!err && !options->is_quiet)
		input_warn_of_threads(space);
	selection_free(&rewriting.selection);
	buffer_free(&rewriting.file);
	code_free(&rewriting.code);
	free(rewriting.schedule);
	return err;
}

int rewrite_open(const char *path, const struct input_options *options, struct input *input)
{
	struct program program = { 0 };
	struct object *object;
	int err = compile_file(path, &(struct compile_options){ 0 }, &object);

	*input = (struct input){ 0 };
	if (err)
		return err;
	vec_push(&program.objects, object);
	err = input_adopt(options, &program, input);
	if (!err && !object->is_linked)
		return fail(ENOEXEC, "%s is no executable; use 'ordo emit' on sources and objects",
			    object->name);
	return err;
}
