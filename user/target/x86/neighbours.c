// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/neighbours.h"

#include "base/bitset.h"
#include "target/x86/encode.h"

struct search {
	const struct function *function;
	struct distances found;
};

/* Decodes afresh at each symbol, in case data came before. */
void x86_sweep_neighbours(const struct function *function, u32 index,
			  void (*visit)(void *context, u32 index, u64 at,
					const struct shape *shape),
			  void *context)
{
	const struct section *section = &function->object->sections.at[index];
	size_t words = bitset_words(section->size);
	u64 *starts = bitset_new(section->size), next = 0;

	vec_for_each(symbol, &function->object->symbols)
		if (symbol->section == index && symbol->value < section->size)
			bitset_add(starts, symbol->value);
	for (u64 at = 0; at < section->size;) {
		struct shape shape = { .length = 1 };

		if (at >= next)
			next = MIN(bitset_next(starts, words, at + 1), section->size);
		if (index == function->section && at - function->start < function->size) {
			at = function->start + function->size;
			continue;
		}
		if (x86_measure(section->bytes.bytes + at, next - at, &shape))
			visit(context, index, at, &shape);
		at += shape.length;
	}
	free(starts);
}

static void add_distance(void *context, u32 index, u64 at, const struct shape *shape)
{
	struct search *search = context;
	const struct section *section = &search->function->object->sections.at[index];
	struct field field = shape->immediate.is_relative ? shape->immediate : shape->displacement;
	u64 offset = at + field.offset;

	if (field.is_relative && !section_relocation_at(section, offset) &&
	    at + shape->length + load_signed(section->bytes.bytes + offset, field.size) ==
		    search->function->start)
		*vec_add(&search->found) =
			(struct distance){ offset, field.size, shape->immediate.is_relative };
}

struct distances x86_distances_to_entry(const struct function *function)
{
	struct search search = { function };

	x86_sweep_neighbours(function, function->section, add_distance, &search);
	return search.found;
}

void x86_retarget_neighbours(const struct function *function, u8 *section, u64 new_start)
{
	struct distances distances = x86_distances_to_entry(function);

	vec_for_each(distance, &distances) {
		u8 *field = section + distance->offset;

		store_integer(field, distance->size,
			      load_signed(field, distance->size) + new_start - function->start);
	}
	vec_free(&distances);
}

void x86_forward_entry(const struct function *function, u8 *section, u64 new_start)
{
	const struct insn *first = function->blocks.at[0].insns.at;
	u64 at = function->start;

	if (x86_is_branch_target(first) && function->size >= first->length + (u64)X86_JUMP_LENGTH) {
		memcpy(section + at, first->bytes, first->length);
		at += first->length;
	}
	section[at] = X86_JUMP;
	store_integer(section + at + 1, X86_JUMP_LENGTH - 1, new_start - (at + X86_JUMP_LENGTH));
}
