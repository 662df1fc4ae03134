// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs jobs through ordo.ko, where nothing interrupts them. */
#include <stdio.h>

#include "kmod/protocol.h"
#include "exec/backend.h"
#include "exec/kmod_device.h"
#include "target/stub.h"

static_assert(STUB_COUNTERS == ORDO_MAX_COUNTERS &&
		      offsetof(struct stub_counters, perf) == ORDO_COUNTER_TABLE_SIZE,
	      "the module fills the head of the stub's table");

/* Upper bounds on what the encoding adds to each of these. */
#define REQUEST_OVERHEAD (128 + 64 * ORDO_MAX_COUNTERS)
#define JOB_OVERHEAD 32
#define PATCH_OVERHEAD 32

#define LARGEST_WRITE (ORDO_MAX_MESSAGE / 2)

struct kmod {
	struct backend backend;
	struct kmod_device device;
	const struct image *image;
	struct backend_options options;
	u32 timeout_us;
};

static const char *const access_names[] = {
	[ACCESS_CODE] = "code",
	[ACCESS_CONSTANT] = "constant",
	[ACCESS_DATA] = "data",
	[ACCESS_SCRATCH] = "scratch",
};

static const char *const interrupt_names[] = {
	[INTERRUPTS_DEFAULT] = "auto",
	[INTERRUPTS_MASKED] = "masked",
	[INTERRUPTS_ABORT] = "abort",
};

static void put_patch(struct kmod_device *device, u64 address, const u8 *bytes, size_t size)
{
	kmod_put_pair(device, "address", address);
	kmod_put_string(device, "bytes");
	msgpack_pack_bin_with_body(&device->packer, bytes, size);
}

static int write_bytes(struct kmod *kmod, u64 address, const u8 *bytes, size_t size,
		       struct buffer *why)
{
	const msgpack_object *reply;
	int err = 0;

	for (size_t done = 0; !err && done < size; done += LARGEST_WRITE) {
		kmod_begin(&kmod->device, "write", 2);
		put_patch(&kmod->device, address + done, bytes + done,
			  MIN(size - done, LARGEST_WRITE));
		err = kmod_exchange(&kmod->device, &reply, why);
	}
	return err;
}

static bool is_zero_page(const u8 *page)
{
	return page[0] == 0 && memcmp(page, page + 1, IMAGE_PAGE - 1) == 0;
}

/* Pages start as zeros, and the module keeps no snapshot of those that stay so. */
static int write_segment(struct kmod *kmod, const struct segment *segment, struct buffer *why)
{
	int err = 0;

	for (u64 start = 0, end; !err && segment->bytes && start < segment->size;
	     start = end + IMAGE_PAGE) {
		for (end = start; end < segment->size && !is_zero_page(segment->bytes + end);)
			end += IMAGE_PAGE;
		err = write_bytes(kmod, segment->address + start, segment->bytes + start,
				  end - start, why);
	}
	return err;
}

static int load_image(struct kmod *kmod, struct buffer *why)
{
	struct kmod_device *device = &kmod->device;
	const struct image *image = kmod->image;
	const msgpack_object *reply;
	size_t count = 0;
	int err;

	kmod_begin(device, "load", 7);
	kmod_put_pair(device, "entry", image->entry);
	kmod_put_pair(device, "stack_top", image->stack_top);
	kmod_put_pair(device, "thread_pointer", image->thread_pointer);
	kmod_put_pair(device, "output", image->output);
	kmod_put_pair(device, "output_size", image->output_size);
	kmod_put_pair(device, "counter_table", image->counters);
	kmod_put_string(device, "segments");
	for (size_t i = 0; i < image->segments.count; i++)
		count += image->segments.at[i].size != 0;
	msgpack_pack_array(&device->packer, count);
	for (size_t i = 0; i < image->segments.count; i++) {
		const struct segment *segment = &image->segments.at[i];

		if (!segment->size)
			continue;
		msgpack_pack_map(&device->packer, 3);
		kmod_put_pair(device, "address", segment->address);
		kmod_put_pair(device, "size", segment->size);
		kmod_put_string(device, "access");
		kmod_put_string(device, access_names[segment->access]);
	}
	err = kmod_exchange(device, &reply, why);
	for (size_t i = 0; !err && i < image->segments.count; i++)
		err = write_segment(kmod, &image->segments.at[i], why);
	return err;
}

