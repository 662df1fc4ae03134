// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/record.h"

#include <fcntl.h>

#include "base/temp_file.h"
#include "capture/binary.h"
#include "capture/replay.h"

#define OWNER_ALONE 0600

/* The file is opened first, so that no program runs in vain. */
int record_job(const struct tracee_options *options, const char *path, struct recording *recording)
{
	struct temp_file output;
	int err = temp_file_open_as(&output, path, OWNER_ALONE);

	*recording = (struct recording){ 0 };
	if (!err)
		fcntl(fileno(output.file), F_SETFD, FD_CLOEXEC);
	err = err ?: collector_run(options, recording);
	if (!err)
		recording_file_write(recording, output.file);
	return temp_file_close(&output, err);
}

int replay_job(const char *path, struct recording *recording)
{
	int err = recording_file_read(path, recording);

	vec_for_each(call, &recording->calls) {
		const char *reason = err ? NULL : replay_check(call);

		if (reason)
			err = fail(
				EILSEQ,
				"%s: a call of '%s' cannot be replayed: %s; record the program on this machine",
				path, recording->profile.functions.at[call->function].name, reason);
	}
	return err;
}

static int open_file_of(const struct hot_function *function, struct program *program)
{
	struct binary *binary;
	int err = 0;

	if (!function->size)
		return fail(EINVAL, "%s is no single function; choose another with --function",
			    function->name);
	binary = binary_open(function->file);
	if (binary->object && equals(binary->hash, function->file_hash ?: ""))
		SWAP(*vec_add(&program->objects), binary->object);
	else
		err = fail(ESTALE, "%s has changed or gone since it was recorded; record it again",
			   function->file);
	binary_free(binary);
	return err;
}

static int select_hottest_block(const struct input_options *options,
				const struct hot_function *function, struct input *input)
{
	s64 block = function_block_at(input->space->input, function->blocks.at->offset);
	char *index = xasprintf("%" PRId64, block);
	struct space *space = NULL;
	int err = block < 0 ? 0 : input_select_blocks(options, input, index, &space);

	if (!err && space)
		SWAP(input->space, space);
	space_free(space);
	free(index);
	return err;
}

static int open_function(const struct hot_function *function, struct input_options *options,
			 struct input *input)
{
	struct program program = { 0 };
	int err = open_file_of(function, &program);
	struct object *object;
	u32 symbol;

	if (err)
		return err;
	object = program.objects.at[0];
	symbol = binary_name_function(object, function->name, function->address, function->size);
	options->function = options->entry = object->symbols.at[symbol].name;
	err = input_adopt(options, &program, input);
	if (!err && !options->model.blocks && function->blocks.count)
		err = select_hottest_block(options, function, input);
	return err;
}

int record_open_input(const char *path, const char *name, struct input_options options,
		      struct input *input)
{
	struct recording recording;
	size_t index = 0;
	int err = recording_file_read(path, &recording);

	*input = (struct input){ 0 };
	err = err ?: recording_find_function(&recording, name, &index);
	err = err ?: open_function(&recording.profile.functions.at[index], &options, input);
	recording_free(&recording);
	return err;
}
