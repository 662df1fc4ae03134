// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/recorded.h"

#include <unistd.h>

#include "base/path.h"
#include "binary/unlink.h"
#include "capture/replay.h"
#include "emit/reach.h"
#include "object/elf.h"
#include "target/target.h"

static bool may_have_hot_function(const struct recording *recording, const struct buffer *file)
{
	if (!starts_with(buffer_text(file), ELFMAG))
		return false;
	vec_for_each(function, &recording->profile.functions)
		if (function->captured &&
		    memmem(file->bytes, file->size, function->name, strlen(function->name) + 1))
			return true;
	return false;
}

static bool has_binary(const struct recorded_program *program, const char *path)
{
	vec_for_each(binary, &program->binaries)
		if (same_file((*binary)->path, path))
			return true;
	return false;
}

static void add_unit(struct recorded_program *program, const struct build_command *command)
{
	const struct compilation *compilation = &command->compilation;
	struct buffer file = { 0 };
	struct object *built;

	if (!compilation->is_for_lto && compile_is_source(compilation->sources.at[0]) &&
	    (!command->is_linked || has_binary(program, command->output)) &&
	    build_command_read_object(command, &file) &&
	    may_have_hot_function(&program->recording, &file) &&
	    !elf_read(command->output, &file, &built)) {
		struct recorded_unit unit = { command, compilation_quote_compiler(compilation),
					      compilation_quote_flags(compilation), built };

		vec_push(&program->units, xmemdup(&unit, sizeof(unit)));
	}
	buffer_free(&file);
}

static const struct binary *binary_of(struct recorded_program *program, const char *path)
{
	char *folder;

	vec_for_each(binary, &program->binaries)
		if (equals((*binary)->path, path))
			return *binary;
	vec_push(&program->binaries, binary_open(path));
	folder = folder_of(path);
	build_commands_add_nearby(&program->commands, folder);
	free(folder);
	return *vec_last(&program->binaries);
}

static bool is_crowded(const struct recording *recording)
{
	struct memory own = { 0 };
	bool is_any = false;

	memory_survey(&own, getpid());
	vec_for_each(call, &recording->calls)
		is_any |= replay_is_crowded(call, &own);
	memory_close(&own);
	return is_any;
}

int recorded_program_open(struct recorded_program *program, const char *path, const char *database)
{
	int err;

	*program = (struct recorded_program){ path_from(NULL, path) };
	err = recording_file_read(path, &program->recording);
	if (!err && !getenv(RESTART_VARIABLE) && is_crowded(&program->recording))
		return -EADDRINUSE;
	if (!err && database)
		err = build_commands_add_database(&program->commands, database);
	if (err)
		return err;
	build_commands_add_notes(&program->commands);
	build_commands_add_nearby(&program->commands, ".");
	vec_for_each(function, &program->recording.profile.functions)
		if (function->captured)
			binary_of(program, function->file);
	build_commands_sort(&program->commands);
	vec_for_each(command, &program->commands.all)
		add_unit(program, command);
	return 0;
}

void recorded_program_close(struct recorded_program *program)
{
	vec_for_each(unit, &program->units) {
		object_free((*unit)->built);
		object_free((*unit)->baseline);
		free((*unit)->compiler);
		free((*unit)->flags);
		free((*unit)->newer);
		free(*unit);
	}
	vec_free(&program->units);
	vec_for_each(binary, &program->binaries)
		binary_free(*binary);
	vec_free(&program->binaries);
	build_commands_free(&program->commands);
	recording_free(&program->recording);
	free(program->path);
}

static void find_units(const struct recorded_program *program, struct recorded_function *function)
{
	vec_for_each(unit, &program->units) {
		struct bindings others = { 0 };

		if (bindings_find((*unit)->built, function->binary->object, function->hot->name,
				  function->hot->address,
				  function->units.count ? &others : &function->bindings))
			vec_push(&function->units, *unit);
		bindings_free(&others);
	}
}

/* The baseline would not be the code that the rest of the program was built with. */
static bool is_current(struct recorded_unit *unit, struct buffer *why_not)
{
	if (!unit->is_dated)
		unit->newer = build_command_find_newer(unit->command);
	unit->is_dated = true;
	return !unit->newer ||
	       refuse(why_not, "its source %s is newer than %s; build the program again",
		      unit->newer, unit->command->output);
}

bool recorded_function_open(struct recorded_program *program, size_t index,
			    struct recorded_function *function, struct buffer *why_not)
{
	const struct hot_function *hot = &program->recording.profile.functions.at[index];
	struct scene *scene = &function->scene;

	*function = (struct recorded_function){ hot, .scene.bindings = &function->bindings,
						.directory = -1 };
	vec_for_each(call, &program->recording.calls)
		if (call->function == index)
			scene_add_call(scene, call);
	if (!hot->captured || !scene->calls.count)
		return refuse(why_not, "it is not captured: %s", hot->reason ?: "it has no calls");
	function->binary = binary_of(program, hot->file);
	if (!function->binary->object || !equals(function->binary->hash, hot->file_hash ?: ""))
		return refuse(why_not, "its file %s has changed or gone; record the program again",
			      hot->file);
	if (!scene_find_base(scene))
		return refuse(why_not, "its calls leave no room for ordo's own code near it");
	scene->bias = thread_instruction(&scene->calls.at->captured->entry) - hot->address;
	find_units(program, function);
	return !function->units.count || is_current(function->units.at[0], why_not);
}

bool recorded_function_unlink(const struct recorded_program *program,
			      struct recorded_function *function, struct buffer *why_not)
{
	struct object *linked = function->binary->object;

	function->unlinked = unlink_function(
		linked,
		binary_name_function(linked, function->hot->name, function->hot->address,
				     function->hot->size),
		program->recording.profile.threads > 1, &function->bindings, why_not);
	return function->unlinked;
}

/* The build's flags come after ordo's own, so these stand for a compiler's defaults. */
static struct compile_options options_of(const struct recorded_unit *unit)
{
	return (struct compile_options){ "0", isa.generic_cpu, unit->flags, unit->compiler };
}

static int compile_baseline(struct recorded_unit *unit)
{
	struct compile_options options = options_of(unit);

	options.keeps_nothing = true;
	return unit->baseline ? 0
			      : compile_file(unit->command->compilation.sources.at[0], &options,
					     &unit->baseline);
}

int recorded_function_enter(struct recorded_function *function, struct session_options *options)
{
	struct recorded_unit *unit = function->units.count ? function->units.at[0] : NULL;
	const struct hot_function *hot = function->hot;
	struct input_options *input = &options->input;
	int err = 0;

	if (unit) {
		function->directory = directory_enter(unit->command->directory);
		err = MIN(function->directory, 0) ?: compile_baseline(unit);
		input->compile = options_of(unit);
		input->compile.is_static =
			reach_symbol(unit->built, hot->name)->binding == STB_LOCAL;
	}
	input->object = unit ? unit->baseline : function->unlinked;
	input->function = input->entry = options->workload.entry = hot->name;
	input->compile.function =
		input->compile.is_static ? hot->demangled ?: hot->name : hot->name;
	options->workload.scene = &function->scene;
	return err;
}

void recorded_function_leave(struct recorded_function *function)
{
	directory_return(function->directory);
	function->directory = -1;
}

void recorded_function_close(struct recorded_function *function)
{
	vec_free(&function->units);
	object_free(function->unlinked);
	bindings_free(&function->bindings);
	scene_free(&function->scene);
}
