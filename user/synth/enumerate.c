// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * All but the last step are listed, and the last is solved for, with its constant. So is the one
 * before it, where the last can be undone.
 */
#include "synth/enumerate.h"

#include "code/term.h"

struct known_value {
	u64 words[TEST_WORDS];
	bool is_whole; /* or else only the quick words are there */
	u8 ready;
};

/* What a step must give. With `outer`, that step follows and turns it into the real goal. */
struct goal {
	const u64 *words;
	const struct sequence_step *outer;
};

struct operand_pairs {
	u8 at[SEQUENCE_VALUES * SEQUENCE_VALUES][2];
	size_t count;
};

struct enumerator {
	const struct enumeration *task;
	bool has_lanes, is_late;
	struct known_value values[SEQUENCE_VALUES];
	struct sequence prefix, *best;
	unsigned int bound;
};

static u64 known_values(const struct enumerator *enumerator)
{
	return enumerator->task->usable | low_mask(enumerator->prefix.count) << SEQUENCE_INPUTS;
}

static u64 operands_of(const struct sequence_step *step)
{
	return BIT(step->a) | BIT(step->b);
}

static u64 word_of(const struct enumerator *enumerator, const struct sequence_step *step,
		   size_t word)
{
	return primitive_word(step->primitive, enumerator->has_lanes,
			      enumerator->values[step->a].words, enumerator->values[step->b].words,
			      step->constant, word);
}

static void make_whole(struct enumerator *enumerator)
{
	for (size_t i = 0; i < enumerator->prefix.count; i++) {
		struct known_value *value = &enumerator->values[SEQUENCE_INPUTS + i];

		for (size_t word = QUICK_WORDS; word < TEST_WORDS && !value->is_whole; word++)
			value->words[word] =
				word_of(enumerator, &enumerator->prefix.steps[i], word);
		value->is_whole = true;
	}
}

static bool gives(struct enumerator *enumerator, const struct sequence_step *step, const u64 *words)
{
	for (size_t word = 0; word < TEST_WORDS; word++) {
		if (word == QUICK_WORDS)
			make_whole(enumerator);
		if (word_of(enumerator, step, word) != words[word])
			return false;
	}
	return true;
}

