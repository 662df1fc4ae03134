// SPDX-License-Identifier: GPL-2.0-or-later
/* Making a puzzle from a block. */
#include "search/puzzle.h"

#include "sched/flow.h"
#include "target/x86/latency.h"

#define NONE UINT32_MAX

static void add_webs(struct puzzle *puzzle, u32 index)
{
	const struct insn *insn = &puzzle->block.insns.at[index];
	struct piece *piece = &puzzle->pieces[index];

	for (int use = 0; use < insn->use_count; use++) {
		u32 web = puzzle->webs.of_use[index][use];
		int slot = 0;

		while (slot < piece->web_count && piece->webs[slot] != web)
			slot++;
		piece->webs[slot] = web;
		piece->web_count = MAX(piece->web_count, slot + 1);
		piece->written_webs |= insn->uses[use].role & USE_WRITE ? BIT(slot) : 0;
	}
}

static void join_groups(struct puzzle *puzzle, u32 writer, u32 reader)
{
	u16 a = puzzle->pieces[writer].flag_group, b = puzzle->pieces[reader].flag_group;

	for (u32 i = MAX(a, b); a != b && i <= reader; i++)
		if (puzzle->pieces[i].flag_group == MAX(a, b))
			puzzle->pieces[i].flag_group = MIN(a, b);
}

static void count_reader(struct puzzle *puzzle, u32 writer, u64 flag)
{
	(writer == NONE ? puzzle->incoming_flag_readers
			: puzzle->pieces[writer].flag_readers)[flag]++;
}

static void describe_pieces(struct puzzle *puzzle)
{
	regset *live = flow_live_in_block(&puzzle->block);
	u32 writers[FLAG_COUNT] = { NONE, NONE, NONE, NONE, NONE, NONE };

	for (u32 i = 0; i < puzzle->size; i++) {
		const struct insn *insn = &puzzle->block.insns.at[i];
		struct piece *piece = &puzzle->pieces[i];

		piece->flags_read = (insn->reads | (insn->merges & live[i + 1])) >> REG_LIMIT;
		piece->flags_written = insn->writes >> REG_LIMIT;
		piece->flag_group = i;
		piece->latency = x86_latency(insn);
		add_webs(puzzle, i);
		mask_for_each(flag, piece->flags_read) {
			count_reader(puzzle, writers[flag], flag);
			if (writers[flag] != NONE)
				join_groups(puzzle, writers[flag], i);
		}
		mask_for_each(flag, piece->flags_written)
			writers[flag] = i;
	}
	mask_for_each(flag, puzzle->block.live_out >> REG_LIMIT)
		count_reader(puzzle, writers[flag], flag);
	free(live);
}

/* The instructions that must have run before the live range that `head` starts can end. */
static void find_needs(const struct puzzle *puzzle, const struct dag *flow, u32 head, u64 flag,
		       u64 *needs)
{
	memset(needs, 0, flow->words * sizeof(u64));
	for (u32 i = head + 1; i < puzzle->size; i++) {
		const struct piece *piece = &puzzle->pieces[i];

		if (piece->flags_read & BIT(flag))
			bitset_unite(needs, flow->ancestors + i * flow->words, flow->words);
		if (piece->flags_written & ~piece->flags_read & BIT(flag))
			return;
	}
	if (puzzle->block.live_out & BIT(REG_LIMIT + flag))
		memset(needs, 0xff, flow->words * sizeof(u64));
}

/* A live range that began before a writer that it needs could never end, so such writers go first.
 */
static void build_graph(struct puzzle *puzzle, struct dag_rules rules)
{
	u64 *needs = bitset_new(puzzle->size);
	struct dag flow;

	rules.ignore_flags = true;
	dag_build(&puzzle->block, rules, &puzzle->webs, &flow);
	dag_init(&puzzle->dag, puzzle->size);
	for (u32 i = 0; i < puzzle->size; i++) {
		const struct piece *piece = &puzzle->pieces[i];

		for (u32 edge = flow.predecessor_starts[i]; edge < flow.predecessor_starts[i + 1];
		     edge++)
			dag_add_edge(&puzzle->dag, flow.edges.at[edge].from, i,
				     flow.edges.at[edge].kind);
		mask_for_each(flag, piece->flags_written & ~piece->flags_read) {
			if (!piece->flag_readers[flag])
				continue;
			find_needs(puzzle, &flow, i, flag, needs);
			for (u32 earlier = i; earlier--;)
				if (bitset_has(needs, earlier) &&
				    !dag_precedes(&puzzle->dag, earlier, i) &&
				    (puzzle->pieces[earlier].flags_written & BIT(flag)))
					dag_add_edge(&puzzle->dag, earlier, i, EDGE_ANTI);
		}
	}
	dag_finish(&puzzle->dag);
	dag_free(&flow);
	free(needs);
}

/* Barriers and the block's end stay where they are, so their gaps mean the same in every order. */
static void find_holds(struct puzzle *puzzle)
{
	puzzle->held_until = xcalloc(puzzle->webs.all.count, sizeof(u32));
	for (size_t i = 0; i < puzzle->webs.all.count; i++) {
		const struct web *web = &puzzle->webs.all.at[i];

		if (web->last_gap == puzzle->size
			    ? (puzzle->block.live_out & BIT(web->reg)) != 0
			    : puzzle->block.insns.at[web->last_gap].barrier && web_is_fixed(web))
			puzzle->held_until[i] = web->last_gap;
	}
}

struct puzzle *puzzle_create(const struct block *block, regset reserved, struct dag_rules rules,
			     bool renames)
{
	struct puzzle *puzzle = xcalloc(1, sizeof(*puzzle));

	block_copy(&puzzle->block, block);
	puzzle->size = block->insns.count;
	puzzle->pieces = xcalloc(puzzle->size, sizeof(struct piece));
	webs_find(block, reserved, &puzzle->webs);
	vec_for_each(web, &puzzle->webs.all)
		web->allowed = renames ? web->allowed : BIT(web->reg);
	describe_pieces(puzzle);
	build_graph(puzzle, rules);
	find_holds(puzzle);
	return puzzle;
}

void puzzle_free(struct puzzle *puzzle)
{
	if (!puzzle)
		return;
	block_free(&puzzle->block);
	webs_free(&puzzle->webs);
	dag_free(&puzzle->dag);
	free(puzzle->pieces);
	free(puzzle->held_until);
	free(puzzle);
}

void puzzle_start(const struct puzzle *puzzle, struct arrangement *arrangement)
{
	arrangement->order = xcalloc(puzzle->size, sizeof(u16));
	arrangement->registers = xcalloc(puzzle->webs.all.count, 1);
	for (size_t i = 0; i < puzzle->size; i++)
		arrangement->order[i] = i;
	for (size_t i = 0; i < puzzle->webs.all.count; i++)
		arrangement->registers[i] = puzzle->webs.all.at[i].reg;
	block_copy(&arrangement->block, &puzzle->block);
}

void arrangement_copy(const struct puzzle *puzzle, struct arrangement *to,
		      const struct arrangement *from)
{
	to->order = xmemdup(from->order, puzzle->size * sizeof(u16));
	to->registers = xmemdup(from->registers, puzzle->webs.all.count);
	block_copy(&to->block, &from->block);
}

void arrangement_free(struct arrangement *arrangement)
{
	free(arrangement->order);
	free(arrangement->registers);
	block_free(&arrangement->block);
}
