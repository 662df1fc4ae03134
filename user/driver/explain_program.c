// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explain_program.h"

#include <math.h>
#include <unistd.h>

#include "base/schema_table.h"

#define MOST_RESULT_BYTES (64 << 20)
#define RUN_PREFIX "function-"

static SCHEMA(function_explanation, STRUCT(result, function_result, INLINE),
	      STRUCT(explanation, explanation, WHEN(has_run)));
SCHEMA(program_explanation, STRUCT(result, program_result, INLINE),
       STRUCTS(functions, function_explanation), STRUCT(next, advice));

bool program_run_exists(const char *folder)
{
	char *path = xasprintf("%s/" PROGRAM_RESULT_FILE, folder);
	bool exists = !log_exists(folder) && access(path, F_OK) == 0;

	free(path);
	return exists;
}

static int read_result(const char *folder, struct program_result *result)
{
	char *path = xasprintf("%s/" PROGRAM_RESULT_FILE, folder);
	json_error_t error = { 0 };
	struct buffer text = { 0 };
	int err = buffer_read_file(&text, path, MOST_RESULT_BYTES);
	json_t *json = err ? NULL : json_loads(buffer_text(&text), 0, &error);

	if (!err && !json_is_array(json_object_get(json, "functions")))
		err = fail(
			EBADMSG,
			"%s is damaged (%s); run 'ordo optimize' again, or give a function's own "
			"run, such as %s/" RUN_PREFIX "1",
			path, json ? "it lists no functions" : error.text, folder);
	if (!err)
		schema_decode(program_result_schema(), json, result);
	json_decref(json);
	buffer_free(&text);
	free(path);
	return err;
}

static bool is_own_folder(const char *name)
{
	u64 number;

	return name && starts_with(name, RUN_PREFIX) &&
	       parse_unsigned(name + strlen(RUN_PREFIX), &number);
}

static int add_function(const char *folder, const struct function_result *result,
			struct program_explanation *program)
{
	struct function_explanation *function = vec_add(&program->functions);
	char *own = is_own_folder(result->run) ? xasprintf("%s/%s", folder, result->run) : NULL;
	int err = own && log_exists(own) ? run_open(own, &function->run) : 0;

	function->result = result;
	function->has_run = !err && function->run;
	if (function->has_run) {
		function->explanation = explanation_of(function->run, own);
		words_add(&program->folders, own);
	}
	free(own);
	return err;
}

/* Of the program's time. */
static double room_of(const struct function_explanation *function)
{
	const struct explanation *own = &function->explanation;
	double headroom = own->has_winner ? own->winner.headroom : own->baseline.headroom;

	return own->measured && headroom >= SMALL_HEADROOM ? function->result->share * headroom : 0;
}

static struct advice advise(const char *folder, const struct program_explanation *program)
{
	const struct function_explanation *roomiest = NULL;

	vec_for_each(function, &program->functions) {
		if (function->has_run && !function->explanation.measured)
			return (struct advice){
				advice_command("explain", folder, ""),
				xstrdup("It finds each function's limits by experiment, "
					"and needs the recording for that.")
			};
		if (room_of(function) > (roomiest ? room_of(roomiest) : 0))
			roomiest = function;
	}
	if (!roomiest)
		return (struct advice){ NULL,
					xstrdup("No function that was searched is known to have "
						"room for a better order.") };
	return (struct advice){
		advice_command("explain", roomiest->run->folder, ""),
		xasprintf("`%s` has the most room, up to %.0f%% of the program's time.",
			  roomiest->result->demangled ?: roomiest->result->name,
			  100 * room_of(roomiest))
	};
}

int program_explanation_open(const char *folder, struct program_explanation *program)
{
	int err;

	*program = (struct program_explanation){ 0 };
	err = read_result(folder, &program->result);
	vec_for_each(result, &program->result.functions)
		err = err ?: add_function(folder, result, program);
	if (!err)
		program->next = advise(folder, program);
	return err;
}

void program_explanation_close(struct program_explanation *program)
{
	vec_for_each(function, &program->functions)
		run_free(function->run);
	words_free(&program->folders);
	schema_free(program_explanation_schema(), program);
}
