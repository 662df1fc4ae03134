// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/recorded.h"

#include "base/path.h"

int recorded_check_usage(const struct invocation *invocation)
{
	static const char *const decided[] = { "args",	  "inputs", "data",    "entry",
					       "prepare", "calls",  "warmup",  "cc",
					       "cflags",  "march",  "optimize" };

	for (size_t i = 0; i < ARRAY_SIZE(decided); i++)
		if (option_given(invocation, decided[i]))
			return fail(
				EUSAGE,
				"--%s cannot go with a program, whose build and whose calls decide "
				"that; leave it out",
				decided[i]);
	return 0;
}

static int open_function(struct invocation *invocation, const char *path,
			 struct recorded_operand *operand)
{
	struct recorded_program *program = &operand->program;
	struct recorded_function *function = &operand->function;
	struct buffer why_not = { 0 };
	size_t index;
	int err = recorded_program_open(program, path, option_text(invocation, "compile-commands"));

	err = err
		      ?: recording_find_function(&program->recording,
						 option_text(invocation, "function"), &index);
	if (!err &&
	    !(recorded_function_open(program, index, function, &why_not) &&
	      (function->units.count || recorded_function_unlink(program, function, &why_not))))
		err = fail(ENOTSUP, "cannot measure '%s' of %s: %s", function->hot->name, path,
			   buffer_text(&why_not));
	buffer_free(&why_not);
	err = err ?: invocation_default(invocation, "function", function->hot->name);
	return err ?: invocation_default(invocation, "recording", program->path);
}

int recorded_operand_open(struct invocation *invocation, struct session_options *options,
			  struct recorded_operand *operand)
{
	const char *first = invocation->operands.at[0],
		   *path = option_text(invocation, "recording");
	int err;

	*operand = (struct recorded_operand){ .function.directory = -1 };
	if (path && !options->input.run)
		return fail(EUSAGE,
			    "--recording is for a stored run; give a recording as the operand");
	if (invocation->operands.count == 1 && recording_file_is_one(first))
		path = first;
	if (!path)
		return 0;
	options->folder = operand->folder = path_from(NULL, options->folder);
	err = recorded_check_usage(invocation) ?: open_function(invocation, path, operand);
	options->settings = invocation_settings(invocation);
	err = err ?: recorded_function_enter(&operand->function, options);
	if (err)
		run_free(options->input.run);
	return err;
}

void recorded_operand_close(struct recorded_operand *operand)
{
	recorded_function_leave(&operand->function);
	recorded_function_close(&operand->function);
	recorded_program_close(&operand->program);
	free(operand->folder);
}
