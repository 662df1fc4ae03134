// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/neighbour.h"

#include <poll.h>

#include "exec/sandbox.h"

/* Samples' worth of calls between two runs of the stub's canary, which is not the user's load. */
#define STRETCH 50

struct neighbour {
	struct harness *harness; /* has linked, prepared and tried the kernel, and is idle now */
	struct sandbox sandbox;
	struct snapshot snapshot; /* used in the child */
};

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

int neighbour_start(const struct workload *workload, const struct backend_options *options,
		    struct neighbour **result)
{
	struct harness_options trial = { backend_tsc.name, *options };
	struct neighbour *neighbour = xcalloc(1, sizeof(*neighbour));
	int err = harness_open(workload, &trial, &neighbour->harness);

	if (err) {
		free(neighbour);
		return err;
	}
	err = sandbox_start(&neighbour->sandbox, &harness_runner(neighbour->harness)->linked.image,
			    &(struct sandbox_options){ options->core, options->timeout, false,
						       run_forever, neighbour,
						       &neighbour->snapshot });
	if (err) {
		neighbour_stop(neighbour);
		return fail(-err, "cannot start the neighbour on core %d: %s", options->core,
			    strerror(-err));
	}
	*result = neighbour;
	return 0;
}

void neighbour_stop(struct neighbour *neighbour)
{
	if (!neighbour)
		return;
	sandbox_stop(&neighbour->sandbox);
	harness_close(neighbour->harness);
	free(neighbour);
}

int neighbour_check(const struct neighbour *neighbour)
{
	/* It never writes, so its channel stirs only when it closes. */
	if (poll(&(struct pollfd){ neighbour->sandbox.channel, POLLIN }, 1, 0) <= 0)
		return 0;
	return fail(
		ECANCELED,
		"the neighbour has ended%s%s; give --neighbour a kernel that can be called any number of times",
		neighbour->sandbox.status->has_fault ? ": " : "",
		neighbour->sandbox.status->has_fault ? neighbour->sandbox.status->fault.kind : "");
}
