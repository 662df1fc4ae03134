// SPDX-License-Identifier: GPL-2.0-or-later
/* The dependency model: which pairs of instructions must keep their order. */
#include "base/table.h"
#include "sched/alias.h"
#include "sched/dag.h"
#include "sched/flow.h"

#define NONE UINT32_MAX

/* What has happened to a register or a flag since the last write that mattered. */
struct history {
	u32 writer;
	VEC(u32) readers;
	VEC(u32) dead_writers; /* of a flag */
};

struct builder {
	const struct block *block;
	const struct webs *webs;
	struct dag_rules rules;
	struct dag *dag;
	struct history *histories; /* by register and flag, then by web */
	regset *live;
	struct access *accesses;
	VEC(u32) memory_users; /* since the last barrier */
	u32 last_barrier, last_flag_writer;
	struct table looks;
	u32 *last_with_look;
};

#define FIRST_WEB_HISTORY (REG_LIMIT + FLAG_LIMIT)

static void order_unless_implied(struct builder *builder, u32 from, u32 to, enum edge_kind kind)
{
	if (from != NONE && !dag_precedes(builder->dag, from, to))
		dag_add_edge(builder->dag, from, to, kind);
}

static struct history *history_of(const struct builder *builder, u32 index, int use)
{
	const struct webs *webs = builder->webs;

	if (webs && !web_is_fixed(&webs->all.at[webs->of_use[index][use]]))
		return &builder->histories[FIRST_WEB_HISTORY + webs->of_use[index][use]];
	return &builder->histories[builder->block->insns.at[index].uses[use].reg];
}

static void note_read(struct builder *builder, struct history *history, u32 index,
		      enum edge_kind kind)
{
	if (history->writer != NONE)
		dag_add_edge(builder->dag, history->writer, index, kind);
	if (!history->readers.count || *vec_last(&history->readers) != index)
		vec_push(&history->readers, index);
}

static void add_register_edges(struct builder *builder, const struct insn *insn, u32 index)
{
	for (int i = 0; i < insn->use_count; i++)
		if (insn->uses[i].role & (USE_READ | USE_MERGE))
			note_read(builder, history_of(builder, index, i), index, EDGE_FLOW);
	for (int i = 0; i < insn->use_count; i++) {
		struct history *history = history_of(builder, index, i);

		if (!(insn->uses[i].role & USE_WRITE))
			continue;
		if (history->writer != NONE)
			dag_add_edge(builder->dag, history->writer, index, EDGE_OUTPUT);
		vec_for_each(reader, &history->readers)
			dag_add_edge(builder->dag, *reader, index, EDGE_ANTI);
		history->writer = index;
		history->readers.count = 0;
	}
}

/* A write that nothing reads only has to stay between the same two live ranges. */
static void note_flag_write(struct builder *builder, struct history *history, u32 index,
			    bool is_live)
{
	for (size_t i = history->readers.count; i-- && !builder->rules.ignore_flags;)
		order_unless_implied(builder, history->readers.at[i], index, EDGE_FLAG);
	if (!is_live) {
		vec_push(&history->dead_writers, index);
		return;
	}
	for (size_t i = history->dead_writers.count; i-- && !builder->rules.ignore_flags;)
		order_unless_implied(builder, history->dead_writers.at[i], index, EDGE_FLAG);
	history->writer = index;
	history->readers.count = history->dead_writers.count = 0;
}

static void add_flag_edges(struct builder *builder, const struct insn *insn, u32 index)
{
	regset live_after = builder->live[index + 1];

	regset_for_each(flag, (insn->reads | (insn->merges & live_after)) & ANY_FLAG)
		note_read(builder, &builder->histories[flag], index, EDGE_FLAG);
	if (builder->rules.strict_flags && (insn->writes & ANY_FLAG)) {
		order_unless_implied(builder, builder->last_flag_writer, index, EDGE_FLAG);
		builder->last_flag_writer = index;
	}
	regset_for_each(flag, insn->writes & ANY_FLAG)
		note_flag_write(builder, &builder->histories[flag], index, live_after & REG(flag));
}

static void add_memory_edges(struct builder *builder, const struct insn *insn, u32 index)
{
	if (!insn_accesses_memory(insn))
		return;
	for (size_t i = builder->memory_users.count; i--;) {
		u32 earlier = builder->memory_users.at[i];
		const struct insn *other = &builder->block->insns.at[earlier];

		if (dag_precedes(builder->dag, earlier, index))
			continue;
		if (builder->rules.strict_memory ||
		    ((insn->stores || other->stores) &&
		     alias_may_overlap(insn, &builder->accesses[index], other,
				       &builder->accesses[earlier])))
			dag_add_edge(builder->dag, earlier, index, EDGE_MEMORY);
	}
	vec_push(&builder->memory_users, index);
}

static void add_barrier_edges(struct builder *builder, const struct insn *insn, u32 index)
{
	bool is_barrier = insn->barrier || insn_ends_block(insn);

	for (u32 earlier = index - 1; is_barrier && earlier != builder->last_barrier; earlier--)
		order_unless_implied(builder, earlier, index, EDGE_BARRIER);
	order_unless_implied(builder, builder->last_barrier, index, EDGE_BARRIER);
	if (is_barrier) {
		builder->last_barrier = index;
		builder->memory_users.count = 0;
	}
}

struct look {
	u8 bytes[INSN_MAX_LENGTH + 1];
	s64 targets[INSN_MAX_FIXUPS], addends[INSN_MAX_FIXUPS];
};

static void add_twin_edge(struct builder *builder, const struct insn *insn, u32 index)
{
	struct look look = { 0 };
	size_t known = builder->looks.count;
	u32 number;

	memcpy(look.bytes, insn->bytes, insn->length);
	for (int i = 0; i < insn->fixup_count; i++) {
		look.targets[i] = insn->fixups[i].target;
		look.addends[i] = insn->fixups[i].addend;
	}
	number = table_add(&builder->looks, &look);
	if (number < known)
		order_unless_implied(builder, builder->last_with_look[number], index, EDGE_TWIN);
	builder->last_with_look[number] = index;
}

void dag_build(const struct block *block, struct dag_rules rules, const struct webs *webs,
	       struct dag *dag)
{
	size_t history_count = FIRST_WEB_HISTORY + (webs ? webs->all.count : 0);
	struct builder builder = { block,
				   webs,
				   rules,
				   dag,
				   .histories = xcalloc(history_count, sizeof(struct history)),
				   .live = flow_live_in_block(block),
				   .accesses = alias_find_accesses(block),
				   .last_barrier = NONE,
				   .last_flag_writer = NONE,
				   .looks = { sizeof(struct look) },
				   .last_with_look = xcalloc(block->insns.count, sizeof(u32)) };

	for (size_t i = 0; i < history_count; i++)
		builder.histories[i].writer = NONE;
	dag_init(dag, block->insns.count);
	for (u32 i = 0; i < block->insns.count; i++) {
		const struct insn *insn = &block->insns.at[i];

		add_register_edges(&builder, insn, i);
		add_flag_edges(&builder, insn, i);
		add_memory_edges(&builder, insn, i);
		add_barrier_edges(&builder, insn, i);
		if (!webs)
			add_twin_edge(&builder, insn, i);
	}
	dag_finish(dag);

	for (size_t i = 0; i < history_count; i++) {
		vec_free(&builder.histories[i].readers);
		vec_free(&builder.histories[i].dead_writers);
	}
	free(builder.histories);
	free(builder.live);
	free(builder.accesses);
	free(builder.last_with_look);
	vec_free(&builder.memory_users);
	table_free(&builder.looks);
}
