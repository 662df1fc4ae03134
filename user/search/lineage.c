// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/lineage.h"

#include "sched/equivalence.h"
#include "sched/flow.h"
#include "sched/pipeline.h"
#include "target/target.h"

/* Each makes another copy of the loop, and all must fit the slot. */
#define MOST_PIPELININGS 2

static struct block *selected_block(const struct study *study, const struct function *function,
				    size_t selected)
{
	return &function->blocks.at[study_block(study, function,
						study->space->selected.at[selected].index)];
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

static size_t size_of(const struct block *block)
{
	size_t size = 0;

	vec_for_each(insn, &block->insns)
		size += insn->length;
	return size;
}

static bool apply_rule(struct function *function, u32 index, const struct rewrite_record *rewrite,
		       bool ordered_memory)
{
	struct block *block = &function->blocks.at[index];
	size_t rule = 0, applied = 0;

	while (rule < isa.peephole_count() && !equals(isa.peephole_name(rule), rewrite->rewrite))
		rule++;
	if (rule == isa.peephole_count() || function->pinned)
		return false;
	vec_for_each(place, &rewrite->places) {
		size_t before = size_of(block);

		if (*place >= block->insns.count ||
		    !isa.peephole_apply(rule, block, *place, ordered_memory))
			continue;
		applied++;
		if (rewrite->pads && size_of(block) < before)
			isa.pad(block, *place, before - size_of(block));
	}
	/* Origins tell instructions apart, and these no longer are the input's. */
	for (size_t i = 0; i < block->insns.count; i++)
		block->insns.at[i].origin = function->size + i;
	flow_find_liveness(function);
	return applied;
}

static bool apply(const struct study *study, struct function *function,
		  const struct rewrite_record *rewrite)
{
	const struct space *space = study->space;
	u32 index = study_block(study, function, rewrite->block);

	if (!equals(rewrite->rewrite, REWRITE_PIPELINE))
		return apply_rule(function, index, rewrite, space->rules.strict_memory);
	return rewrite->block == space->hot_block && rewrite->places.count == 1 &&
	       index - rewrite->block < MOST_PIPELININGS &&
	       pipeline_loop(function, index, rewrite->places.at[0], space->rules);
}

static void keep_steps(struct lineage *lineage, size_t count)
{
	while (lineage->steps.count > count)
		schema_free(rewrite_record_schema(), &lineage->steps.at[--lineage->steps.count]);
}

bool lineage_rewrite(struct lineage *lineage, const struct study *study, const struct version *from,
		     const struct rewrite_record *rewrite, struct version *to)
{
	struct function *function = function_clone(from->function);
	struct rewrite_record step = *rewrite;

	if (!apply(study, function, rewrite)) {
		function_free(function);
		return false;
	}
	step.before = describe_arrangement(study, from->function);
	vec_copy(&step.places, &rewrite->places);
	keep_steps(lineage, from->rewrites);
	vec_push(&lineage->steps, step);
	*to = study_version(study, function, from->placement);
	to->rewrites = lineage->steps.count;
	return true;
}

u64 lineage_count(const struct lineage *lineage, const struct version *version, const char *rewrite)
{
	u64 places = 0;

	for (size_t i = 0; i < version->rewrites; i++)
		if (equals(lineage->steps.at[i].rewrite, rewrite))
			places += lineage->steps.at[i].places.count;
	return places;
}

int lineage_log(const struct lineage *lineage, const struct study *study,
		const struct version *version)
{
	struct checkpoint_record checkpoint = { { lineage->steps.at, version->rewrites },
						describe_arrangement(study, version->function),
						version->placement };
	int err = recording_append(study->recorder->log, &checkpoint);

	schema_free(arrangement_record_schema(), &checkpoint.arrangement);
	return err;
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

static bool rearrange(const struct study *study, struct version *version,
		      const struct arrangement_record *record)
{
	bool succeeded = true;

	for (size_t i = 0; i < study->space->selected.count && succeeded; i++) {
		struct block *present = selected_block(study, version->function, i), block;

		block_copy(&block, present);
		succeeded =
			rearrange_block(&block, record, i) &&
			!equivalence_compare(present, &block, study->space->rules.strict_memory);
		if (succeeded)
			SWAP(block, *present);
		block_free(&block);
	}
	isa.layout(version->function, &version->code);
	return succeeded;
}

struct version lineage_restore(struct lineage *lineage, const struct study *study,
			       const struct checkpoint_record *checkpoint)
{
	struct version version = study_version(study, function_clone(study->space->function),
					       checkpoint->placement % CACHE_LINE);

	vec_for_each(step, &checkpoint->steps) {
		struct version next;

		if (step->block >= study->space->input->blocks.count ||
		    !rearrange(study, &version, &step->before) ||
		    !lineage_rewrite(lineage, study, &version, step, &next))
			return version;
		version_free(&version);
		version = next;
	}
	rearrange(study, &version, &checkpoint->arrangement);
	return version;
}

void lineage_free(struct lineage *lineage)
{
	keep_steps(lineage, 0);
	vec_free(&lineage->steps);
}
