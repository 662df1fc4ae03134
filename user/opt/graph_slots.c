// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/graph_slots.h"

#define MOST_SLOTS 1000
#define MIXED_CLASSES UINT8_MAX

struct access {
	s64 position;
	u16 size;
	u8 class; /* MIXED_CLASSES if a register cannot take its place */
	bool stores;
};

struct accesses {
	struct access *at;
	size_t count, room;
};

static u8 class_in_memory(const struct operation *operation)
{
	for (size_t i = 0; i < operation->output_count; i++)
		if (operation->outputs[i].reg == IN_MEMORY)
			return operation->outputs[i].class;
	for (size_t i = 0; i < operation->input_count; i++)
		if (operation->inputs[i].reg == IN_MEMORY)
			return operation->inputs[i].class;
	return MIXED_CLASSES;
}

static struct access describe_access(const struct graph *graph, const struct insn *insn,
				     const struct stack_note *note)
{
	struct access access = { note->position, MAX(insn->access_size, 1), MIXED_CLASSES,
				 insn->stores };
	struct operation operation;

	if (!operation_describe_apart(insn, note, &graph->dialect, &operation))
		return access;
	access.class = class_in_memory(&operation);
	/* In a register, a legacy store would leave the rest of a wider vector. */
	for (size_t i = 0; i < operation.output_count; i++)
		if (operation.outputs[i].reg == IN_MEMORY &&
		    operation.outputs[i].bytes > access.size)
			access.class = MIXED_CLASSES;
	free(operation.own);
	return access;
}

static int by_position(const void *a, const void *b)
{
	return COMPARE(((const struct access *)a)->position, ((const struct access *)b)->position);
}

static struct accesses list_accesses(const struct graph *graph, const struct stack_use *use)
{
	struct accesses accesses = { 0 };

	for (size_t i = 0; i < use->block_count; i++) {
		const struct stack_note *note = use->notes[i];

		vec_for_each(insn, &graph->function->blocks.at[i].insns) {
			if (note->names_stack && note->position < 0 && insn_accesses_memory(insn))
				vec_push(&accesses, describe_access(graph, insn, note));
			note++;
		}
	}
	vec_sort(&accesses, by_position);
	return accesses;
}

/* A slot is a value if all accesses start with it, are of one class, and store the whole of it. */
static const struct access *add_slot(struct frame_slots *slots, const struct access *first,
				     const struct access *end)
{
	struct frame_slot slot = { first->position, first->size, first->class,
				   first->class != MIXED_CLASSES };
	u16 least_stored = UINT16_MAX;
	const struct access *next = first;

	for (; next < end && next->position < slot.position + slot.size; next++) {
		slot.is_value &= next->position == slot.position && next->class == slot.class;
		slot.size = MIN(MAX(slot.size, next->position + next->size - slot.position),
				UINT16_MAX);
		least_stored = next->stores ? MIN(least_stored, next->size) : least_stored;
	}
	slot.is_value &= least_stored == slot.size;
	vec_push(slots, slot);
	return next;
}

static const char *keep_rest(struct graph *graph, const struct stack_use *use,
			     const struct frame_slots *slots)
{
	s64 low = use->is_shared ? use->deepest : INT64_MAX,
	    high = use->is_shared ? use->saves_end : INT64_MIN;

	vec_for_each(slot, slots) {
		if (slot->is_value)
			continue;
		if (use->is_shared ? slot->position + slot->size > high
				   : use->alignment && !is_realigned(slot->position))
			return "it keeps data among its saved registers";
		low = MIN(low, slot->position);
		high = MAX(high, slot->position + slot->size);
	}
	if (low == INT64_MAX)
		return NULL;
	graph->kept_low = use->is_shared && !use->deepest
				  ? -STACK_WORD
				  : position_aligned_down(low, use->alignment ?: STACK_ALIGNMENT);
	graph->kept_size =
		align_up(MAX(high - graph->kept_low, 0), use->alignment ?: STACK_ALIGNMENT);
	return NULL;
}

const char *frame_slots_find(struct graph *graph, const struct stack_use *use,
			     struct frame_slots *slots)
{
	struct accesses accesses = list_accesses(graph, use);
	/* Any local variable may be a volatile one. */
	bool keeps_locals = use->is_shared || graph->options.ordered_memory;
	u32 counts[2] = { 0 };

	for (const struct access *next = accesses.at; next && next < accesses.at + accesses.count;)
		next = add_slot(slots, next, accesses.at + accesses.count);
	vec_free(&accesses);
	for (size_t i = slots->count; i--;) {
		struct frame_slot *slot = &slots->at[i];

		slot->is_value &= !keeps_locals || slot->position >= use->saves_end;
		slot->is_value = slot->is_value && counts[slot->class] < MOST_SLOTS;
		if (slot->is_value)
			slot->place = slot_location(slot->class, counts[slot->class]++);
	}
	graph->location_end = slot_location(0, MAX(counts[0], counts[1]));
	if (use->is_shared && use->alignment)
		return "it realigns a stack that others can reach";
	return keep_rest(graph, use, slots);
}

static int by_slot(const void *position, const void *slot)
{
	return COMPARE(*(const s64 *)position, ((const struct frame_slot *)slot)->position);
}

location frame_slots_locate(const struct frame_slots *slots, const struct stack_note *note)
{
	const struct frame_slot *slot =
		note->names_stack && slots->count
			? bsearch(&note->position, slots->at, slots->count, sizeof(*slot), by_slot)
			: NULL;

	return slot && slot->is_value ? slot->place : NOWHERE;
}
