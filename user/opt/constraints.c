// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the constraints of a block. */
#include "opt/constraints.h"

#include "sched/flow.h"
#include "target/target.h"

#define NONE UINT32_MAX

static void add_webs(struct constraints *constraints, u32 index)
{
	const struct insn *insn = &constraints->block.insns.at[index];
	struct insn_constraints *own = &constraints->of_insn[index];

	for (int use = 0; use < insn->use_count; use++) {
		u32 web = constraints->webs.of_use[index][use];
		int slot = 0;

		while (slot < own->web_count && own->webs[slot] != web)
			slot++;
		own->webs[slot] = web;
		own->web_count = MAX(own->web_count, slot + 1);
	}
}

static void join_groups(struct constraints *constraints, u32 writer, u32 reader)
{
	u16 a = constraints->of_insn[writer].flag_group,
	    b = constraints->of_insn[reader].flag_group;

	for (u32 i = MAX(a, b); a != b && i <= reader; i++)
		if (constraints->of_insn[i].flag_group == MAX(a, b))
			constraints->of_insn[i].flag_group = MIN(a, b);
}

static void count_reader(struct constraints *constraints, u32 writer, u64 flag)
{
	(writer == NONE ? constraints->incoming_flag_readers
			: constraints->of_insn[writer].flag_readers)[flag]++;
}

static void describe_pieces(struct constraints *constraints)
{
	regset *live = flow_live_in_block(&constraints->block);
	u32 writers[FLAG_LIMIT];

	for (int flag = 0; flag < FLAG_LIMIT; flag++)
		writers[flag] = NONE;
	for (u32 i = 0; i < constraints->size; i++) {
		const struct insn *insn = &constraints->block.insns.at[i];
		struct insn_constraints *own = &constraints->of_insn[i];

		own->flags_read = regset_flags(insn->reads | (insn->merges & live[i + 1]));
		own->flags_written = regset_flags(insn->writes);
		own->flag_group = i;
		own->latency = isa.latency(insn);
		add_webs(constraints, i);
		mask_for_each(flag, own->flags_read) {
			count_reader(constraints, writers[flag], flag);
			if (writers[flag] != NONE)
				join_groups(constraints, writers[flag], i);
		}
		mask_for_each(flag, own->flags_written)
			writers[flag] = i;
	}
	mask_for_each(flag, regset_flags(constraints->block.live_out))
		count_reader(constraints, writers[flag], flag);
	free(live);
}

/* The instructions that must have run before the live range that `head` starts can end. */
static void find_needs(const struct constraints *constraints, const struct dag *flow, u32 head,
		       u64 flag, u64 *needs)
{
	memset(needs, 0, flow->words * sizeof(u64));
	for (u32 i = head + 1; i < constraints->size; i++) {
		const struct insn_constraints *own = &constraints->of_insn[i];

		if (own->flags_read & BIT(flag))
			bitset_unite(needs, flow->ancestors + i * flow->words, flow->words);
		if (own->flags_written & ~own->flags_read & BIT(flag))
			return;
	}
	if (constraints->block.live_out & REG(REG_LIMIT + flag))
		memset(needs, 0xff, flow->words * sizeof(u64));
}

/* A live range that began before a writer that it needs could never end, so such writers go first.
 */
static void build_graph(struct constraints *constraints, struct dag_rules rules)
{
	u64 *needs = bitset_new(constraints->size);
	struct dag flow;

	rules.ignore_flags = true;
	dag_build(&constraints->block, rules, &constraints->webs, &flow);
	dag_init(&constraints->dag, constraints->size);
	for (u32 i = 0; i < constraints->size; i++) {
		const struct insn_constraints *own = &constraints->of_insn[i];

		for (u32 edge = flow.predecessor_starts[i]; edge < flow.predecessor_starts[i + 1];
		     edge++)
			dag_add_edge(&constraints->dag, flow.edges.at[edge].from, i,
				     flow.edges.at[edge].kind);
		mask_for_each(flag, own->flags_written & ~own->flags_read) {
			if (!own->flag_readers[flag])
				continue;
			find_needs(constraints, &flow, i, flag, needs);
			for (u32 earlier = i; earlier--;)
				if (bitset_has(needs, earlier) &&
				    !dag_precedes(&constraints->dag, earlier, i) &&
				    (constraints->of_insn[earlier].flags_written & BIT(flag)))
					dag_add_edge(&constraints->dag, earlier, i, EDGE_ANTI);
		}
	}
	dag_finish(&constraints->dag);
	dag_free(&flow);
	free(needs);
}

struct constraints *constraints_create(const struct block *block, regset reserved,
				       struct dag_rules rules, bool renames)
{
	struct constraints *constraints = xcalloc(1, sizeof(*constraints));

	block_copy(&constraints->block, block);
	constraints->size = block->insns.count;
	constraints->of_insn = xcalloc(constraints->size, sizeof(struct insn_constraints));
	webs_find(block, reserved, &constraints->webs);
	vec_for_each(web, &constraints->webs.all)
		web->allowed = renames ? web->allowed : REG(web->reg);
	describe_pieces(constraints);
	build_graph(constraints, rules);
	return constraints;
}

void constraints_free(struct constraints *constraints)
{
	if (!constraints)
		return;
	block_free(&constraints->block);
	webs_free(&constraints->webs);
	dag_free(&constraints->dag);
	free(constraints->of_insn);
	free(constraints);
}

void constraints_start(const struct constraints *constraints, struct arrangement *arrangement)
{
	arrangement->order = xcalloc(constraints->size, sizeof(u16));
	arrangement->registers = xcalloc(constraints->webs.all.count, 1);
	for (size_t i = 0; i < constraints->size; i++)
		arrangement->order[i] = i;
	for (size_t i = 0; i < constraints->webs.all.count; i++)
		arrangement->registers[i] = constraints->webs.all.at[i].reg;
	block_copy(&arrangement->block, &constraints->block);
}

void arrangement_copy(const struct constraints *constraints, struct arrangement *to,
		      const struct arrangement *from)
{
	to->order = xmemdup(from->order, constraints->size * sizeof(u16));
	to->registers = xmemdup(from->registers, constraints->webs.all.count);
	block_copy(&to->block, &from->block);
}

void arrangement_free(struct arrangement *arrangement)
{
	free(arrangement->order);
	free(arrangement->registers);
	block_free(&arrangement->block);
}
