// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/function.h"

void block_copy(struct block *to, const struct block *from)
{
	*to = *from;
	vec_copy(&to->insns, &from->insns);
	vec_copy(&to->successors, &from->successors);
}

void block_permute(struct block *block, const u16 *order)
{
	struct insn *before = xmemdup(block->insns.at, block->insns.count * sizeof(*before));

	for (size_t i = 0; i < block->insns.count; i++)
		block->insns.at[i] = before[order[i]];
	free(before);
}

void block_replace(struct block *block, size_t index, size_t removed, const struct insn *added,
		   size_t count)
{
	vec_reserve(&block->insns, block->insns.count + count);
	memmove(block->insns.at + index + count, block->insns.at + index + removed,
		(block->insns.count - index - removed) * sizeof(*added));
	memcpy(block->insns.at + index, added, count * sizeof(*added));
	block->insns.count += count - removed;
}

void block_free(struct block *block)
{
	vec_free(&block->insns);
	vec_free(&block->successors);
}

s64 function_block_at(const struct function *function, s64 offset)
{
	size_t low = 0, high = function->blocks.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (function->blocks.at[middle].origin < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < function->blocks.count && function->blocks.at[low].origin == offset ? (s64)low
											 : -1;
}

static const char *label_at(const struct object *object, struct place place)
{
	const struct section *labels = object_find_section(object, LABEL_SECTION);

	vec_for_each(symbol, &object->symbols)
		if (symbol->section == place.section && (s64)symbol->value == place.offset &&
		    *symbol->name)
			return symbol->name;
	for (size_t i = 0; labels && i < labels->relocations.count; i++) {
		const struct relocation *entry = &labels->relocations.at[i];
		struct place target = object_place(object, entry->symbol, entry->addend);

		if (target.section == place.section && target.offset == place.offset &&
		    entry->offset + sizeof(u64) < labels->bytes.size)
			return buffer_text(&labels->bytes) + entry->offset + sizeof(u64);
	}
	return NULL;
}

char *function_block_label(const struct function *function, u32 block)
{
	u32 origin = function->blocks.at[block].origin;
	struct place place = { function->section, (s64)(function->start + origin) };
	const char *label = origin ? label_at(function->object, place) : function->name;

	return label ? xstrdup(label) : xasprintf("%s+%#x", function->name, origin);
}

struct function *function_clone(const struct function *function)
{
	struct function *clone = xmemdup(function, sizeof(*function));

	if (function->pinned == function->detail)
		clone->pinned = clone->detail;
	vec_copy(&clone->inbound, &function->inbound);
	vec_copy(&clone->blocks, &function->blocks);
	for (size_t i = 0; i < function->blocks.count; i++)
		block_copy(&clone->blocks.at[i], &function->blocks.at[i]);
	return clone;
}

void function_free(struct function *function)
{
	if (!function)
		return;
	vec_for_each(block, &function->blocks)
		block_free(block);
	vec_free(&function->blocks);
	vec_free(&function->inbound);
	free(function);
}

void code_copy(struct code *to, const struct code *from)
{
	to->bytes = buffer_clone(&from->bytes);
	vec_copy(&to->relocations, &from->relocations);
	vec_copy(&to->blocks, &from->blocks);
	vec_copy(&to->rules, &from->rules);
	vec_copy(&to->origins, &from->origins);
	vec_copy(&to->waypoints, &from->waypoints);
}

void code_free(struct code *code)
{
	buffer_free(&code->bytes);
	vec_free(&code->relocations);
	vec_free(&code->blocks);
	vec_free(&code->rules);
	vec_free(&code->origins);
	vec_free(&code->waypoints);
}

/* A counted loop branches backwards, with perhaps a guard before it. Data may decide all else. */
bool function_may_branch_on_data(const struct function *function)
{
	bool has_loop = false, has_branch = false;

	vec_for_each(block, &function->blocks) {
		const struct insn *last = block_last(block);
		bool is_backward = insn_target_block(last) <= block - function->blocks.at;

		if (last->flow == FLOW_INDIRECT ||
		    (last->flow == FLOW_BRANCH && block->loop_depth && !is_backward))
			return true;
		has_loop |= block->loop_depth;
		has_branch |= last->flow == FLOW_BRANCH;
	}
	return has_branch && !has_loop;
}
