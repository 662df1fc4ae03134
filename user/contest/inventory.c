// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/inventory.h"

#include <xxhash.h>

#include "emit/reach.h"

static void add_function(struct inventory *inventory, const struct function *function)
{
	const struct section *section = &function->object->sections.at[function->section];

	inventory->fingerprint = XXH3_64bits_withSeed(section->bytes.bytes + function->start,
						      function->size, inventory->fingerprint);
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			u32 lanes;
			enum rounding rounding = arithmetic_rounding(insn, &lanes);

			inventory->roundings[rounding] += lanes;
		}
	}
}

struct inventory inventory_take(const struct function *function)
{
	struct inventory inventory = { 0 };
	struct reach reach;

	reach_find(function->object, &function->object->symbols.at[function->symbol], &reach);
	vec_for_each(part, &reach.parts)
		if (part->function)
			add_function(&inventory, part->function);
	reach_free(&reach);
	return inventory;
}

bool inventory_has_floating_point(const struct inventory *inventory)
{
	for (int i = 0; i < ROUNDINGS; i++)
		if (inventory->roundings[i])
			return true;
	return false;
}
