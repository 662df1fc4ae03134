// SPDX-License-Identifier: GPL-2.0-or-later
/* One pass backwards over a region's order, for what the allocator must know of the future. */
#include "opt/allocation.h"

static enum keeping choose_keeping(const struct allocator *allocator, u16 index, u16 last_use)
{
	const struct node *node = index == NO_INDEX ? NULL : &allocator->region->nodes.at[index];

	if (!node || !node->is_repeatable || last_use > allocator->overwritten_at[index])
		return KEEPING_HELD;
	if ((allocator->plan->nodes[index].wishes & WISH_DEFER) &&
	    last_use < allocator->region->nodes.count)
		return KEEPING_DEFERRED;
	return node->operation.input_count ? KEEPING_HELD : KEEPING_REPEATABLE;
}

/* Returns whether it is the value's last. A deferred value's use is one of its inputs too. */
static bool add_use(struct allocator *allocator, u16 value, u16 position)
{
	struct life *life = &allocator->lives[value];
	u16 index = allocator->region->values.at[value].node;
	bool is_last = !life->next_use;

	if (allocation_next_use(allocator, value) == position)
		return false;
	if (is_last) {
		life->keeping = choose_keeping(allocator, index, position);
		life->end = position;
	}
	allocator->uses.at[allocator->uses.count] = (struct use_link){ position, life->next_use };
	life->next_use = allocator->uses.count++;
	if (life->keeping == KEEPING_DEFERRED)
		for (size_t i = 0; i < allocator->region->nodes.at[index].operation.input_count;
		     i++)
			add_use(allocator, allocator->region->nodes.at[index].inputs[i], position);
	return is_last;
}

static void add_exits(struct allocator *allocator)
{
	const struct region *region = allocator->region;
	const struct bundle *bundle = &allocator->graph->bundles.at[region->bundle_out];

	vec_for_each(binding, &region->exits) {
		location place = allocator->candidate->places[binding->port];
		struct life *life = &allocator->lives[binding->value];

		add_use(allocator, binding->value, region->nodes.count);
		life->exits_left++;
		if (is_slot(place)) {
			life->exit_slot = place;
			life->exit_bytes =
				bundle->ports.at[binding->port - bundle->first_port].bytes;
			allocator->is_exit_slot[place] = true;
			allocator->location_end = MAX(allocator->location_end, place + 1);
		} else {
			life->wish = place;
			allocator->claimed_from[place] = region->nodes.count;
		}
	}
}

static void find_overwrites(struct allocator *allocator)
{
	const struct region *region = allocator->region;

	memset(allocator->overwritten_at, 0xff, region->nodes.count * sizeof(u16));
	for (size_t position = region->nodes.count; position--;) {
		const struct node *node = &region->nodes.at[allocator->plan->order[position]];

		for (size_t i = 0; i < node->predecessors.count && node->operation.stores; i++)
			allocator->overwritten_at[node->predecessors.at[i]] = position;
	}
}

/* `awaited` has the value that each fixed register is next needed for. */
static void look_at(struct allocator *allocator, u16 position, u16 *awaited)
{
	u16 index = allocator->plan->order[position];
	const struct node *node = &allocator->region->nodes.at[index];
	const struct form *form = node->forms.at[MAX(allocator->plan->nodes[index].form, 1) - 1];
	struct life *result = &allocator->lives[node->outputs[0]];
	bool passes_register = form->tied[0] != NO_OPERAND;

	if (node->operation.output_count && result->keeping == KEEPING_DEFERRED)
		return;
	for (size_t i = 0; i < node->operation.output_count; i++) {
		struct life *life = &allocator->lives[node->outputs[i]];

		if (life->wish != REG_NONE)
			allocator->claimed_from[life->wish] = position;
		mask_for_each(reg, allocator->contested)
			if (awaited[reg] == node->outputs[i] && (life->wish == REG_NONE))
				life->wish = reg;
		if (form->fixed_outputs[i] != REG_NONE) {
			allocator->contested |= BIT(form->fixed_outputs[i]);
			awaited[form->fixed_outputs[i]] = NO_INDEX;
		}
	}
	for (s8 i = 0; i < node->operation.input_count; i++) {
		u16 value = plan_input(allocator->region, allocator->plan, index, i);
		bool may_be_tied = i == form->tied[0] ||
				   (node->forms.count > 1 && !allocator->plan->nodes[index].form);

		if (add_use(allocator, value, position) && passes_register && may_be_tied) {
			allocator->lives[value].wish = result->wish;
			allocator->lives[value].end = MAX(result->end, position);
		}
		if (form->fixed_inputs[i] != REG_NONE) {
			allocator->contested |= BIT(form->fixed_inputs[i]);
			awaited[form->fixed_inputs[i]] = value;
		}
	}
}

void allocation_look_ahead(struct allocator *allocator)
{
	const struct region *region = allocator->region;
	u16 awaited[MOST_REGISTERS];

	for (size_t i = 0; i < region->values.count; i++)
		allocator->lives[i] =
			(struct life){ .backup = NOWHERE, .exit_slot = NOWHERE, .wish = REG_NONE };
	memset(allocator->claimed_from, 0xff, sizeof(allocator->claimed_from));
	memset(awaited, 0xff, sizeof(awaited));
	allocator->contested = 0;
	vec_reserve(&allocator->uses,
		    1 + region->exits.count + 3 * MOST_INPUTS * region->nodes.count);
	allocator->uses.at[0] = (struct use_link){ NEVER };
	allocator->uses.count = 1;
	find_overwrites(allocator);
	add_exits(allocator);
	for (size_t position = region->nodes.count; position--;)
		look_at(allocator, position, awaited);
}
