// SPDX-License-Identifier: GPL-2.0-or-later
/* Etreorder's job: one executable for each schedule of a function in a finished program. */
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/progress.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "emit/splice.h"
#include "report/space.h"
#include "target/target.h"

#define MOST_EXECUTABLES 10000000

struct rewriting {
	const struct invocation *invocation;
	const char *prefix;
	struct input input;
	struct selection selection;
	struct buffer file;
	struct code code;
	u16 *schedule;
};

/* Says how much disk it needs, before anything is written. */
static int check_room(const struct rewriting *rewriting)
{
	const struct space *space = rewriting->input.space;
	u64 count = rewriting->selection.count;
	char *path = xstrdup(rewriting->prefix),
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
		else if (!option_given(rewriting->invocation, "quiet"))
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
	char *path = xasprintf("%s%s", rewriting->prefix, suffix);
	struct stat target, input;
	int err;

	if (stat(path, &target) == 0 && stat(rewriting->invocation->operands.at[0], &input) == 0 &&
	    target.st_dev == input.st_dev && target.st_ino == input.st_ino)
		err = fail(EEXIST, "%s is the input program; choose another name for the outputs",
			   path);
	else
		err = buffer_write_file(&rewriting->file, path, 0777);
	free(path);
	return err;
}

static int write_schedule(struct rewriting *rewriting, u64 index)
{
	struct buffer text = { 0 };
	struct function *function;
	int err;

	selection_schedule(&rewriting->selection, index, rewriting->schedule);
	err = space_realize(rewriting->input.space, rewriting->schedule, &function);
	if (err)
		return err;
	isa.layout(function, &rewriting->code);
	splice_into_executable(function, &rewriting->code, rewriting->file.bytes);
	function_free(function);
	buffer_printf(&text, "%" PRIu64, index);
	err = write_executable(rewriting, buffer_text(&text));
	buffer_printf(&text, ": rank ");
	selection_print_rank(&rewriting->selection, index, &text);
	if (!err && option_given(rewriting->invocation, "verbose"))
		printf("%s%s\n", rewriting->prefix, buffer_text(&text));
	buffer_free(&text);
	return err;
}

static int write_all(struct rewriting *rewriting)
{
	struct selection_options options = input_selection_options(rewriting->invocation);
	bool is_quiet = option_given(rewriting->invocation, "quiet");
	struct progress progress = progress_start("executables");
	struct space *space = rewriting->input.space;
	int err;

	if (!space->input->object->is_linked)
		return fail(ENOEXEC, "%s is no executable; use 'ordo emit' on sources and objects",
			    space->input->object->name);
	if (option_given(rewriting->invocation, "verbose")) {
		json_t *described = space_to_json(space, NULL);

		space_print_text(described, stdout);
		json_decref(described);
	}
	rewriting->file = buffer_clone(&space->input->object->file);
	rewriting->schedule = xcalloc(space->length, sizeof(u16));
	selection_init(&rewriting->selection, space, &options);
	err = check_room(rewriting) ?: write_executable(rewriting, "-o");
	for (u64 i = 0; i < rewriting->selection.count && !err; i++) {
		err = write_schedule(rewriting, i);
		if (!is_quiet)
			progress_update(&progress, (double)i / (double)rewriting->selection.count,
					i, NULL);
	}
	if (!is_quiet)
		progress_finish(&progress);
	if (!err && !is_quiet)
		input_warn_of_threads(space);
	return err;
}

static int rewrite(struct invocation *invocation)
{
	char **operands = invocation->operands.at;
	struct rewriting rewriting = { invocation, operands[2] };
	struct input *input = &rewriting.input;
	struct object *program;
	int err;

	invocation_default(invocation, "flags", "strict");
	input->function = input->entry = operands[1];
	err = compile_file(operands[0], &(struct compile_options){ 0 }, &program);
	if (err)
		return err;
	vec_push(&input->program.objects, program);
	err = input_make_space(invocation, input, option_text(invocation, "block") ?: "all",
			       &input->space);
	err = err ?: write_all(&rewriting);
	selection_free(&rewriting.selection);
	buffer_free(&rewriting.file);
	code_free(&rewriting.code);
	free(rewriting.schedule);
	input_free(input);
	return err;
}

static const struct option_group rewrite_group = {
	"Output (the model defaults to --block all --no-rename --flags strict)",
	(const struct option_spec[]){
		LIMIT_OPTION,
		SAMPLE_OPTION,
		SEED_OPTION,
		{ "verbose", OPTION_FLAG, NULL, "show the blocks, and each file's rank",
		  .letter = 'v' },
		{ "quiet", OPTION_FLAG, NULL, "print only errors", .letter = 'q' },
		{ 0 } }
};

static const struct command command_rewrite = {
	"rewrite",
	"PROGRAM FUNCTION OUT",
	"Write an executable for each schedule: OUT0, OUT1, ..., and OUT-o",
	"  ordo rewrite ./bench compute variants/bench\n"
	"  ordo rewrite -q ./bench compute variants/bench --sample 200\n",
	3,
	3,
	{ &rewrite_group, &model_group },
	rewrite
};
REGISTER_COMMAND(command_rewrite);