static void begin_run(struct kmod *kmod, const struct batch *batch, size_t jobs)
{
	struct kmod_device *device = &kmod->device;

	kmod_begin(device, "run", 5);
	kmod_put_pair(device, "core", (u32)kmod->options.core);
	kmod_put_pair(device, "timeout_us", kmod->timeout_us);
	kmod_put_string(device, "interrupts");
	kmod_put_string(device, interrupt_names[kmod->options.interrupts]);
	kmod_put_string(device, "events");
	msgpack_pack_array(&device->packer, batch->event_count);
	for (size_t i = 0; i < batch->event_count; i++) {
		msgpack_pack_map(&device->packer, 3);
		kmod_put_pair(device, "type", batch->events[i].type);
		kmod_put_pair(device, "config", batch->events[i].config);
		kmod_put_pair(device, "config1", batch->events[i].config1);
	}
	kmod_put_string(device, "jobs");
	msgpack_pack_array(&device->packer, jobs);
}

static void put_job(struct kmod_device *device, const struct batch *batch, const struct job *job,
		    u32 patch_count)
{
	msgpack_pack_map(&device->packer, 2);
	kmod_put_string(device, "digest");
	(job->wants_digest ? msgpack_pack_true : msgpack_pack_false)(&device->packer);
	kmod_put_string(device, "patches");
	msgpack_pack_array(&device->packer, patch_count);
	for (u32 i = 0; i < patch_count; i++) {
		const struct patch *patch = &batch->patches.at[job->first_patch + i];

		msgpack_pack_map(&device->packer, 2);
		put_patch(device, patch->address, batch->patch_bytes.bytes + patch->offset,
			  patch->size);
	}
}

/* How many jobs, from `first` on, one request and its reply have room for. */
static size_t count_fitting(const struct kmod *kmod, const struct batch *batch, size_t first)
{
	size_t size = REQUEST_OVERHEAD, count = 0;

	for (; first + count < batch->jobs.count && count < ORDO_MAX_JOBS; count++) {
		const struct job *job = &batch->jobs.at[first + count];

		size += JOB_OVERHEAD;
		for (u32 i = 0; i < job->patch_count; i++)
			size += PATCH_OVERHEAD +
				(size_t)batch->patches.at[job->first_patch + i].size;
		if (size > ORDO_MAX_MESSAGE || job->patch_count > ORDO_MAX_PATCHES ||
		    ORDO_RUN_REPLY_SIZE(count + 1, kmod->image->output_size, batch->event_count) >
			    ORDO_MAX_MESSAGE)
			break;
	}
	return count;
}

/* Patches persist, so those of a job too large for a request can go ahead of it. */
static int begin_large_job(struct kmod *kmod, const struct batch *batch, const struct job *job,
			   struct buffer *why)
{
	for (u32 i = 0; i < job->patch_count; i++) {
		const struct patch *patch = &batch->patches.at[job->first_patch + i];
		int err = write_bytes(kmod, patch->address,
				      batch->patch_bytes.bytes + patch->offset, patch->size, why);

		if (err)
			return err;
	}
	begin_run(kmod, batch, 1);
	put_job(&kmod->device, batch, job, 0);
	return 0;
}

static void read_fault(const struct kmod *kmod, const msgpack_object *map, size_t first,
		       struct fault *fault)
{
	const msgpack_object *kind = kmod_get(map, "kind", MSGPACK_OBJECT_STR);

	*fault = (struct fault){
		.class = FAULT_EXCEPTION,
		.job = first + kmod_get_number(map, "job"),
		.instruction = kmod_get_number(map, "instruction"),
		.address = kmod_get_number(map, "address"),
		.has_address = kmod_get(map, "address", MSGPACK_OBJECT_POSITIVE_INTEGER),
	};
	if (kind)
		snprintf(fault->kind, sizeof(fault->kind), "%.*s", (int)kind->via.str.size,
			 kind->via.str.ptr);
	if (equals(fault->kind, "timeout")) {
		fault->class = FAULT_TIMEOUT;
		fault->limit = kmod->timeout_us / 1e6;
	} else if (equals(fault->kind, "interrupted")) {
		fault->class = FAULT_TIMEOUT;
		fault->limit = (double)kmod_get_number(map, "longest_us") / 1e6;
	}
}

static int refuse_reply(struct buffer *why)
{
	buffer_printf(why, "the module's reply does not match the request");
	return -EPROTO;
}

