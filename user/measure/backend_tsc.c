// SPDX-License-Identifier: GPL-2.0-or-later
/* The backend that works everywhere: a pinned child process, and the time-stamp counter. */
#include "measure/sandbox.h"
#include "measure/snapshot.h"

struct runner {
	struct backend backend;
	struct sandbox sandbox;
	struct snapshot snapshot; /* used in the child */
};

/* Comes before a batch's arrays on the channel. */
struct batch_sizes {
	size_t jobs, patches, patch_bytes;
};

static void read_batch(struct sandbox *sandbox, struct batch *batch)
{
	struct batch_sizes sizes;

	sandbox_read(sandbox, &sizes, sizeof(sizes));
	vec_reserve(&batch->jobs, sizes.jobs);
	vec_reserve(&batch->patches, sizes.patches);
	batch->jobs.count = sizes.jobs;
	buffer_truncate(&batch->patch_bytes, 0);
	buffer_truncate(&batch->outputs, 0);
	sandbox_read(sandbox, batch->jobs.at, sizes.jobs * sizeof(struct job));
	sandbox_read(sandbox, batch->patches.at, sizes.patches * sizeof(struct patch));
	sandbox_read(sandbox, buffer_extend(&batch->patch_bytes, sizes.patch_bytes),
		     sizes.patch_bytes);
}

static void run_job(struct runner *runner, struct batch *batch, struct job *job)
{
	const struct image *image = runner->sandbox.image;

	for (u32 i = 0; i < job->patch_count; i++) {
		const struct patch *patch = &batch->patches.at[job->first_patch + i];

		memcpy(image_pointer(patch->address), batch->patch_bytes.bytes + patch->offset,
		       patch->size);
	}
	snapshot_restore(&runner->snapshot);
	sandbox_call(&runner->sandbox, image->entry);
	buffer_append(&batch->outputs, image_pointer(image->output), image->output_size);
	job->digest = job->wants_digest ? snapshot_digest(&runner->snapshot) : 0;
}

static void serve(struct sandbox *sandbox, void *context)
{
	struct runner *runner = context;
	struct batch batch = { 0 };

	snapshot_protect(&runner->snapshot, sandbox->image);
	for (;;) {
		read_batch(sandbox, &batch);
		vec_for_each(job, &batch.jobs)
			run_job(runner, &batch, job);
		sandbox_write(sandbox, batch.jobs.at, batch.jobs.count * sizeof(struct job));
		sandbox_write(sandbox, batch.outputs.bytes, batch.outputs.size);
	}
}

static bool on_page_fault(u64 address, void *context)
{
	return snapshot_note_fault(&((struct runner *)context)->snapshot, address);
}

static void tsc_close(struct backend *backend)
{
	if (backend)
		sandbox_stop(&((struct runner *)backend)->sandbox);
	free(backend);
}

static int tsc_open(const struct image *image, const struct backend_options *options,
		    struct backend **backend, struct buffer *why)
{
	struct runner *runner = xcalloc(1, sizeof(*runner));
	int err = sandbox_start(&runner->sandbox, image,
				&(struct sandbox_options){ options->core, options->timeout, false,
							   serve, on_page_fault, runner });

	runner->backend.ops = &backend_tsc;
	if (err) {
		buffer_printf(why, "cannot start a process on core %d: %s", options->core,
			      strerror(-err));
		tsc_close(&runner->backend);
		return err;
	}
	*backend = &runner->backend;
	return 0;
}

static int tsc_run(struct backend *backend, struct batch *batch, struct fault *fault)
{
	struct sandbox *sandbox = &((struct runner *)backend)->sandbox;
	struct batch_sizes sizes = { batch->jobs.count, batch->patches.count,
				     batch->patch_bytes.size };
	size_t output_bytes = sizes.jobs * sandbox->image->output_size;
	u64 calls_before = sandbox->status->calls;
	int err;

	sandbox_send(sandbox, &sizes, sizeof(sizes));
	sandbox_send(sandbox, batch->jobs.at, sizes.jobs * sizeof(struct job));
	sandbox_send(sandbox, batch->patches.at, sizes.patches * sizeof(struct patch));
	sandbox_send(sandbox, batch->patch_bytes.bytes, sizes.patch_bytes);
	err = sandbox_receive(sandbox, batch->jobs.at, sizes.jobs * sizeof(struct job), fault);
	err = err
		      ?: sandbox_receive(sandbox, buffer_extend(&batch->outputs, output_bytes),
					 output_bytes, fault);
	if (err)
		fault->job = MAX(sandbox->status->calls - calls_before, 1) - 1;
	return err;
}

const struct backend_ops backend_tsc = { "tsc", tsc_open, tsc_run, tsc_close };
