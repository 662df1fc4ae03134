// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/workload.h"

#include "exec/input_files.h"
#include "target/target.h"
#include "toolchain/compile.h"

static int find(const struct program *program, const char *name, struct callable *callable)
{
	return program_find_function(program, name, &callable->object, &callable->symbol);
}

int workload_lift(const struct program *program, const char *name, enum value_type returns,
		  struct function **function)
{
	struct callable found;

	return find(program, name, &found)
		       ?: isa.lift(found.object, found.symbol, returns, function);
}

int workload_init(struct workload *workload, struct program *program,
		  const struct function *function, const struct workload_options *options)
{
	struct signature signature;
	int err;

	*workload = (struct workload){ program, function, .latency = options->latency,
				       .seed = options->seed, .scene = options->scene };
	vec_for_each(object, &program->objects)
		if ((*object)->is_linked)
			return fail(
				ENOEXEC,
				"%s is already linked, so it cannot be measured; give its source or "
				"object, or a run of it: 'ordo optimize -o RUN -- COMMAND'",
				(*object)->name);
	err = find(program, options->entry, &workload->entry);
	if (!err && !options->scene &&
	    (options->prepare || program_has_function(program, "prepare")))
		err = find(program, options->prepare ?: "prepare", &workload->prepare);
	if (err)
		return err;
	signature = signature_find(workload->entry.object, callable_name(workload->entry));
	workload->returns = signature.returns ?: options->returns;
	if (options->scene)
		return workload_rotate(workload, (struct rotation){ 0 });
	err = arguments_parse(options->arguments, options->entry, &signature, program,
			      &workload->arguments);
	if (!err && options->inputs)
		err = input_files_attach(options->inputs, program, &workload->arguments);
	err = err ?: input_data_write_large(&workload->arguments, program, options->seed);
	return err ?: workload_rotate(workload, (struct rotation){ 0 });
}

int workload_rotate(struct workload *workload, struct rotation rotation)
{
	struct stub_options options;

	workload->rotation = rotation;
	options = workload_stub_options(workload);
	object_free(workload->stub);
	workload->stub = NULL;
	return workload_assemble_stub(&options, &workload->stub);
}

int workload_follow(struct workload *workload, const struct workload *other)
{
	if (workload->rotation.windows == other->rotation.windows)
		return 0;
	if (other->window_weights)
		workload->window_weights =
			xmemdup(other->window_weights, other->rotation.windows * sizeof(double));
	return workload_rotate(workload, other->rotation);
}

void workload_free(struct workload *workload)
{
	arguments_free(&workload->arguments);
	free(workload->window_weights);
	object_free(workload->stub);
	*workload = (struct workload){ 0 };
}

static bool is_generator(const struct symbol *symbol)
{
	static const char *const names[] = { "rand", "random", "drand48", "lrand48", "mrand48" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (symbol->section == SHN_UNDEF && equals(symbol->name, names[i]))
			return true;
	return false;
}

size_t workload_given_inputs(const struct workload *workload)
{
	return workload->scene ? workload->scene->calls.count : workload->arguments.pieces.count;
}

bool workload_draws_data(const struct workload *workload)
{
	vec_for_each(object, &workload->program->objects)
		vec_for_each(symbol, &(*object)->symbols)
			if (is_generator(symbol))
				return workload->prepare.object;
	return false;
}

struct input_data workload_data(const struct workload *workload)
{
	return (struct input_data){ &workload->arguments, workload->program, workload->seed,
				    workload->rotation, workload->scene };
}

struct stub_options workload_stub_options(const struct workload *workload)
{
	const struct signature *signature = &workload->function->signature;
	struct input_data data = workload_data(workload);
	struct stub_options options = { .returns = workload->returns,
					.latency = workload->latency,
					.prepares = workload->rotation.prepares };

	options.replays = workload->scene;
	options.replays_vectors = !signature->known || strspn(signature->parameters, "ipr") <
							       strlen(signature->parameters);
	options.seeds = options.prepares && workload_draws_data(workload);
	vec_for_each(argument, &workload->arguments.list)
		options.arguments[options.argument_count++] =
			(struct stub_argument){ argument->kind == ARGUMENT_INTEGER ? STUB_INTEGER
						: argument->kind == ARGUMENT_REAL  ? STUB_REAL
						: argument->kind == ARGUMENT_SIZE  ? STUB_LOADED
										   : STUB_POINTER,
						argument->bits, input_data_stride(&data, argument),
						input_data_refill_bytes(&data, argument) };
	return options;
}

int workload_assemble_stub(const struct stub_options *options, struct object **stub)
{
	struct buffer text = { 0 };
	int err;

	stub_print(options, &text);
	err = compile_assembly("the timing stub", buffer_text(&text), stub);
	buffer_free(&text);
	return err;
}

bool workload_plan_transplant(const struct workload *workload, struct transplant *transplant,
			      struct buffer *why_not)
{
	const struct function *function = workload->function;
	struct words names = { 0 };
	bool is_planned;

	words_add(&names, function->name);
	is_planned = transplant_plan(transplant, function->object, workload->scene->bindings,
				     &names, workload->scene->bias, why_not);
	words_free(&names);
	return is_planned;
}

/* The first window repeats one input, so it is never timed. The warm-up is half a cycle away. */
bool workload_branches_on_varied_data(const struct workload *workload)
{
	return workload->rotation.windows > 2 && function_may_branch_on_data(workload->function);
}

void workload_choose_windows(const struct workload *workload, u64 turn, struct stub_input *input)
{
	u64 varied = MAX(workload->rotation.windows, 1) - 1;

	input->window = varied ? 1 + turn % varied : 0;
	input->warmup_window = varied ? 1 + (turn % varied + varied / 2) % varied : 0;
}

double workload_window_weight(const struct workload *workload, u64 window)
{
	if (workload->scene)
		return workload->scene->calls.at[workload->rotation.first_call + MAX(window, 1) - 1]
			.weight;
	return workload->window_weights ? workload->window_weights[window] : 1;
}
