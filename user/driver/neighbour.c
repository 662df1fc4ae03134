// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/neighbour.h"

#include <poll.h>

#include "base/host.h"
#include "exec/sandbox.h"

#define ENTRY "compute"
/* Samples' worth of calls between two runs of the stub's canary, which is not the user's load. */
#define STRETCH 50

struct neighbour {
	struct program program;
	struct function *function;
	struct workload workload;
	struct harness *harness; /* has linked, prepared and tried the kernel, and is idle now */
	struct sandbox sandbox;
	struct snapshot snapshot; /* used in the child */
};

static int choose_core(s64 wanted, int measured, int *core)
{
	int sibling = host_sibling(measured);

	*core = wanted < 0 ? sibling : (int)wanted;
	if (*core < 0)
		return fail(
			ENODEV,
			"core %d has no SMT sibling online; turn SMT on, or name another CPU with --neighbour-core",
			measured);
	if (*core == measured)
		return fail(
			EDOM,
			"the neighbour cannot run on core %d, which is the measured one; give --core and --neighbour-core different CPUs",
			measured);
	if (*core != sibling)
		notice("Linux does not know CPU %d as a sibling of core %d, so the neighbour may share only outer caches and memory",
		       *core, measured);
	return 0;
}

static int load(struct neighbour *neighbour, const char *path, struct compile_options compile,
		u64 seed)
{
	struct object *object;
	int err;

	compile.function = compile.entry = compile.prepare = NULL;
	err = compile_file(path, &compile, &object);
	if (err)
		return err;
	vec_push(&neighbour->program.objects, object);
	if (!program_has_function(&neighbour->program, ENTRY))
		return fail(
			ENOENT,
			"the neighbour %s must define 'compute', without arguments, and may define 'prepare'",
			object->name);
	err = workload_lift(&neighbour->program, ENTRY, TYPE_UNKNOWN, &neighbour->function);
	return err
		       ?: workload_init(&neighbour->workload, &neighbour->program,
					neighbour->function,
					&(struct workload_options){ ENTRY, .seed = seed });
}

static void run_forever(struct sandbox *sandbox, void *context)
{
	struct neighbour *neighbour = context;
	struct stub_input *input =
		image_pointer(harness_runner(neighbour->harness)->linked.stub_input);

	*input = (struct stub_input){ .calls = STRETCH *
					       harness_calibration(neighbour->harness)->calls };
	for (;;) {
		snapshot_restore(&neighbour->snapshot);
		sandbox_call(sandbox, sandbox->image->entry);
	}
}

static int set_going(struct neighbour *neighbour, struct backend_options options)
{
	int err = sandbox_start(
		&neighbour->sandbox, &harness_runner(neighbour->harness)->linked.image,
		&(struct sandbox_options){ options.core, options.timeout, false, run_forever,
					   neighbour, &neighbour->snapshot });

	return err ? fail(-err, "cannot start the neighbour on core %d: %s", options.core,
			  strerror(-err))
		   : 0;
}

int neighbour_start(const struct neighbour_options *options, struct compile_options compile,
		    struct backend_options measured, u64 seed, struct neighbour **result)
{
	struct harness_options own = { backend_tsc.name, measured };
	struct neighbour *neighbour;
	int err;

	if (!options->path)
		return 0;
	*result = neighbour = xcalloc(1, sizeof(*neighbour));
	neighbour->sandbox.channel = -1;
	err = choose_core(options->core, measured.core, &own.backend_options.core);
	err = err ?: load(neighbour, options->path, compile, seed);
	err = err ?: harness_open(&neighbour->workload, &own, &neighbour->harness);
	return err ?: set_going(neighbour, own.backend_options);
}

static int review(void *context, struct sample_batch *batch)
{
	const struct neighbour *neighbour = context;

	/* It never writes, so its channel stirs only when it closes. */
	if (!neighbour || poll(&(struct pollfd){ neighbour->sandbox.channel, POLLIN }, 1, 0) <= 0)
		return 0;
	return fail(
		ECANCELED,
		"the neighbour has ended%s%s; give --neighbour a kernel that can be called any number of times",
		neighbour->sandbox.status->has_fault ? ": " : "",
		neighbour->sandbox.status->has_fault ? neighbour->sandbox.status->fault.kind : "");
}

struct observer neighbour_observer(struct neighbour *neighbour)
{
	return (struct observer){ review, neighbour };
}

void neighbour_stop(struct neighbour *neighbour)
{
	if (!neighbour)
		return;
	sandbox_stop(&neighbour->sandbox);
	harness_close(neighbour->harness);
	workload_free(&neighbour->workload);
	function_free(neighbour->function);
	program_free(&neighbour->program);
	free(neighbour);
}
