// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The backends that run in a pinned child process. tsc, which works everywhere, reads only the
 * time-stamp counter, and perf reads Linux's counters too.
 */
#include <linux/perf_event.h>

#include "pmu/perf_counters.h"
#include "exec/sandbox.h"

#define MOST_COUNTER_LOSSES 3

struct process {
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

static struct stub_counters *counter_table(const struct process *process)
{
	return image_pointer(process->sandbox.image->counters);
}

static int open_counters(struct process *process, const struct batch *batch)
{
	struct stub_counters *table = counter_table(process);
	size_t size = batch->event_count * sizeof(struct event);
	int err;

	if (!table->failed && table->count == batch->event_count &&
	    !memcmp(process->events, batch->events, size))
		return 0;
	memcpy(process->events, batch->events, size);
	err = perf_counters_open(table, batch->events, batch->event_count);
	if (err)
		perf_counters_close(table);
	return err;
}

/* Another profiler can take a counter at any time. Then the job is retaken with a new one. */
static int call_stub(struct process *process, struct batch *batch, struct job *job)
{
	const struct stub_counters *table = counter_table(process);

	for (job->retakes = 0; job->retakes < MOST_COUNTER_LOSSES; job->retakes++) {
		int err = open_counters(process, batch);

		if (err)
			return err;
		snapshot_restore(&process->snapshot);
		sandbox_call(&process->sandbox, process->sandbox.image->entry);
		if (table->failed)
			continue;
		for (size_t i = 0; i < batch->event_count; i++)
			vec_push(&batch->counts, table->at[i].value);
		return 0;
	}
	return -ENOSPC;
}

static int run_job(struct process *process, struct batch *batch, struct job *job)
{
	const struct image *image = process->sandbox.image;
	int err;

	for (u32 i = 0; i < job->patch_count; i++) {
		const struct patch *patch = &batch->patches.at[job->first_patch + i];

		memcpy(image_pointer(patch->address), batch->patch_bytes.bytes + patch->offset,
		       patch->size);
	}
	process->sandbox.status->job = job - batch->jobs.at;
	err = call_stub(process, batch, job);
	buffer_append(&batch->outputs, image_pointer(image->output), image->output_size);
	job->digest = job->wants_digest ? snapshot_digest(&process->snapshot) : 0;
	return err;
}

static void serve(struct sandbox *sandbox, void *context)
{
	struct process *process = context;
	struct event events[STUB_COUNTERS];
	struct batch batch = { 0 };

	for (;;) {
		int err = 0;

		read_batch(sandbox, &batch, events);
		vec_for_each(job, &batch.jobs)
			err = err ?: run_job(process, &batch, job);
		sandbox_write(sandbox, &(int){ -err }, sizeof(int));
		if (err)
			continue;
		sandbox_write(sandbox, batch.jobs.at, batch.jobs.count * sizeof(struct job));
		sandbox_write(sandbox, batch.outputs.bytes, batch.outputs.size);
		sandbox_write(sandbox, batch.counts.at, batch.counts.count * sizeof(u64));
	}
}

static void close_process(struct backend *backend)
{
	if (backend)
		sandbox_stop(&((struct process *)backend)->sandbox);
	free(backend);
}

static int tsc_open(const struct image *image, const struct backend_options *options,
		    struct backend **backend, struct buffer *why)
{
	struct process *process = xcalloc(1, sizeof(*process));
	int err = sandbox_start(&process->sandbox, image,
				&(struct sandbox_options){ options->core, options->timeout, false,
							   serve, process, &process->snapshot });

	process->backend.ops = &backend_tsc;
	if (err) {
		buffer_printf(why, "cannot start a process on core %d: %s", options->core,
			      strerror(-err));
		close_process(&process->backend);
		return err;
	}
	*backend = &process->backend;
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

static int run_batch(struct backend *backend, struct batch *batch, struct fault *fault)
{
	struct sandbox *sandbox = &((struct process *)backend)->sandbox;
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

const struct backend_ops backend_perf = { "perf", perf_open, run_batch, close_process };
const struct backend_ops backend_tsc = { "tsc", tsc_open, run_batch, close_process };
