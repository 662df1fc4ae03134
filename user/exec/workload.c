// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/workload.h"

static int find(const struct program *program, const char *name, struct callable *callable)
{
	return program_find_function(program, name, &callable->object, &callable->symbol);
}

int workload_init(struct workload *workload, struct program *program,
		  const struct function *function, const struct workload_options *options)
{
	struct signature signature;
	int err;

	*workload = (struct workload){ program, function, .seed = options->seed };
	vec_for_each(object, &program->objects)
		if ((*object)->is_linked)
			return fail(
				ENOEXEC,
				"%s is already linked, so it cannot be measured; give its source or "
				"object, or make executables to time with 'ordo rewrite'",
				(*object)->name);
	err = find(program, options->entry, &workload->entry);
	if (!err && (options->prepare || program_has_function(program, "prepare")))
		err = find(program, options->prepare ?: "prepare", &workload->prepare);
	if (err)
		return err;
	signature = signature_find(workload->entry.object, callable_name(workload->entry));
	workload->returns = signature.returns ?: options->returns;
	err = arguments_parse(options->arguments, options->entry, &signature, program,
			      &workload->arguments);
	return err
		       ?: stub_assemble(&(struct stub_options){ &workload->arguments,
								workload->returns,
								options->latency },
					&workload->stub);
}

void workload_free(struct workload *workload)
{
	vec_free(&workload->arguments.list);
	object_free(workload->stub);
	workload->stub = NULL;
}
