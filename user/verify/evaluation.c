// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/evaluation.h"

#include "base/random.h"

typedef unsigned __int128 u128;

/* Under some seeds nearly all values are edges, since a carry needs several at once. */
static u64 draw(const struct evaluation *evaluation, u64 identity)
{
	struct random random = { hash_with(evaluation->seed, identity) };
	u64 word = random_next(&random), power = BIT(random_below(&random, 64));
	const u64 edges[] = {
		0,	     0,		 1,	     UINT64_MAX, UINT64_MAX,  UINT64_MAX - 1,
		power,	     power - 1,	 -power,     BIT(63),	 BIT(63) - 1, BIT(31),
		BIT(31) - 1, UINT32_MAX, word % 256, word % 8
	};

	if (random_below(&random, 8) >= scramble(evaluation->seed) % 8)
		return word;
	return edges[random_below(&random, ARRAY_SIZE(edges))];
}

static u64 operand_value(const struct evaluation *evaluation, term value, size_t index)
{
	return evaluation->values.at[term_operands(evaluation->terms, value)[index].term];
}

/* Each variable stands for a memory of its own, whatever its value. */
static u64 memory_identity(const struct evaluation *evaluation, term memory)
{
	bool is_variable = term_node(evaluation->terms, memory)->op == TERM_VARIABLE;

	return hash_with(is_variable, is_variable ? memory : evaluation->values.at[memory]);
}

static u8 byte_after(const struct evaluation *evaluation, term store, u64 address, u8 old)
{
	const struct term_node *node = term_node(evaluation->terms, store);
	u64 at;

	if (node->op != TERM_STORE) {
		u64 hash =
			hash_with(hash_with(evaluation->seed, memory_identity(evaluation, store)),
				  address / 8);

		return hash % 2 ? old : hash_with(hash, address);
	}
	at = address - operand_value(evaluation, store, 0);
	return at < node->width / 8 ? operand_value(evaluation, store, 1) >> 8 * at : old;
}

static u8 byte_of(const struct evaluation *evaluation, term load, u64 address)
{
	const struct terms *terms = evaluation->terms;
	term memory = term_operands(terms, load)[1].term;
	u8 byte;

	if (!evaluation->byte || !evaluation->byte(evaluation->context, memory, address, &byte))
		byte = draw(evaluation,
			    hash_with(memory_identity(evaluation, memory), address / 8)) >>
		       address % 8 * 8;
	for (term store = 0; (store = term_next_store(terms, load, store));)
		byte = byte_after(evaluation, store, address, byte);
	return byte;
}

static u64 loaded(const struct evaluation *evaluation, term load)
{
	u64 address = operand_value(evaluation, load, 0), word = 0;

	for (unsigned int i = 0; i < term_node(evaluation->terms, load)->width / 8; i++)
		word |= (u64)byte_of(evaluation, load, address + i) << 8 * i;
	return word;
}

static u64 folded(const struct evaluation *evaluation, term value)
{
	const struct term_node *node = term_node(evaluation->terms, value);
	const struct term_operand *operands = term_operands(evaluation->terms, value);
	u128 all = (s64)node->constant;

	for (size_t i = 0; i < node->count; i++) {
		u64 word = operand_value(evaluation, value, i);
		bool is_signed = term_node(evaluation->terms, operands[i].term)->op == TERM_HIGH;

		if (node->op == TERM_XOR)
			all ^= word;
		else if (node->op == TERM_AND)
			all &= word;
		else if (node->op == TERM_OR)
			all |= word;
		else
			all += (u128)(s64)operands[i].factor * (is_signed ? (u128)(s64)word : word);
	}
	return node->op == TERM_HIGH ? all >> 64 : all & low_mask(node->width);
}

static u64 applied(const struct evaluation *evaluation, term value)
{
	const struct term_node *node = term_node(evaluation->terms, value);
	u64 hash =
		hash_with(hash_with(evaluation->seed, node->op << 8 | node->width), node->constant);

	for (size_t i = 0; i < node->count; i++)
		hash = hash_with(hash, operand_value(evaluation, value, i));
	return node->op == TERM_STORE ? hash : hash & low_mask(node->width);
}

static u64 compute(const struct evaluation *evaluation, term value)
{
	struct term_node node = *term_node(evaluation->terms, value);
	u64 a = node.count ? operand_value(evaluation, value, 0) : 0;
	u64 b = node.count > 1 ? operand_value(evaluation, value, 1) : 0;

	switch ((enum term_op)node.op) {
	case TERM_CONSTANT:
		return node.constant;
	case TERM_VARIABLE:
		if (!evaluation->variable || !evaluation->variable(evaluation->context, value, &a))
			a = draw(evaluation, hash_with(node.width, node.constant));
		return a & low_mask(node.bits);
	case TERM_SUM:
	case TERM_HIGH:
	case TERM_XOR:
	case TERM_AND:
	case TERM_OR:
		return folded(evaluation, value);
	case TERM_PRODUCT:
		return a * b;
	case TERM_PRODUCT_HIGH:
		return (u128)a * b >> 64;
	case TERM_SHIFT_LEFT:
		return a << b % 64;
	case TERM_SHIFT_RIGHT:
		return a >> b % 64;
	case TERM_SHIFT_SIGNED:
		return (s64)a >> b % 64;
	case TERM_ROTATE:
		b %= node.width;
		return b ? (a << b | a >> (node.width - b)) & low_mask(node.width) : a;
	case TERM_EXTEND:
		return (s64)(a << (64 - node.width)) >> (64 - node.width);
	case TERM_IS_ZERO:
		return !a;
	case TERM_COUNT_ONES:
		return __builtin_popcountll(a);
	case TERM_SELECT:
		return a ? b : operand_value(evaluation, value, 2);
	case TERM_APPLY:
	case TERM_STORE:
		return applied(evaluation, value);
	case TERM_LOAD:
		return loaded(evaluation, value);
	}
	abort();
}

u64 evaluation_of(struct evaluation *evaluation, term value)
{
	while (evaluation->values.count <= value) {
		term next = evaluation->values.count;

		vec_push(&evaluation->values, next ? compute(evaluation, next) : 0);
	}
	return evaluation->values.at[value];
}

void evaluation_free(struct evaluation *evaluation)
{
	vec_free(&evaluation->values);
}
