// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/moves.h"

#include <math.h>

/* A wish that cannot be met is halved this often. */
#define RETREATS 6
#define LONGEST_CHAIN 12

/* What a move asks for. The keys start as the instructions' present places. */
struct wish {
	struct mover mover;
	const struct arrangement *from;
	float *keys;
	u8 *registers;
	bool pulls; /* what moves earlier takes its inputs along */
};

static struct wish start_wish(struct mover mover, const struct arrangement *from)
{
	struct wish wish = { mover, from, xcalloc(mover.constraints->size, sizeof(float)),
			     xmemdup(from->registers, mover.constraints->webs.all.count) };

	for (size_t place = 0; place < mover.constraints->size; place++)
		wish.keys[from->order[place]] = (float)place;
	return wish;
}

static bool try_wish(struct wish *wish, u16 *order, struct arrangement *to)
{
	const struct constraints *constraints = wish->mover.constraints;

	if (wish->pulls)
		constraints_pull(constraints, wish->keys);
	if (!constraints_order(constraints, wish->keys, order))
		return false;
	if (memcmp(order, wish->from->order, constraints->size * sizeof(u16)) == 0 &&
	    memcmp(wish->registers, wish->from->registers, constraints->webs.all.count) == 0)
		return false;
	return constraints_arrange(constraints, order, wish->registers, wish->from, to);
}

static bool grant(struct wish *wish, int retreats, struct arrangement *to)
{
	size_t size = wish->mover.constraints->size;
	u16 *order = xcalloc(size, sizeof(u16));
	bool granted;

	while (!(granted = try_wish(wish, order, to)) && retreats--)
		for (size_t place = 0; place < size; place++)
			wish->keys[wish->from->order[place]] =
				(wish->keys[wish->from->order[place]] + (float)place) / 2;
	free(order);
	free(wish->keys);
	free(wish->registers);
	return granted;
}

static size_t pick(const struct wish *wish, size_t limit)
{
	return random_below(wish->mover.random, limit);
}

/* From 1 to `most`, each doubling as likely as the next. */
static size_t pick_scale(const struct wish *wish, size_t most)
{
	return (size_t)exp2(random_fraction(wish->mover.random) * log2((double)most + 1));
}

static float pick_distance(struct wish *wish)
{
	float distance =
		(float)pick_scale(wish, MIN(wish->mover.constraints->size / 2 + 1, 96)) + 0.5F;

	wish->pulls = pick(wish, 2);
	return wish->pulls ? -distance : distance;
}

static void shift_one(struct wish *wish)
{
	wish->keys[pick(wish, wish->mover.constraints->size)] += pick_distance(wish);
}

static void shift_flag_range(struct wish *wish)
{
	const struct constraints *constraints = wish->mover.constraints;
	u16 group = constraints->of_insn[pick(wish, constraints->size)].flag_group;
	float distance = pick_distance(wish);

	for (size_t i = group; i < constraints->size; i++)
		if (constraints->of_insn[i].flag_group == group)
			wish->keys[i] += distance;
}

static void shift_chain(struct wish *wish)
{
	const struct dag *dag = &wish->mover.constraints->dag;
	float distance = pick_distance(wish);
	u32 link = pick(wish, dag->size);

	for (size_t length = 1 + pick_scale(wish, LONGEST_CHAIN); length--;) {
		u32 first = dag->successor_starts[link],
		    count = dag->successor_starts[link + 1] - first;

		wish->keys[link] += distance;
		if (!count)
			return;
		link = dag->successors[first + pick(wish, count)];
	}
}

struct stretch {
	size_t start, length;
};

static struct stretch pick_stretch(const struct wish *wish, size_t least, size_t most)
{
	size_t size = wish->mover.constraints->size, length = least - 1 + pick_scale(wish, most);

	length = MIN(length, size);
	return (struct stretch){ pick(wish, size - length + 1), length };
}

/* Half of the time the run stays in one piece; otherwise it is dealt in among its new neighbours.
 */
static void shift_run(struct wish *wish)
{
	struct stretch run = pick_stretch(wish, 2, 32);
	float distance = pick_distance(wish), spacing = pick(wish, 2) ? 1 : 1e-2F;
	float anchor = (float)(wish->pulls ? run.start : run.start + run.length - 1);

	for (size_t place = run.start; place < run.start + run.length; place++)
		wish->keys[wish->from->order[place]] =
			anchor + distance + ((float)place - anchor) * spacing;
}

static float delay_of(const struct constraints *constraints, const struct edge *edge)
{
	return edge->kind == EDGE_FLOW || edge->kind == EDGE_FLAG || edge->kind == EDGE_MEMORY
		       ? (float)constraints->of_insn[edge->from].latency
		       : 0;
}

/*
 * Sorts a stretch by a blend of each instruction's earliest and latest start, on a machine that
 * takes in the present order `width` instructions a cycle.
 */