static u64 sign_extended(u64 value, unsigned int bits)
{
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

/* An or is an and of complements. Bits that no test decides go the way that is cheaper. */
static u64 solve_mask(struct enumerator *enumerator, const struct sequence_step *step,
		      const u64 *goal)
{
	const u64 *a = enumerator->values[step->a].words;
	u64 flip = step->primitive->op == PRIMITIVE_OR ? UINT64_MAX : 0, kept = 0, dropped = 0;
	u64 mask = low_mask(step->primitive->bits);

	for (size_t word = 0; word < TEST_WORDS && !(kept & dropped); word++) {
		if (word == QUICK_WORDS)
			make_whole(enumerator);
		if ((goal[word] ^ flip) & ~(a[word] ^ flip) & mask)
			return 0;
		kept |= (goal[word] ^ flip) & mask;
		dropped |= (a[word] ^ flip) & ~(goal[word] ^ flip);
	}
	return primitive_size(step->primitive, (kept ^ flip) & mask) == 1 ? kept ^ flip
									  : ~dropped ^ flip;
}

static u64 solve_factor(const u64 *a, const u64 *goal, unsigned int bits)
{
	size_t best = 0;
	unsigned int zeros;
	u64 odd, inverse;

	for (size_t word = 1; word < QUICK_WORDS; word++)
		best = (a[word] & -a[word]) - 1 < (a[best] & -a[best]) - 1 ? word : best;
	if (!(a[best] & low_mask(bits)))
		return 0;
	zeros = __builtin_ctzll(a[best]);
	odd = inverse = a[best] >> zeros;
	/* Newton's iteration doubles the number of right bits, from three. */
	for (int i = 0; i < 5; i++)
		inverse *= 2 - odd * inverse;
	return sign_extended((goal[best] >> zeros) * inverse, bits - zeros);
}

/* From the first lane that has not been shifted out whole. */
static u64 solve_shift(const struct primitive *primitive, const u64 *a, const u64 *goal)
{
	for (size_t word = 0; word < QUICK_WORDS; word++) {
		u64 from = a[word] << (64 - primitive->bits),
		    to = goal[word] << (64 - primitive->bits);

		if (primitive->op == PRIMITIVE_SHIFT_SIGNED && (s64)to < 0) {
			from ^= ~low_mask(64 - primitive->bits);
			to ^= ~low_mask(64 - primitive->bits);
		}
		if (from && to)
			return primitive->op == PRIMITIVE_SHIFT_LEFT
				       ? __builtin_ctzll(to) - __builtin_ctzll(from)
				       : __builtin_clzll(to) - __builtin_clzll(from);
	}
	return primitive->bits - 1;
}

static u64 solve_shuffle(const u64 *a, const u64 *goal)
{
	u32 from[2 * QUICK_WORDS], to[2 * QUICK_WORDS];
	u64 choice = 0;

	memcpy(from, a, sizeof(from));
	memcpy(to, goal, sizeof(to));
	for (unsigned int lane = 0; lane < 4; lane++) {
		u64 source = 0;

		while (source < 3 && (from[source] != to[lane] || from[4 + source] != to[4 + lane]))
			source++;
		choice |= source << 2 * lane;
	}
	return choice;
}

/* Rotations and funnels: where the bits of `a` have gone decides the count. */
static u64 solve_turn(const struct primitive *primitive, u64 a, u64 b, u64 goal)
{
	unsigned int bits = primitive->bits, count = 1;
	u64 mask = low_mask(bits);

	while (count < bits && ((a << count | (b & mask) >> (bits - count)) & mask) != goal)
		count++;
	return primitive->op == PRIMITIVE_FUNNEL ? count : bits - count;
}

static u64 solve_bytes(const struct enumerator *enumerator, struct sequence_step step,
		       const u64 *goal)
{
	for (step.constant = 1; primitive_size(step.primitive, step.constant); step.constant++)
		if (word_of(enumerator, &step, 0) == goal[0] &&
		    word_of(enumerator, &step, 1) == goal[1])
			break;
	return step.constant;
}

/* The one constant that can be right. Whether it is remains to be seen. */
static u64 solve(struct enumerator *enumerator, const struct sequence_step *step, const u64 *goal)
{
	const struct primitive *primitive = step->primitive;
	const u64 *a = enumerator->values[step->a].words, *b = enumerator->values[step->b].words;

	switch (primitive->op) {
	case PRIMITIVE_ADD:
		return *goal - *a;
	case PRIMITIVE_SCALED_SUM:
		return *goal - *a - *b * primitive->detail;
	case PRIMITIVE_XOR:
		return *goal ^ *a;
	case PRIMITIVE_AND:
	case PRIMITIVE_OR:
		return solve_mask(enumerator, step, goal);
	case PRIMITIVE_MULTIPLY:
		return solve_factor(a, goal, primitive->bits);
	case PRIMITIVE_ROTATE_RIGHT:
	case PRIMITIVE_FUNNEL:
		return solve_turn(primitive, *a, *b, *goal);
	case PRIMITIVE_SHUFFLE:
		return solve_shuffle(a, goal);
	default:
		return primitive->constant == CONSTANT_COUNT ? solve_shift(primitive, a, goal)
							     : solve_bytes(enumerator, *step, goal);
	}
}

static void offer(struct enumerator *enumerator, const struct sequence_step *step,
		  const struct sequence_step *outer)
{
	const struct cost_model *model = &enumerator->task->model;
	struct sequence whole = enumerator->prefix;
	unsigned int size, cost;

	whole.steps[whole.count++] = *step;
	if (outer)
		whole.steps[whole.count++] = *outer;
	whole.result = SEQUENCE_INPUTS + whole.count - 1;
	size = sequence_size(&whole);
	cost = cost_from(model, size, sequence_delay(&whole, model->arrivals));
	if (size > enumerator->task->most_size || cost >= enumerator->bound)
		return;
	enumerator->bound = cost;
	*enumerator->best = whole;
}

static bool is_needless(const struct primitive *primitive, u8 a, u8 b)
{
	if (primitive->operand_count == 1)
		return a != b;
	if (a == b)
		return primitive->op != PRIMITIVE_SCALED_SUM && primitive->op != PRIMITIVE_ADD &&
		       primitive->op != PRIMITIVE_MULTIPLY;
	return a > b && primitive->op <= PRIMITIVE_EQUAL;
}

static unsigned int ready_after(const struct enumerator *enumerator,
				const struct sequence_step *step)
{
	return MAX(enumerator->values[step->a].ready, enumerator->values[step->b].ready) +
	       step->primitive->latency;
}

static bool is_affordable(const struct enumerator *enumerator, unsigned int size,
			  unsigned int delay)
{
	return size <= enumerator->task->most_size &&
	       cost_from(&enumerator->task->model, size, delay) < enumerator->bound;
}

/* Tries each step that takes all the `unused` values. */
static void finish(struct enumerator *enumerator, struct goal goal, u64 unused)
{
	const struct vocabulary *vocabulary = enumerator->task->vocabulary;
	unsigned int size = sequence_size(&enumerator->prefix) + 1 + !!goal.outer;
	struct operand_pairs pairs;

	pairs.count = 0;
	mask_for_each(a, known_values(enumerator))
		mask_for_each(b, known_values(enumerator))
			if (!(unused & ~BIT(a) & ~BIT(b)))
				memcpy(pairs.at[pairs.count++], (u8[]){ a, b }, 2);
	for (size_t i = 0; i < pairs.count; i++) {
		for (const struct primitive *primitive = vocabulary->at;
		     primitive < vocabulary->at + vocabulary->count; primitive++) {
			struct sequence_step step = { primitive, pairs.at[i][0], pairs.at[i][1] };

			if (is_needless(primitive, step.a, step.b) ||
			    (goal.outer && !primitive->constant) ||
			    !is_affordable(enumerator, size,
					   ready_after(enumerator, &step) + !!goal.outer))
				continue;
			if (primitive->constant) {
				step.constant = solve(enumerator, &step, goal.words) &
						low_mask(primitive->bits);
				if (!primitive_size(primitive, step.constant))
					continue;
			}
			if (gives(enumerator, &step, goal.words))
				offer(enumerator, &step, goal.outer);
		}
	}
}

/* What the operand `hole` must be for the step to give the goal. False if that is not one value. */
static bool undo(struct enumerator *enumerator, const struct sequence_step *outer, u8 hole)
{
	struct primitive inverse = *outer->primitive;
	const u64 *a = enumerator->task->goal;
	const u64 *b = enumerator->values[outer->a == hole ? outer->b : outer->a].words;
	u64 *words = enumerator->values[hole].words;

	if (inverse.op == PRIMITIVE_SUBTRACT && outer->b == hole)
		SWAP(a, b);
	else if (inverse.op == PRIMITIVE_SUBTRACT || inverse.op == PRIMITIVE_ADD)
		inverse.op = inverse.op == PRIMITIVE_ADD ? PRIMITIVE_SUBTRACT : PRIMITIVE_ADD;
	else if (inverse.op != PRIMITIVE_XOR && inverse.op != PRIMITIVE_NOT &&
		 inverse.op != PRIMITIVE_NEGATE && inverse.op != PRIMITIVE_SWAP_BYTES)
		return false;
	for (size_t word = 0; word < TEST_WORDS; word++)
		words[word] = primitive_word(&inverse, enumerator->has_lanes, a, b, 0, word);
	return gives(enumerator, outer, enumerator->task->goal);
}

static void finish_through(struct enumerator *enumerator, struct sequence_step outer, u64 unused)
{
	u8 hole = SEQUENCE_INPUTS + enumerator->prefix.count;

	if (!is_needless(outer.primitive, outer.a, outer.b) &&
	    (outer.a != outer.b || outer.primitive->operand_count == 1) &&
	    undo(enumerator, &outer, hole))
		finish(enumerator, (struct goal){ enumerator->values[hole].words, &outer },
		       unused & ~operands_of(&outer));
}

static void finish_in_two(struct enumerator *enumerator, u64 unused)
{
	const struct vocabulary *vocabulary = enumerator->task->vocabulary;
	u8 hole = SEQUENCE_INPUTS + enumerator->prefix.count;

	make_whole(enumerator);
	for (const struct primitive *primitive = vocabulary->at;
	     primitive < vocabulary->at + vocabulary->count; primitive++) {
		if (primitive->constant)
			continue;
		finish_through(enumerator, (struct sequence_step){ primitive, hole, hole }, unused);
		mask_for_each(other, known_values(enumerator)) {
			finish_through(enumerator, (struct sequence_step){ primitive, other, hole },
				       unused);
			finish_through(enumerator, (struct sequence_step){ primitive, hole, other },
				       unused);
		}
	}
}

static void extend(struct enumerator *enumerator, u64 unused);

/* Of two steps that do not depend on each other, only one order is tried. */
static bool is_out_of_order(const struct sequence *prefix, const struct sequence_step *step)
{
	return prefix->count && !(operands_of(step) >> (SEQUENCE_INPUTS + prefix->count - 1)) &&
	       step->primitive < prefix->steps[prefix->count - 1].primitive;
}

static void try_step(struct enumerator *enumerator, struct sequence_step step, u64 unused)
{
	struct sequence *prefix = &enumerator->prefix;
	u8 number = SEQUENCE_INPUTS + prefix->count;
	struct known_value *value = &enumerator->values[number];
	unsigned int size = primitive_size(step.primitive, step.constant);

	if (!size || is_out_of_order(prefix, &step) ||
	    !is_affordable(enumerator, sequence_size(prefix) + size + 1,
			   ready_after(enumerator, &step) + 1))
		return;
	if (!prefix->count)
		enumerator->is_late =
			enumerator->is_late || (enumerator->task->most_steps > 2 &&
						seconds_now() > enumerator->task->deadline);
	if (enumerator->is_late)
		return;
	for (size_t word = 0; word < QUICK_WORDS; word++)
		value->words[word] = word_of(enumerator, &step, word);
	value->is_whole = false;
	value->ready = ready_after(enumerator, &step);
	prefix->steps[prefix->count++] = step;
	extend(enumerator, (unused & ~operands_of(&step)) | BIT(number));
	prefix->count--;
}

static void try_constants(struct enumerator *enumerator, struct sequence_step step, u64 unused)
{
	const struct primitive *primitive = step.primitive;
	const struct hints *hints = primitive->constant == CONSTANT_COUNT
					    ? &enumerator->task->counts
					    : &enumerator->task->values;

	if (primitive->constant == CONSTANT_NONE || primitive->constant == CONSTANT_OFFSET) {
		try_step(enumerator, step, unused);
		return;
	}
	for (size_t i = 0; i < hints->count; i++) {
		step.constant = hints->at[i] & low_mask(primitive->bits);
		try_step(enumerator, step, unused);
	}
}

static void extend(struct enumerator *enumerator, u64 unused)
{
	const struct vocabulary *vocabulary = enumerator->task->vocabulary;

	finish(enumerator, (struct goal){ enumerator->task->goal }, unused);
	if (enumerator->prefix.count + 2U > enumerator->task->most_steps)
		return;
	finish_in_two(enumerator, unused);
	for (size_t i = 0; i < vocabulary->count; i++)
		mask_for_each(a, known_values(enumerator))
			mask_for_each(b, known_values(enumerator))
				if (!is_needless(&vocabulary->at[i], a, b))
					try_constants(
						enumerator,
						(struct sequence_step){ &vocabulary->at[i], a, b },
						unused);
}

enum finding enumerate(const struct enumeration *task, struct sequence *best)
{
	struct enumerator enumerator = { task, task->vocabulary->class, .best = best,
					 .bound = task->bound };

	mask_for_each(input, task->usable) {
		unsigned int cost = cost_from(&task->model, 0, task->model.arrivals[input]);

		memcpy(enumerator.values[input].words, task->inputs[input], sizeof(task->goal));
		enumerator.values[input].ready = task->model.arrivals[input];
		if (cost < enumerator.bound &&
		    !memcmp(task->inputs[input], task->goal, sizeof(task->goal))) {
			*best = (struct sequence){ .result = input };
			return FINDING_BEST;
		}
	}
	extend(&enumerator, 0);
	return enumerator.is_late		? FINDING_LATE
	       : enumerator.bound < task->bound ? FINDING_BEST
						: FINDING_NONE;
}
