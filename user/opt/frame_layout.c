// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/frame_layout.h"

#include "target/target.h"

struct frame_layout frame_layout_make(const struct graph *graph, const struct frame_needs *needs)
{
	struct frame_layout layout = {
		graph,
		{ (needs->written & graph->callee_saved) | graph->always_saved,
		  graph->frame_pointer, graph->alignment, .has_rules = graph->function->frame },
		needs->pool,
		graph->uses_red_zone ? -RED_ZONE_BYTES : 0
	};
	u32 saves = STACK_WORD *
		    (regset_count(layout.shape.saves) + (graph->frame_pointer != REG_NONE));
	u32 size;

	layout.slots[1] = layout.kept + (s32)graph->kept_size;
	layout.pooled = layout.slots[1] + needs->slots[1] * graph->dialect.vector_bytes;
	layout.slots[0] = layout.pooled + STACK_WORD * __builtin_popcountll(needs->pool);
	size = MAX(layout.slots[0] + STACK_WORD * needs->slots[0], 0);
	if (graph->alignment)
		size = align_up(size, graph->alignment);
	else if (graph->has_calls || graph->kept_size || needs->slots[1])
		size = align_up(size + saves + STACK_WORD, STACK_ALIGNMENT) - saves - STACK_WORD;
	layout.shape.size = size;
	layout.return_address = (s32)(size + saves);
	return layout;
}

static struct memory_operand on_stack(s64 offset)
{
	return (struct memory_operand){ isa.stack_pointer, REG_NONE, 1, .offset = offset };
}

struct memory_operand frame_layout_slot(const struct frame_layout *layout, location slot)
{
	return on_stack(layout->slots[slot % 2] +
			(s64)slot_number(slot) *
				(slot % 2 ? layout->graph->dialect.vector_bytes : STACK_WORD));
}

struct memory_operand frame_layout_pooled(const struct frame_layout *layout, u8 entry)
{
	return on_stack(layout->pooled +
			STACK_WORD * __builtin_popcountll(layout->pool & (BIT(entry) - 1)));
}

void frame_layout_locate(const struct frame_layout *layout, struct memory_operand *operand)
{
	operand->base = isa.stack_pointer;
	if (operand->offset < 0) {
		operand->offset += layout->kept - layout->graph->kept_low;
	} else if (layout->shape.frame_pointer == REG_NONE) {
		operand->offset += layout->return_address;
	} else {
		operand->base = layout->shape.frame_pointer;
		operand->offset -= FRAME_POINTER_POSITION;
	}
}
