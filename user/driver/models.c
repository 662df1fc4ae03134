// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/models.h"

#include "exec/workload.h"
#include "sched/flow.h"

static void add_model(const struct function *input, const struct compile_options *options,
		      struct models *models)
{
	struct function *function;
	struct object *object;
	struct program one = { { &object, 1 } };

	if (compile_file(input->object->name, options, &object))
		return;
	vec_push(&models->compiled.objects, object);
	if (program_has_function(&one, input->name) &&
	    !workload_lift(&one, input->name, TYPE_UNKNOWN, &function)) {
		flow_find_loops(function);
		vec_push(&models->functions, function);
	}
}

struct models models_compile(const struct function *function, struct compile_options options,
			     double deadline)
{
	static const char *const schedulers[] = { "-misched=ilpmax", "-post-RA-scheduler",
						  "-enable-misched=false", "-misched=ilpmin",
						  "-pre-RA-sched=list-ilp" };
	const char *cflags = options.cflags ?: "";
	struct models models = { 0 };

	if (!compile_is_llvms(function->object->name, &options))
		return models;
	options.quiet = true;
	for (size_t i = 0; i < ARRAY_SIZE(schedulers) && seconds_now() < deadline; i++) {
		char *flags = xasprintf("%s -mllvm %s", cflags, schedulers[i]);

		options.cflags = flags;
		add_model(function, &options, &models);
		free(flags);
	}
	return models;
}

void models_free(struct models *models)
{
	vec_for_each(function, &models->functions)
		function_free(*function);
	vec_free(&models->functions);
	program_free(&models->compiled);
}
