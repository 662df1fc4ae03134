// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/runner.h"

#include "exec/perturb.h"
#include "exec/prepare.h"

/* Setting up may take this many times as long as one sample. */
#define PREPARE_TIMEOUTS 4
#define STACK_REACH ((u64)1 << 20)

static void overlay_large_buffers(struct runner *runner)
{
	const struct linked_object *data = link_find_object(&runner->linked, runner->data);
	size_t section = 1;

	vec_for_each(argument, &runner->workload->arguments.list) {
		if (argument->contents)
			image_add_overlay(
				&runner->linked.image,
				(struct overlay){
					data->section_addresses[section] + INPUT_HEAD_BYTES,
					align_up(argument->size, IMAGE_PAGE) - INPUT_HEAD_BYTES,
					INPUT_HEAD_BYTES, argument->contents });
		section += argument->kind >= ARGUMENT_SIZE;
	}
}

static int join_program(struct runner *runner, struct link_options *link)
{
	const struct workload *workload = runner->workload;
	struct buffer why_not = { 0 };
	int err = 0;

	if (!workload_plan_transplant(workload, &runner->transplant, &why_not))
		err = fail(ENOTSUP, "'%s' cannot run on its captured calls: %s",
			   workload->function->name, buffer_text(&why_not));
	link->transplant = &runner->transplant;
	link->base = workload->scene->base;
	buffer_free(&why_not);
	return err;
}

static int add_captured_pages(struct runner *runner, struct cast cast)
{
	if (scene_add_to_image(&cast, &runner->linked.image))
		return 0;
	return fail(EFBIG, "the calls of '%s' touch memory in too many distant places to be timed",
		    runner->workload->function->name);
}

static int build_image(struct runner *runner, const struct runner_options *options)
{
	const struct workload *workload = runner->workload;
	struct link_options link = { workload->entry, workload->prepare,
				     slot_size_with_lanes(workload->function),
				     options->layout_seed };
	struct input_data data = workload_data(workload);
	VEC(const struct object *) objects = { 0 };
	int err = workload->scene ? join_program(runner, &link) : 0;

	runner->data = input_data_make_object(&data, options->stimulus);
	vec_for_each(object, &workload->program->objects)
		vec_push(&objects, *object);
	vec_push(&objects, runner->data);
	vec_push(&objects, workload->stub);
	err = err ?: link_objects(objects.at, objects.count, &link, &runner->linked);
	vec_free(&objects);
	if (!err && workload->scene)
		err = add_captured_pages(runner, input_data_cast(&data, options->stimulus));
	if (err)
		return err;
	overlay_large_buffers(runner);
	slot_init(&runner->slot, &runner->linked, workload->function);
	runner->slot.separates_all = workload_branches_on_varied_data(workload);
	return 0;
}

int runner_load(struct runner *runner, const struct workload *workload,
		const struct runner_options *options, struct fault *fault)
{
	int err;

	*runner = (struct runner){ workload };
	err = build_image(runner, options);
	if (!err && !workload->scene)
		err = prepare_image(&runner->linked,
				    &(struct prepare_options){
					    link_address_of(&runner->linked, workload->prepare),
					    PREPARE_TIMEOUTS * options->timeout,
					    options->shows_output, options->stimulus.seed },
				    fault);
	if (!err && options->stimulus.flavour == FLAVOUR_PERTURBED &&
	    !perturb_data(&runner->linked.image, options->stimulus.seed))
		return -EALREADY;
	return err;
}

void runner_free(struct runner *runner)
{
	if (runner->backend)
		runner->backend->ops->close(runner->backend);
	slot_free(&runner->slot);
	link_free(&runner->linked);
	transplant_free(&runner->transplant);
	object_free(runner->data);
	batch_free(&runner->batch);
	batch_free(&runner->undo);
	*runner = (struct runner){ 0 };
}

const char *runner_name_set_up(const struct runner *runner)
{
	struct callable prepare = runner->workload->prepare;

	return prepare.object ? callable_name(prepare) : "a constructor";
}

void runner_install(struct runner *runner, const struct version *version)
{
	slot_install(&runner->slot, version, &runner->batch);
}

void runner_add(struct runner *runner, struct stub_input input, bool wants_digest)
{
	struct batch *batch = &runner->batch;
	u32 first = batch->jobs.count ? vec_last(&batch->jobs)->first_patch +
						vec_last(&batch->jobs)->patch_count
				      : 0;

	if (!batch->jobs.count || memcmp(&input, &runner->input, sizeof(input)) != 0)
		batch_add_patch(batch, runner->linked.stub_input, &input, sizeof(input));
	runner->input = input;
	*vec_add(&batch->jobs) = (struct job){ first, batch->patches.count - first, wants_digest };
}

int runner_run(struct runner *runner, struct fault *fault)
{
	return runner->backend->ops->run(runner->backend, &runner->batch, fault);
}

struct stub_output runner_output(const struct runner *runner, size_t job)
{
	struct stub_output output;

	memcpy(&output, runner->batch.outputs.bytes + job * sizeof(output), sizeof(output));
	return output;
}

/* A word of unknown type may be a leftover address of the code or the stack, which both move. */
static bool is_moving_address(const struct runner *runner, u64 word)
{
	const struct slot *slot = &runner->slot;

	return slot_holds(slot, word) || word - slot->home - 1 < slot->function->size ||
	       runner->linked.image.stack_top - word < STACK_REACH;
}

struct outcome runner_outcome(const struct runner *runner, size_t job)
{
	enum value_type type = runner->workload->returns;
	struct stub_result result = outcome_mask_result(runner_output(runner, job).result, type);

	for (size_t i = 0; i < ARRAY_SIZE(result.integers) && type == TYPE_UNKNOWN; i++)
		if (is_moving_address(runner, result.integers[i]))
			result.integers[i] = 0;
	return (struct outcome){ result, runner->batch.jobs.at[job].digest };
}

int runner_rewind(struct runner *runner, struct fault *fault)
{
	struct batch *undo = &runner->undo;

	if (!undo->jobs.count) {
		for (size_t i = 0; i < undo->patches.count / 2; i++)
			SWAP(undo->patches.at[i], undo->patches.at[undo->patches.count - 1 - i]);
		batch_add_patch(undo, runner->linked.stub_input, &(struct stub_input){ 0 },
				sizeof(struct stub_input));
		*vec_add(&undo->jobs) = (struct job){ 0, undo->patches.count };
	}
	buffer_truncate(&runner->batch.outputs, 0);
	runner->batch.counts.count = 0;
	return runner->backend->ops->run(runner->backend, undo, fault);
}

void runner_clear(struct runner *runner)
{
	batch_clear(&runner->batch);
	batch_clear(&runner->undo);
}
