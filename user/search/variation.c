// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/variation.h"

#include "sched/equivalence.h"
#include "sched/flow.h"
#include "sched/pipeline.h"
#include "target/x86/encode.h"
#include "target/x86/peephole.h"

/* Each makes another copy of the loop, and all must fit the slot. */
#define MOST_PIPELININGS 2

u32 variation_block(const struct space *space, const struct function *function, u32 block)
{
	return pipeline_block_index(space->input, function->blocks.count, space->hot_block, block);
}

struct variation variation_first(const struct space *space)
{
	return (struct variation){ function_clone(space->function), json_array() };
}

struct variation variation_rearranged(const struct variation *from, const struct function *function)
{
	return (struct variation){ function_clone(function), json_incref(from->steps) };
}

void variation_free(struct variation *variation)
{
	function_free(variation->function);
	json_decref(variation->steps);
	*variation = (struct variation){ 0 };
}

/* For each instruction of each selected block: its origin, and then its registers. */
static json_t *arrangement_to_json(const struct space *space, const struct function *function)
{
	json_t *blocks = json_array();

	vec_for_each(selected, &space->selected) {
		json_t *list = json_array();

		vec_for_each(insn,
			     &function->blocks.at[variation_block(space, function, selected->index)]
				      .insns) {
			json_t *entry = json_pack("[i]", insn->origin);

			for (int i = 0; i < insn->use_count; i++)
				json_array_append_new(entry, json_integer(insn->uses[i].reg));
			json_array_append_new(list, entry);
		}
		json_array_append_new(blocks, list);
	}
	return blocks;
}

static size_t size_of(const struct block *block)
{
	size_t size = 0;

	vec_for_each(insn, &block->insns)
		size += insn->length;
	return size;
}

static size_t apply_rule(struct function *function, u32 index, const struct rewrite *rewrite,
			 bool ordered_memory)
{
	struct block *block = &function->blocks.at[index];
	size_t rule = 0, applied = 0;

	while (rule < peephole_count() && !equals(peephole_name(rule), rewrite->name))
		rule++;
	for (size_t i = 0; i < rewrite->place_count && rule < peephole_count() && !function->pinned;
	     i++) {
		size_t before = size_of(block);

		if (rewrite->places[i] >= block->insns.count ||
		    !peephole_apply(rule, block, rewrite->places[i], ordered_memory))
			continue;
		applied++;
		if (rewrite->pads && size_of(block) < before)
			peephole_pad(block, rewrite->places[i], before - size_of(block));
	}
	/* Origins tell instructions apart, and these no longer are the input's. */
	for (size_t i = 0; i < block->insns.count; i++)
		block->insns.at[i].origin = function->size + i;
	flow_find_liveness(function);
	return applied;
}

static size_t apply(const struct space *space, struct function *function,
		    const struct rewrite *rewrite)
{
	u32 index = variation_block(space, function, rewrite->block);

	if (!equals(rewrite->name, REWRITE_PIPELINE))
		return apply_rule(function, index, rewrite, space->rules.strict_memory);
	return rewrite->block == space->hot_block && rewrite->place_count == 1 &&
	       index - rewrite->block < MOST_PIPELININGS &&
	       pipeline_loop(function, index, rewrite->places[0], space->rules);
}

size_t variation_rewrite(const struct space *space, const struct variation *from,
			 const struct rewrite *rewrite, struct variation *to)
{
	struct function *function = function_clone(from->function);
	size_t applied = apply(space, function, rewrite);
	json_t *places;

	if (!applied) {
		function_free(function);
		return 0;
	}
	places = json_array();
	for (size_t i = 0; i < rewrite->place_count; i++)
		json_array_append_new(places, json_integer(rewrite->places[i]));
	*to = (struct variation){ function, json_copy(from->steps) };
	json_array_append_new(to->steps,
			      json_pack("{sosssisosb}", "blocks",
					arrangement_to_json(space, from->function), "rewrite",
					rewrite->name, "block", rewrite->block, "places", places,
					"pads", rewrite->pads));
	return applied;
}

json_t *variation_to_json(const struct space *space, const struct variation *variation)
{
	return json_pack("{sOso}", "steps", variation->steps, "blocks",
			 arrangement_to_json(space, variation->function));
}

static bool rearrange_block(struct block *block, const json_t *list)
{
	struct insn *insns = block->insns.at;

	if (json_array_size(list) != block->insns.count)
		return false;
	for (size_t place = 0; place < block->insns.count; place++) {
		const json_t *entry = json_array_get(list, place);
		u8 regs[INSN_MAX_USES] = { 0 };
		size_t from = place;

		while (from < block->insns.count &&
		       insns[from].origin != json_integer_value(json_array_get(entry, 0)))
			from++;
		if (from == block->insns.count)
			return false;
		SWAP(insns[place], insns[from]);
		for (size_t i = 0; i < insns[place].use_count; i++)
			regs[i] = (u64)json_integer_value(json_array_get(entry, i + 1)) % REG_LIMIT;
		if (!x86_rename(&insns[place], regs))
			return false;
	}
	return true;
}

static bool rearrange(const struct space *space, struct function *function, const json_t *blocks)
{
	bool succeeded = true;

	for (size_t i = 0; i < space->selected.count && succeeded; i++) {
		struct block *present =
			&function->blocks
				 .at[variation_block(space, function, space->selected.at[i].index)];
		struct block block;

		block_copy(&block, present);
		succeeded = rearrange_block(&block, json_array_get(blocks, i)) &&
			    !equivalence_compare(present, &block, space->rules.strict_memory);
		if (succeeded)
			SWAP(block, *present);
		block_free(&block);
	}
	return succeeded;
}

static bool repeat_step(const struct space *space, struct variation *variation, const json_t *step)
{
	const json_t *list = json_object_get(step, "places");
	u32 *places = xcalloc(json_array_size(list), sizeof(u32));
	struct rewrite rewrite = { json_get_text(step, "rewrite"),
				   (u64)json_get_integer(step, "block") %
					   space->input->blocks.count,
				   places, json_array_size(list),
				   json_is_true(json_object_get(step, "pads")) };
	struct variation next;
	bool succeeded;

	for (size_t i = 0; i < rewrite.place_count; i++)
		places[i] = json_integer_value(json_array_get(list, i));
	succeeded = rearrange(space, variation->function, json_object_get(step, "blocks")) &&
		    variation_rewrite(space, variation, &rewrite, &next);
	if (succeeded) {
		variation_free(variation);
		*variation = next;
	}
	free(places);
	return succeeded;
}

struct variation variation_from_json(const struct space *space, const json_t *stored)
{
	const json_t *steps = json_object_get(stored, "steps");
	struct variation variation = variation_first(space);

	for (size_t i = 0; i < json_array_size(steps); i++)
		if (!repeat_step(space, &variation, json_array_get(steps, i)))
			return variation;
	rearrange(space, variation.function, json_object_get(stored, "blocks"));
	return variation;
}
