// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/exposure.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "exec/fault.h"
#include "exec/sandbox.h"
#include "exec/stepper.h"
#include "target/target.h"

/* The usual limits, which take about a second each. Counts keep the outcome repeatable. */
#define MOST_STOPS 100000
#define MOST_STEPS 4000000
#define MOST_LABELS 4000000
#define MOST_PAGES 4096
/* Steps between signs of life for the sandbox's timeout. */
#define HEARTBEAT 1024
/* A verdict, such as whether a tag is right, is computed from at least so many words. */
#define VERDICT_WORDS 8

struct variable {
	u64 address, size;
	u64 name; /* hashed */
};

/* The child sends it, and then the words that it revealed. */
struct findings {
	struct exposure exposure;
	u64 addresses[CHANNEL_COUNT];
	u64 revealed_count;
	enum stepper_ending ending;
};

struct follower {
	const struct exposure_options *options;
	struct runner runner;
	VEC(struct variable) variables; /* by address */
	regset secret_registers;
	const struct captured_call *call; /* or NULL */

	struct sandbox *sandbox;
	struct taint taint;
	u64 steps;
	struct findings findings;
};

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct variable *)a)->address,
		       ((const struct variable *)b)->address);
}

static int by_containment(const void *key, const void *element)
{
	const struct variable *variable = element;
	u64 address = *(const u64 *)key;

	return address < variable->address ? -1 : address - variable->address >= variable->size;
}

static void list_variables(struct follower *follower)
{
	vec_for_each(owner, &follower->runner.linked.objects) {
		for (u32 i = 1; i < owner->object->symbols.count; i++) {
			const struct symbol *symbol = &owner->object->symbols.at[i];
			char *name;

			if (symbol->type != STT_OBJECT || symbol->section == SHN_UNDEF ||
			    !symbol->size)
				continue;
			name = symbol_plain_name(symbol);
			*vec_add(&follower->variables) =
				(struct variable){ owner->symbol_addresses[i], symbol->size,
						   XXH3_64bits(name, strlen(name)) };
			free(name);
		}
	}
	vec_sort(&follower->variables, by_address);
}

/* Of a captured call, pointers count too, until they are seen to make addresses. */
static regset integer_arguments(const struct workload *workload)
{
	const struct signature *signature = &workload->function->signature;
	size_t used = 0, count = signature->known ? 0 : isa.argument_register_count;
	regset registers = 0;

	for (const char *kind = signature->parameters; *kind; kind++)
		count += *kind == PARAMETER_OTHER ? isa.argument_register_count
						  : !strchr("fdv", *kind);
	for (size_t i = 0; workload->scene && i < MIN(count, isa.argument_register_count); i++)
		registers |= REG(isa.argument_registers[i]);
	vec_for_each(argument, &workload->arguments.list) {
		if (argument->kind == ARGUMENT_INTEGER && used < isa.argument_register_count)
			registers |= REG(isa.argument_registers[used]);
		used += argument->kind != ARGUMENT_REAL;
	}
	return registers;
}

static bool is_input(const struct follower *follower, u64 address)
{
	const struct image *image = &follower->runner.linked.image;
	u64 thread_data = (uintptr_t)__builtin_thread_pointer() + sandbox_thread_data_offset();

	if (address < UNKNOWN_MEMORY)
		return follower->secret_registers & REG(address / REGISTER_SPAN);
	if (follower->call && captured_call_is_scratch(follower->call, address))
		return false;
	vec_for_each(segment, &image->segments)
		if (address - segment->address < segment->size)
			return segment->access == ACCESS_DATA;
	return address == UNKNOWN_MEMORY || address - thread_data < image->thread_data_size;
}

/* Variables move from build to build. The heap and the registers do not. */
static bool find_secret(void *context, u64 address, struct input_word *word)
{
	const struct follower *follower = context;
	const struct variable *variable = NULL;

	if (!is_input(follower, address))
		return false;
	if (follower->variables.count)
		variable = bsearch(&address, follower->variables.at, follower->variables.count,
				   sizeof(*variable), by_containment);
	if (variable)
		address -= variable->address;
	else if (address < UNKNOWN_MEMORY)
		address -= address % REGISTER_SPAN;
	*word = (struct input_word){ variable ? variable->name : 0, address / TAINT_WORD_BYTES };
	return table_find(follower->options->public, word) < 0;
}

static void note_exposure(struct follower *follower, enum channel channel, u32 label, u64 address)
{
	u64 *count = &follower->findings.exposure.counts[channel];

	if (follower->options->learns && channel != CHANNEL_DIVISION &&
	    (taint_breadth(&follower->taint, label) < VERDICT_WORDS || *count >= MOST_VERDICTS))
		taint_reveal(&follower->taint, label);
	else if (!(*count)++)
		follower->findings.addresses[channel] = address;
}

