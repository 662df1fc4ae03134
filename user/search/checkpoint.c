// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/checkpoint.h"

#include "sched/equivalence.h"
#include "target/target.h"

static struct block *selected_block(const struct study *study, const struct function *function,
				    size_t selected)
{
	return &function->blocks.at[study->space->selected.at[selected].index];
}

static struct arrangement_record describe_arrangement(const struct study *study,
						      const struct function *function)
{
	struct arrangement_record record = { 0 };

	for (size_t i = 0; i < study->space->selected.count; i++) {
		__auto_type places = vec_add(&record.blocks);

		vec_for_each(insn, &selected_block(study, function, i)->insns) {
			__auto_type entry = vec_add(places);

			vec_push(entry, insn->origin);
			for (int use = 0; use < insn->use_count; use++)
				vec_push(entry, insn->uses[use].reg);
		}
	}
	return record;
}

static bool rearrange_block(struct block *block, const struct arrangement_record *record,
			    size_t selected)
{
	struct insn *insns = block->insns.at;
	size_t place = 0;

	if (selected >= record->blocks.count ||
	    record->blocks.at[selected].count != block->insns.count)
		return false;
	vec_for_each(entry, &record->blocks.at[selected]) {
		u8 regs[INSN_MAX_USES] = { 0 };
		size_t from = place;

		while (entry->count && from < block->insns.count &&
		       insns[from].origin != entry->at[0])
			from++;
		if (from == block->insns.count || entry->count != insns[from].use_count + 1U)
			return false;
		SWAP(insns[place], insns[from]);
		for (size_t i = 1; i < entry->count; i++)
			regs[i - 1] = (u64)entry->at[i] % REG_LIMIT;
		if (!isa.rename(&insns[place++], regs))
			return false;
	}
	return true;
}

int checkpoint_log(const struct study *study, const struct version *version)
{
	struct checkpoint_record checkpoint = { .placement = version->placement };
	int err;

	if (version->recipe.size) {
		checkpoint.recipe = xcalloc(2 * version->recipe.size + 1, 1);
		print_hex(checkpoint.recipe, version->recipe.bytes, version->recipe.size);
	} else {
		checkpoint.arrangement = describe_arrangement(study, version->function);
	}
	err = recording_append(study->recorder->log, &checkpoint);
	schema_free(checkpoint_record_schema(), &checkpoint);
	return err;
}

/* The first release stored rewrites as steps. A search goes on from the order before the first. */
struct version checkpoint_arrange(const struct study *study,
				  const struct checkpoint_record *checkpoint)
{
	const struct arrangement_record *record =
		checkpoint->steps.count ? checkpoint->steps.at : &checkpoint->arrangement;
	struct function *function = function_clone(study->space->function);

	for (size_t i = 0; i < study->space->selected.count; i++) {
		struct block *present = selected_block(study, function, i), block;

		block_copy(&block, present);
		if (rearrange_block(&block, record, i) &&
		    !equivalence_compare(present, &block, study->space->rules.strict_memory))
			SWAP(block, *present);
		block_free(&block);
	}
	return study_version(study, function, checkpoint->placement % CACHE_LINE);
}

struct buffer checkpoint_recipe(const struct checkpoint_record *checkpoint)
{
	struct buffer recipe = { 0 };

	for (const char *digits = checkpoint->recipe ?: ""; digits[0] && digits[1]; digits += 2)
		*buffer_extend(&recipe, 1) = strtoul((char[]){ digits[0], digits[1], 0 }, NULL, 16);
	return recipe;
}