static int read_results(const struct kmod *kmod, const msgpack_object *reply, struct batch *batch,
			size_t first, size_t count, struct fault *fault, struct buffer *why)
{
	const msgpack_object *results = kmod_get(reply, "results", MSGPACK_OBJECT_ARRAY);
	const msgpack_object *failure = kmod_get(reply, "fault", MSGPACK_OBJECT_MAP);

	if (!results ||
	    (failure ? results->via.array.size >= count : results->via.array.size != count))
		return refuse_reply(why);
	for (size_t i = 0; i < results->via.array.size; i++) {
		const msgpack_object *result = &results->via.array.ptr[i];
		const msgpack_object *output = kmod_get(result, "output", MSGPACK_OBJECT_BIN);
		const msgpack_object *counts = kmod_get(result, "counts", MSGPACK_OBJECT_ARRAY);
		struct job *job = &batch->jobs.at[first + i];

		if (!output || output->via.bin.size != kmod->image->output_size ||
		    (counts ? counts->via.array.size : 0) != batch->event_count)
			return refuse_reply(why);
		for (size_t event = 0; counts && event < batch->event_count; event++)
			vec_push(&batch->counts, counts->via.array.ptr[event].via.u64);
		buffer_append(&batch->outputs, output->via.bin.ptr, output->via.bin.size);
		job->digest = kmod_get_number(result, "digest");
		job->retakes = kmod_get_number(result, "retakes");
	}
	if (!failure)
		return 0;
	read_fault(kmod, failure, first, fault);
	return -EFAULT;
}

/* Runs as many jobs from `*next` on as one request holds, and moves `*next` past them. */
static int run_some(struct kmod *kmod, struct batch *batch, size_t *next, struct fault *fault,
		    struct buffer *why)
{
	size_t first = *next, count = count_fitting(kmod, batch, first);
	const struct job *jobs = &batch->jobs.at[first];
	const msgpack_object *reply;
	int err = 0;

	if (count) {
		begin_run(kmod, batch, count);
		for (size_t i = 0; i < count; i++)
			put_job(&kmod->device, batch, &jobs[i], jobs[i].patch_count);
	} else {
		count = 1;
		err = begin_large_job(kmod, batch, jobs, why);
	}
	*next += count;
	if (err)
		return err;
	err = kmod_exchange(&kmod->device, &reply, why);
	if (err == -ENODATA)
		batch->refusal = (int)kmod_get_number(reply, "errno");
	return err ? err : read_results(kmod, reply, batch, first, count, fault, why);
}

static int kmod_run(struct backend *backend, struct batch *batch, struct fault *fault)
{
	struct buffer why = { 0 };
	int err = 0;

	for (size_t next = 0; !err && next < batch->jobs.count;)
		err = run_some((struct kmod *)backend, batch, &next, fault, &why);
	if (why.size)
		notice("%s", buffer_text(&why));
	buffer_free(&why);
	return err;
}

static void kmod_close(struct backend *backend)
{
	struct kmod *kmod = (struct kmod *)backend;

	if (kmod)
		kmod_device_close(&kmod->device);
	free(kmod);
}

static int kmod_open(const struct image *image, const struct backend_options *options,
		     struct backend **backend, struct buffer *why)
{
	struct kmod *kmod = xcalloc(1, sizeof(*kmod));
	double timeout_us = options->timeout > 0 ? options->timeout * 1e6 : ORDO_MAX_TIMEOUT_US;
	const msgpack_object *reply;
	int err;

	kmod->backend.ops = &backend_kmod;
	kmod->image = image;
	kmod->options = *options;
	kmod->timeout_us = (u32)CLAMP(timeout_us, ORDO_MIN_TIMEOUT_US, ORDO_MAX_TIMEOUT_US);

	err = kmod_device_open(&kmod->device, why);
	if (!err)
		err = load_image(kmod, why);
	if (!err) {
		/* A run of no jobs tries the core and the interrupt mode. */
		begin_run(kmod, &(struct batch){ 0 }, 0);
		err = kmod_exchange(&kmod->device, &reply, why);
	}
	if (err)
		kmod_close(&kmod->backend);
	else
		*backend = &kmod->backend;
	return err;
}

const struct backend_ops backend_kmod = {
	.name = "kmod",
	.open = kmod_open,
	.run = kmod_run,
	.close = kmod_close,
};