static double effort_of(const struct follower *follower)
{
	return fmax(fmax((double)follower->steps / MOST_STEPS,
			 (double)follower->taint.nodes.count / MOST_LABELS),
		    (double)follower->taint.pages.count / MOST_PAGES);
}

static bool see(void *context, u64 address, const struct influence *influence,
		const struct register_file *registers)
{
	struct follower *follower = context;
	u32 exposed[CHANNEL_COUNT];

	taint_step(&follower->taint, influence, registers, exposed);
	for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
		if (exposed[channel])
			note_exposure(follower, channel, exposed[channel], address);
	if (++follower->steps % HEARTBEAT)
		return true;
	follower->sandbox->status->calls++;
	return effort_of(follower) < follower->options->patience;
}

static void finish(void *context, enum stepper_ending ending, u64 stops)
{
	struct follower *follower = context;
	struct findings *findings = &follower->findings;

	findings->ending = ending;
	findings->exposure.effort = fmax(effort_of(follower), (double)stops / MOST_STOPS);
	findings->exposure.is_cut_short = ending != STEPPER_RETURNED;
	findings->exposure.has_lost_track = follower->taint.has_lost_track;
	findings->revealed_count = follower->taint.revealed.count;
	sandbox_write(follower->sandbox, findings, sizeof(*findings));
	sandbox_write(follower->sandbox, follower->taint.revealed.at,
		      findings->revealed_count * sizeof(struct input_word));
	_exit(EXIT_SUCCESS);
}

static void serve(struct sandbox *sandbox, void *context)
{
	struct follower *follower = context;
	const struct linked *linked = &follower->runner.linked;

	follower->sandbox = sandbox;
	taint_init(&follower->taint, find_secret, follower);
	*(struct stub_input *)image_pointer(linked->stub_input) = (struct stub_input){ .calls = 1 };
	stepper_arm(&linked->image, link_address_of(linked, follower->runner.workload->entry),
		    (u64)MOST_STOPS * follower->options->patience,
		    (struct stepper_observer){ see, finish, follower });
	sandbox_call(sandbox, linked->image.entry);
}

static int receive_findings(struct sandbox *sandbox, struct follower *follower, struct fault *fault)
{
	struct findings *findings = &follower->findings;
	int err = sandbox_receive(sandbox, findings, sizeof(*findings), fault);
	size_t count = err ? 0 : findings->revealed_count;
	struct input_word *words = xcalloc(count, sizeof(*words));

	err = err ?: sandbox_receive(sandbox, words, count * sizeof(*words), fault);
	for (size_t i = 0; i < count && !err; i++)
		table_add(follower->options->public, &words[i]);
	free(words);
	return err;
}

static int follow(struct follower *follower, struct fault *fault)
{
	struct sandbox sandbox;
	int err;

	list_variables(follower);
	err = sandbox_start(&sandbox, &follower->runner.linked.image,
			    &(struct sandbox_options){ -1, follower->options->timeout,
						       .serve = serve, .context = follower });
	err = err ?: receive_findings(&sandbox, follower, fault);
	sandbox_stop(&sandbox);
	return err;
}

static void name_places(const struct follower *follower, struct exposure *exposure)
{
	for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
		struct buffer place = { 0 };

		if (exposure->counts[channel])
			link_describe_address(&follower->runner.linked,
					      follower->findings.addresses[channel], &place);
		snprintf(exposure->places[channel], sizeof(exposure->places[channel]), "%s",
			 buffer_text(&place));
		buffer_free(&place);
	}
}

int exposure_measure(const struct workload *workload, const struct exposure_options *options,
		     struct exposure *exposure, struct buffer *why)
{
	struct follower follower = { options, .secret_registers = integer_arguments(workload) };
	struct input_data data = workload_data(workload);
	struct fault fault;
	int err = runner_load(&follower.runner, workload,
			      &(struct runner_options){ 0, options->stimulus, options->timeout },
			      &fault);

	if (workload->scene)
		follower.call =
			workload->scene->calls.at[input_data_cast(&data, options->stimulus).first]
				.captured;
	err = err ?: follow(&follower, &fault);
	if (err == -EFAULT) {
		fault_describe(&follower.runner, &fault, why);
	} else if (err) {
		buffer_printf(why, "cannot be linked and started");
	} else if (follower.findings.ending == STEPPER_MET_UNKNOWN) {
		buffer_printf(why, "runs an instruction that ordo does not know");
		err = -ENOTSUP;
	} else {
		*exposure = follower.findings.exposure;
		name_places(&follower, exposure);
	}
	vec_free(&follower.variables);
	runner_free(&follower.runner);
	return err;
}
