// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/jobs.h"

void jobs_add(struct harness *harness, struct stub_input input, bool wants_digest)
{
	struct batch *batch = &harness->batch;
	u32 first = batch->jobs.count ? vec_last(&batch->jobs)->first_patch +
						vec_last(&batch->jobs)->patch_count
				      : 0;

	if (!batch->jobs.count || memcmp(&input, &harness->input, sizeof(input)) != 0)
		batch_add_patch(batch, harness->linked.stub_input, &input, sizeof(input));
	harness->input = input;
	*vec_add(&batch->jobs) = (struct job){ first, batch->patches.count - first, wants_digest };
}

int jobs_run(struct harness *harness, struct fault *fault)
{
	return harness->backend->ops->run(harness->backend, &harness->batch, fault);
}

struct stub_output jobs_output(const struct harness *harness, size_t job)
{
	struct stub_output output;

	memcpy(&output, harness->batch.outputs.bytes + job * sizeof(output), sizeof(output));
	return output;
}

/* Of an unknown type, a word may be a leftover address of the code or the stack, which both move.
 */
static u64 unless_moving(const struct harness *harness, u64 word)
{
	const struct slot *slot = &harness->slot;

	if (word - harness->linked.slot < slot_size_for(slot->function) ||
	    word - slot->home - 1 < slot->function->size ||
	    harness->linked.image.stack_top - word < IMAGE_PAGE * (u64)256)
		return 0;
	return word;
}

struct outcome jobs_outcome(const struct harness *harness, size_t job)
{
	static const struct stub_result masks[TYPE_COUNT] = {
		[TYPE_UNKNOWN] = { ~0UL, ~0UL, { ~0UL, ~0UL }, { ~0UL, ~0UL } },
		[TYPE_I8] = { UINT8_MAX },
		[TYPE_I16] = { UINT16_MAX },
		[TYPE_I32] = { UINT32_MAX },
		[TYPE_I64] = { ~0UL },
		[TYPE_I128] = { ~0UL, ~0UL },
		[TYPE_F32] = { .xmm0 = { UINT32_MAX } },
		[TYPE_F64] = { .xmm0 = { ~0UL } },
		[TYPE_F80] = { .xmm0 = { ~0UL, UINT16_MAX } },
		[TYPE_VECTOR] = { .xmm0 = { ~0UL, ~0UL } },
	};
	const struct stub_result *mask = &masks[harness->workload->returns];
	struct stub_result result = jobs_output(harness, job).result;

	result.rax &= mask->rax;
	result.rdx &= mask->rdx;
	for (int i = 0; i < 2; i++) {
		result.xmm0[i] &= mask->xmm0[i];
		result.xmm1[i] &= mask->xmm1[i];
	}
	if (harness->workload->returns == TYPE_UNKNOWN) {
		result.rax = unless_moving(harness, result.rax);
		result.rdx = unless_moving(harness, result.rdx);
	}
	return (struct outcome){ result, harness->batch.jobs.at[job].digest };
}

int jobs_rewind(struct harness *harness, struct fault *fault)
{
	struct batch *undo = &harness->undo;

	if (!undo->jobs.count) {
		for (size_t i = 0; i < undo->patches.count / 2; i++)
			SWAP(undo->patches.at[i], undo->patches.at[undo->patches.count - 1 - i]);
		batch_add_patch(undo, harness->linked.stub_input, &(struct stub_input){ 0 },
				sizeof(struct stub_input));
		*vec_add(&undo->jobs) = (struct job){ 0, undo->patches.count };
	}
	buffer_truncate(&harness->batch.outputs, 0);
	harness->batch.counts.count = 0;
	return harness->backend->ops->run(harness->backend, undo, fault);
}

void jobs_clear(struct harness *harness)
{
	batch_clear(&harness->batch);
	batch_clear(&harness->undo);
}
