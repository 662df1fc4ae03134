// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/describe.h"

#include "sched/selection.h"
#include "target/machine.h"
#include "target/target.h"

static char *describe_count(const mpz_t count)
{
	struct buffer text = { 0 };

	count_print(count, &text);
	return (char *)text.bytes;
}

struct words describe_block(const struct function *function, u32 block)
{
	struct words lines = { 0 };

	vec_for_each(insn, &function->blocks.at[block].insns) {
		char *text = isa.describe(function, insn);

		words_add(&lines, text);
		free(text);
	}
	return lines;
}

static struct block_record describe_graph(const struct space *space,
					  const struct selected_block *selected, bool is_selected)
{
	const struct block *block = &space->function->blocks.at[selected->index];
	struct block_record record = { selected->index,
				       function_block_label(space->function, selected->index),
				       is_selected,
				       block->loop_depth,
				       .schedules = describe_count(selected->orders.count),
				       selected->orders.exact };

	vec_copy(&record.successors, &block->successors);
	vec_for_each(insn, &block->insns) {
		char bytes[2 * INSN_MAX_LENGTH + 1];

		print_hex(bytes, insn->bytes, insn->length);
		*vec_add(&record.instructions) =
			(struct insn_record){ insn - block->insns.at,
					      isa.describe(space->function, insn), xstrdup(bytes),
					      insn->origin, insn->barrier };
	}
	vec_for_each(edge, &selected->dag.edges)
		*vec_add(&record.edges) =
			(struct edge_record){ edge->from, edge->to, edge_kind_name(edge->kind) };
	if (is_selected)
		record.input = describe_block(space->input, selected->index);
	return record;
}

struct space_record describe_space(const struct space *space, const struct space *others)
{
	const struct function *function = space->function;
	struct space_record record = { xstrdup(function->name), describe_count(space->count),
				       space->exact,
				       function->pinned ? xstrdup(function->pinned) : NULL,
				       .ordered_memory = space->rules.strict_memory };
	size_t next = 0;

	for (u32 i = 0; i < function->blocks.count; i++) {
		if (next < space->selected.count && space->selected.at[next].index == i)
			vec_push(&record.blocks,
				 describe_graph(space, &space->selected.at[next++], true));
		else if (others)
			vec_push(&record.blocks,
				 describe_graph(others, &others->selected.at[i], false));
	}
	regset_for_each(reg, function->saved)
		words_add(&record.saved, isa.register_name(reg));
	return record;
}

struct calibration_record describe_calibration(const struct harness *harness,
					       const struct workload *workload)
{
	const struct calibration *calibration = harness_calibration(harness);
	const struct counting *counting = harness_counting(harness);
	struct calibration_record record = {
		.backend = harness_backend(harness),
		.unit = calibration_unit(calibration),
		.calls = calibration->calls,
		.warmup = calibration->warmup,
		.ticks_per_second = calibration->ticks_per_second,
		.ticks_per_cycle = calibration->ticks_per_cycle,
		.overhead = calibration->overhead,
		.canary_floor = calibration->canary_floor,
		.sample_seconds = calibration->sample_seconds,
		.cycle_overhead = calibration->cycle_overhead,
		.metronome = calibration->metronome,
		.passes = counting->list.columns.count ? counting->passes.count : 0,
		.neighbour = calibration->has_neighbour,
		.windows = workload->rotation.windows,
		.copies = workload->rotation.copies,
		.prepares = workload->rotation.prepares,
	};

	vec_for_each(column, &counting->list.columns)
		words_add(&record.events, *column);
	return record;
}

struct calibration calibration_from_record(const struct calibration_record *record, double seconds)
{
	return (struct calibration){
		.calls = record->calls,
		.warmup = record->warmup,
		.ticks_per_second = record->ticks_per_second,
		.ticks_per_cycle = record->ticks_per_cycle,
		.overhead = record->overhead,
		.canary_floor = record->canary_floor,
		.metronome = record->metronome,
		.sample_seconds = record->sample_seconds,
		.epoch = machine_ticks() - (u64)(seconds * record->ticks_per_second),
		.counts_cycles = equals(record->unit, "cycles"),
		.cycle_overhead = record->cycle_overhead,
		.has_neighbour = record->neighbour,
	};
}

struct rotation rotation_from_record(const struct calibration_record *record)
{
	return (struct rotation){ record->windows, record->copies, record->prepares };
}
