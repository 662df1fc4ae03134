// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The backends that run in a pinned child process. tsc, which works everywhere, reads only the
 * time-stamp counter, and perf reads Linux's counters too.
 */
#include <linux/perf_event.h>

#include "pmu/perf_counters.h"
#include "exec/sandbox.h"
#include "exec/snapshot.h"

#define MOST_COUNTER_LOSSES 3

struct runner {
	struct backend backend;
	struct sandbox sandbox;

	/* Used in the child. */
	struct snapshot snapshot;
	struct event events[STUB_COUNTERS]; /* that are open */
};

/* Comes before a batch's arrays on the channel. */
struct batch_sizes {
	size_t jobs, patches, patch_bytes, events;
};

static void read_batch(struct sandbox *sandbox, struct batch *batch, struct event *events)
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
	sandbox_read(sandbox, events, sizes.events * sizeof(*events));
	batch->events = events;
	batch->event_count = sizes.events;
	batch->counts.count = 0;
}

static struct stub_counters *counter_table(const struct runner *runner)
{
	return image_pointer(runner->sandbox.image->counters);
}

static int open_counters(struct runner *runner, const struct batch *batch)
{
	struct stub_counters *table = counter_table(runner);
	size_t size = batch->event_count * sizeof(struct event);
	int err;

	if (!table->failed && table->count == batch->event_count &&
	    !memcmp(runner->events, batch->events, size))
		return 0;
	memcpy(runner->events, batch->events, size);
	err = perf_counters_open(table, batch->events, batch->event_count);
	if (err)
		perf_counters_close(table);
	return err;
}

/* Another profiler can take a counter at any time. Then the job is retaken with a new one. */
static int call_stub(struct runner *runner, struct batch *batch, struct job *job)
{
	const struct stub_counters *table = counter_table(runner);

	for (job->retakes = 0; job->retakes < MOST_COUNTER_LOSSES; job->retakes++) {
		int err = open_counters(runner, batch);

		if (err)
			return err;
		snapshot_restore(&runner->snapshot);
		sandbox_call(&runner->sandbox, runner->sandbox.image->entry);
		if (table->failed)
			continue;
		for (size_t i = 0; i < batch->event_count; i++)
			vec_push(&batch->counts, table->at[i].value);
		return 0;
	}
	return -ENOSPC;
}

static int run_job(struct runner *runner, struct batch *batch, struct job *job)
{
	const struct image *image = runner->sandbox.image;
	int err;

	for (u32 i = 0; i < job->patch_count; i++) {
		const struct patch *patch = &batch->patches.at[job->first_patch + i];

		memcpy(image_pointer(patch->address), batch->patch_bytes.bytes + patch->offset,
		       patch->size);
	}
	runner->sandbox.status->job = job - batch->jobs.at;
	err = call_stub(runner, batch, job);
	buffer_append(&batch->outputs, image_pointer(image->output), image->output_size);
	job->digest = job->wants_digest ? snapshot_digest(&runner->snapshot) : 0;
	return err;
}

static void serve(struct sandbox *sandbox, void *context)
{
	struct runner *runner = context;
	struct event events[STUB_COUNTERS];
	struct batch batch = { 0 };

	snapshot_protect(&runner->snapshot, sandbox->image);
	for (;;) {
		int err = 0;

		read_batch(sandbox, &batch, events);
		vec_for_each(job, &batch.jobs)
			err = err ?: run_job(runner, &batch, job);
		sandbox_write(sandbox, &(int){ -err }, sizeof(int));
		if (err)
			continue;
		sandbox_write(sandbox, batch.jobs.at, batch.jobs.count * sizeof(struct job));
		sandbox_write(sandbox, batch.outputs.bytes, batch.outputs.size);
		sandbox_write(sandbox, batch.counts.at, batch.counts.count * sizeof(u64));
	}
}

static bool on_page_fault(u64 address, void *context)
{
	return snapshot_note_fault(&((struct runner *)context)->snapshot, address);
}

static void runner_close(struct backend *backend)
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
		runner_close(&runner->backend);
		return err;
	}
	*backend = &runner->backend;
	return 0;
}

static int perf_open(const struct image *image, const struct backend_options *options,
		     struct backend **backend, struct buffer *why)
{
	struct event clock = { PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE };
	struct stub_counters trial = { 0 };
	int err = perf_counters_open(&trial, &clock, 1);

	perf_counters_close(&trial);
	if (err)
		event_explain(&clock, -err, why);
	err = err ?: tsc_open(image, options, backend, why);
	if (!err)
		(*backend)->ops = &backend_perf;
	return err;
}

static int receive_results(struct sandbox *sandbox, struct batch *batch, struct fault *fault)
{
	size_t jobs = batch->jobs.count, output_bytes = jobs * sandbox->image->output_size;
	size_t known = batch->counts.count, counts = jobs * batch->event_count;
	int err = sandbox_receive(sandbox, &batch->refusal, sizeof(batch->refusal), fault);

	if (err || batch->refusal)
		return err ?: -ENODATA;
	vec_reserve(&batch->counts, known + counts);
	batch->counts.count += counts;
	err = sandbox_receive(sandbox, batch->jobs.at, jobs * sizeof(struct job), fault);
	err = err
		      ?: sandbox_receive(sandbox, buffer_extend(&batch->outputs, output_bytes),
					 output_bytes, fault);
	return err
		       ?: sandbox_receive(sandbox, batch->counts.at + known, counts * sizeof(u64),
					  fault);
}

static int runner_run(struct backend *backend, struct batch *batch, struct fault *fault)
{
	struct sandbox *sandbox = &((struct runner *)backend)->sandbox;
	struct batch_sizes sizes = { batch->jobs.count, batch->patches.count,
				     batch->patch_bytes.size, batch->event_count };
	int err;

	sandbox_send(sandbox, &sizes, sizeof(sizes));
	sandbox_send(sandbox, batch->jobs.at, sizes.jobs * sizeof(struct job));
	sandbox_send(sandbox, batch->patches.at, sizes.patches * sizeof(struct patch));
	sandbox_send(sandbox, batch->patch_bytes.bytes, sizes.patch_bytes);
	sandbox_send(sandbox, batch->events, sizes.events * sizeof(struct event));
	err = receive_results(sandbox, batch, fault);
	if (err == -EFAULT)
		fault->job = sandbox->status->job;
	return err;
}

const struct backend_ops backend_perf = { "perf", perf_open, runner_run, runner_close };
const struct backend_ops backend_tsc = { "tsc", tsc_open, runner_run, runner_close };