static void list_schedule(struct wish *wish, struct stretch stretch)
{
	const struct constraints *constraints = wish->mover.constraints;
	float *earliest = xcalloc(2 * constraints->size, sizeof(float)),
	      *height = earliest + constraints->size;
	float lateness = (float)fmin(fmax(1.4 * random_fraction(wish->mover.random) - 0.2, 0), 1);
	float width = (float)(3 + pick_scale(wish, 64)), low = INFINITY, high = -INFINITY;

	for (size_t i = 0; i < constraints->size; i++) {
		earliest[i] = wish->keys[i] / width;
		height[i] = -earliest[i];
	}
	vec_for_each(edge, &constraints->dag.edges)
		earliest[edge->to] = fmaxf(earliest[edge->to],
					   earliest[edge->from] + delay_of(constraints, edge));
	for (size_t i = constraints->dag.edges.count; i--;) {
		const struct edge *edge = &constraints->dag.edges.at[i];

		height[edge->from] =
			fmaxf(height[edge->from], height[edge->to] + delay_of(constraints, edge));
	}
	for (const u16 *i = wish->from->order + stretch.start;
	     i < wish->from->order + stretch.start + stretch.length; i++) {
		wish->keys[*i] = (1 - lateness) * earliest[*i] - lateness * height[*i] +
				 wish->keys[*i] * 1e-3F;
		low = fminf(low, wish->keys[*i]);
		high = fmaxf(high, wish->keys[*i]);
	}
	for (const u16 *i = wish->from->order + stretch.start;
	     i < wish->from->order + stretch.start + stretch.length; i++)
		wish->keys[*i] = (float)stretch.start + (wish->keys[*i] - low) /
								(high - low + 1e-3F) *
								(float)(stretch.length - 1);
	free(earliest);
}

static void schedule_stretch(struct wish *wish)
{
	list_schedule(wish, pick_stretch(wish, 8, wish->mover.constraints->size));
}

static void reassign_register(struct wish *wish)
{
	const struct webs *webs = &wish->mover.constraints->webs;
	size_t web = pick(wish, webs->all.count);

	wish->registers[web] = regset_draw(wish->mover.random, webs->all.at[web].allowed);
}

bool move_randomly(struct mover mover, const struct arrangement *from, struct arrangement *to)
{
	static const struct {
		unsigned int percent;
		void (*make)(struct wish *wish);
	} moves[] = { { 35, shift_one }, { 15, shift_flag_range }, { 20, shift_chain },
		      { 15, shift_run }, { 10, schedule_stretch }, { 5, reassign_register } };
	struct wish wish = start_wish(mover, from);
	size_t kind = 0;

	for (size_t draw = pick(&wish, 100); draw >= moves[kind].percent; kind++)
		draw -= moves[kind].percent;
	moves[kind].make(&wish);
	return grant(&wish, 0, to);
}

bool move_to_list_schedule(struct mover mover, const struct arrangement *from,
			   struct arrangement *to)
{
	struct wish wish = start_wish(mover, from);

	list_schedule(&wish, (struct stretch){ 0, mover.constraints->size });
	return grant(&wish, RETREATS, to);
}

bool move_anywhere(struct mover mover, const struct arrangement *from, struct arrangement *to)
{
	struct wish wish = start_wish(mover, from);

	for (size_t i = 0; i < mover.constraints->size; i++)
		wish.keys[i] =
			(float)(random_fraction(mover.random) * (double)mover.constraints->size);
	return grant(&wish, RETREATS, to);
}

bool move_towards(struct mover mover, const struct arrangement *from,
		  const struct arrangement *other, struct arrangement *to)
{
	struct wish wish = start_wish(mover, from);
	size_t size = mover.constraints->size, length = 1 + pick(&wish, size);
	float start = (float)pick(&wish, size - length + 1), end = start + (float)length,
	      next = start;

	for (size_t place = 0; place < size; place++)
		if (wish.keys[other->order[place]] >= start && wish.keys[other->order[place]] < end)
			wish.keys[other->order[place]] = next++;
	return grant(&wish, 0, to);
}

/* Tells instructions apart by what they compute from, whatever registers they use. */
static u64 *fingerprint(const struct block *block)
{
	u64 *prints = xcalloc(block->insns.count, sizeof(u64)), held[REG_LIMIT] = { 0 };

	for (size_t i = 0; i < block->insns.count; i++) {
		const struct insn *insn = &block->insns.at[i];
		bool is_copy = insn->is_sum && insn->use_count == 2 && !insn->address.offset &&
			       insn->address.index == REG_NONE;
		u64 inputs = 0;

		regset_for_each(reg, insn->reads & ANY_REGISTER)
			inputs += held[reg];
		prints[i] = hash_with(insn->operation, inputs);
		regset_for_each(reg, insn->writes & ANY_REGISTER)
			held[reg] = is_copy ? inputs : prints[i];
	}
	return prints;
}

bool move_to_imitate(struct mover mover, const struct arrangement *from, const struct block *model,
		     struct arrangement *to)
{
	u64 *ours = fingerprint(&from->block), *theirs = fingerprint(model);
	struct wish wish = start_wish(mover, from);
	size_t size = mover.constraints->size;
	float shift = 0;

	for (size_t place = 0; place < size; place++) {
		size_t match = 0;

		while (match < model->insns.count && theirs[match] != ours[place])
			match++;
		/* One without a match goes along with the instruction before it. */
		if (match < model->insns.count) {
			theirs[match] = 0;
			shift = (float)match * (float)size / (float)model->insns.count -
				(float)place;
		}
		wish.keys[from->order[place]] += shift;
	}
	free(ours);
	free(theirs);
	return grant(&wish, RETREATS, to);
}

bool move_decide(struct mover mover, const struct arrangement *from, size_t depth, size_t choice,
		 struct arrangement *to)
{
	struct wish wish = start_wish(mover, from);

	for (size_t place = depth + 1; place < mover.constraints->size; place++) {
		bool is_ready = true;

		dag_for_each_predecessor(before, &mover.constraints->dag, from->order[place])
			is_ready &= wish.keys[before] < (float)depth;
		if (is_ready && !choice--) {
			wish.keys[from->order[place]] = (float)depth - 0.5F;
			break;
		}
	}
	return grant(&wish, 0, to);
}
