// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/input.h"

#include <sys/stat.h>

#include "capture/recording_file.h"
#include "exec/workload.h"

static int check_is_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return fail(
			EISDIR,
			"%s is a folder; give source files or objects, or one run's folder alone",
			path);
	if (recording_file_is_one(path))
		return fail(
			ENOTSUP,
			"%s is a recording; give it alone to 'ordo optimize', 'tune', 'explore', 'show' "
			"or 'replay'",
			path);
	if (ends_with(path, "/" LOG_FILE))
		return fail(EINVAL, "%s is a run's log; give the folder that holds it", path);
	return 0;
}

static int compile_files(const struct input_options *options, struct program *program)
{
	int err = 0;

	if (options->object) {
		vec_push(&program->objects, object_clone_with_file(options->object));
		return 0;
	}
	vec_for_each(path, options->files)
		err = err ?: check_is_file(*path);
	return err ?: compile_inputs(options->files, &options->compile, program);
}

int input_select_blocks(const struct input_options *options, const struct input *input,
			const char *blocks, struct space **space)
{
	enum value_type returns =
		equals(input->function, input->entry) ? options->returns : TYPE_UNKNOWN;
	struct model_options model = options->model;
	struct function *function;
	int err = workload_lift(&input->program, input->function, returns, &function);

	model.blocks = blocks;
	return err ?: space_create(function, &model, space);
}

int input_adopt(const struct input_options *options, struct program *program, struct input *input)
{
	int err;

	*input = (struct input){ .run = options->run, options->function, options->entry };
	SWAP(input->program, *program);
	err = input_select_blocks(options, input, options->model.blocks, &input->space);
	if (!err)
		input->provenance = provenance_find(input->space->input->object);
	return err;
}

int input_replace_objects(const struct input_options *options, struct input *input,
			  const struct program *source)
{
	struct program program = { 0 };

	vec_for_each(object, &source->objects)
		vec_push(&program.objects, object_clone_with_file(*object));
	SWAP(program.files, input->program.files);
	input_free(input);
	return input_adopt(options, &program, input);
}

int input_open(const struct input_options *options, struct input *input)
{
	struct program compiled = { 0 };
	int err = options->run ? 0 : compile_files(options, &compiled);

	*input = (struct input){ 0 };
	err = err ?: input_adopt(options, options->run ? &options->run->program : &compiled, input);
	program_free(&compiled);
	return err;
}

void input_free(struct input *input)
{
	space_free(input->space);
	run_free(input->run);
	program_free(&input->program);
}

void input_warn_of_threads(const struct space *space)
{
	if (!space->input->signature.known && !space->input->signature.knows_reserved &&
	    !space->rules.strict_memory)
		notice("without IR, '%s' is taken to be single-threaded; if it has atomic or volatile "
		       "accesses, use --memory strict",
		       space->input->name);
}
