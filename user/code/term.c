// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/term.h"

#include "base/random.h"

/* A longer list stays whole inside the next, so that a long chain costs no more than its length. */
#define MOST_OPERANDS 256
/* Below this, factors add up over the integers as they do in a word. */
#define SMALL_FACTOR BIT(24)
/* How far a truncation or a shift is taken into bitwise operations. */
#define DEEPEST_DISTRIBUTION 3
#define WIDEST_DISTRIBUTION 4
/* A longer product is not regrouped, as squaring doubles its factors. */
#define MOST_FACTORS 32

typedef __int128 s128;

struct list {
	VEC(struct term_operand) operands;
	u64 constant;
};

void terms_free(struct terms *terms)
{
	vec_free(&terms->nodes);
	vec_free(&terms->operands);
	table_free(&terms->truncated);
	vec_free(&terms->truncations);
	free(terms->slots);
	*terms = (struct terms){ 0 };
}

static struct term_node node_of(const struct terms *terms, term value)
{
	return terms->nodes.at[value];
}

static struct term_operand operand_of(const struct terms *terms, term value, size_t index)
{
	return term_operands(terms, value)[index];
}

static u64 hash_of(const struct term_node *node, const struct term_operand *operands)
{
	u64 hash = hash_with(node->op << 8 | node->width, node->constant);

	for (size_t i = 0; i < node->count; i++)
		hash = hash_with(hash + operands[i].factor, operands[i].term);
	return hash;
}

static bool is_node(const struct terms *terms, term known, const struct term_node *node,
		    const struct term_operand *operands)
{
	const struct term_node *other = term_node(terms, known);

	if (other->op != node->op || other->width != node->width ||
	    other->constant != node->constant || other->count != node->count)
		return false;
	for (size_t i = 0; i < node->count; i++)
		if (operand_of(terms, known, i).term != operands[i].term ||
		    operand_of(terms, known, i).factor != operands[i].factor)
			return false;
	return true;
}

static term *find_slot(const struct terms *terms, const struct term_node *node,
		       const struct term_operand *operands)
{
	size_t mask = terms->slot_count - 1, at = hash_of(node, operands) & mask;

	while (terms->slots[at] && !is_node(terms, terms->slots[at], node, operands))
		at = (at + 1) & mask;
	return &terms->slots[at];
}

static void grow(struct terms *terms)
{
	if (!terms->nodes.count) {
		vec_add(&terms->nodes)->op = TERM_VARIABLE;
		vec_add(&terms->operands);
	}
	free(terms->slots);
	terms->slot_count = MAX(4 * terms->slot_count, 1024);
	terms->slots = xcalloc(terms->slot_count, sizeof(term));
	for (term known = 1; known < terms->nodes.count; known++)
		*find_slot(terms, term_node(terms, known), term_operands(terms, known)) = known;
}

static term intern(struct terms *terms, struct term_node node, const struct term_operand *operands)
{
	term *slot;

	if (2 * terms->nodes.count >= terms->slot_count)
		grow(terms);
	slot = find_slot(terms, &node, operands);
	if (*slot)
		return *slot;
	node.first = terms->operands.count;
	/* An unknown function may depend on modes, such as rounding, which calls can change. */
	node.is_stable |= node.op != TERM_VARIABLE && node.op != TERM_APPLY;
	for (size_t i = 0; i < node.count; i++) {
		node.is_stable &= node_of(terms, operands[i].term).is_stable;
		vec_push(&terms->operands, operands[i]);
	}
	vec_push(&terms->nodes, node);
	return *slot = terms->nodes.count - 1;
}

static term make(struct terms *terms, enum term_op op, unsigned int width, unsigned int bits,
		 term a, term b, term c)
{
	return intern(terms, (struct term_node){ op, width, bits, .count = 1 + !!b + !!c },
		      (struct term_operand[]){ { 1, a }, { 1, b }, { 1, c } });
}

static unsigned int bits_in(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

term term_constant(struct terms *terms, u64 value)
{
	return intern(terms,
		      (struct term_node){ TERM_CONSTANT, 64, bits_in(value), .constant = value },
		      NULL);
}

term term_stable(struct terms *terms, u64 name, unsigned int bits)
{
	return intern(terms,
		      (struct term_node){ TERM_VARIABLE, bits, bits, true, .constant = name },
		      NULL);
}

/* No stable variable has its width. */
term term_fresh(struct terms *terms, unsigned int bits)
{
	return intern(
		terms,
		(struct term_node){ TERM_VARIABLE, UINT8_MAX, bits, .constant = ++terms->fresh },
		NULL);
}

term term_make(struct terms *terms, enum term_op op, unsigned int width, u64 name,
	       const term *operands, size_t count)
{
	struct term_operand *list = xcalloc(count, sizeof(*list));
	term made;

	for (size_t i = 0; i < count; i++)
		list[i] = (struct term_operand){ 1, operands[i] };
	made = intern(terms,
		      (struct term_node){ op, width, width, .count = count, .constant = name },
		      list);
	free(list);
	return made;
}

term term_next_store(const struct terms *terms, term load, term store)
{
	const struct term_operand *operands = term_operands(terms, load);
	term next = 0;

	for (size_t i = 2; i < node_of(terms, load).count; i++)
		if (operands[i].term > store && (!next || operands[i].term < next))
			next = operands[i].term;
	return next;
}

static void append(struct list *list, term value, u64 factor)
{
	*vec_add(&list->operands) = (struct term_operand){ factor, value };
}

static void append_all(const struct terms *terms, struct list *list, term whole, u64 factor)
{
	for (size_t i = 0; i < node_of(terms, whole).count; i++)
		append(list, operand_of(terms, whole, i).term,
		       operand_of(terms, whole, i).factor * factor);
}

static int by_term(const void *a, const void *b)
{
	return COMPARE(((const struct term_operand *)a)->term,
		       ((const struct term_operand *)b)->term);
}

/* Sorts, adds the factors of equal operands under a mask, and drops those that come to 0. */
static void collect(struct list *list, u64 mask)
{
	struct term_operand *at = list->operands.at;
	size_t kept = 0;

	vec_sort(&list->operands, by_term);
	for (size_t i = 0; i < list->operands.count;) {
		struct term_operand sum = { 0, at[i].term };

		while (i < list->operands.count && at[i].term == sum.term)
			sum.factor += at[i++].factor;
		sum.factor &= mask;
		if (sum.factor)
			at[kept++] = sum;
	}
	list->operands.count = kept;
}

/* Frees the list. */
static term intern_list(struct terms *terms, enum term_op op, unsigned int width, unsigned int bits,
			struct list *list)
{
	term made = intern(terms,
			   (struct term_node){ op, width, bits, .count = list->operands.count,
					       .constant = list->constant },
			   list->operands.at);

	vec_free(&list->operands);
	return made;
}

static term instead_of(struct list *list, term value)
{
	vec_free(&list->operands);
	return value;
}

static bool opens(const struct terms *terms, term value, enum term_op op)
{
	return node_of(terms, value).op == op && node_of(terms, value).count < MOST_OPERANDS &&
	       !terms->is_literal;
}

static term finish_sum(struct terms *terms, unsigned int width, struct list *list)
{
	collect(list, low_mask(width));
	list->constant &= low_mask(width);
	if (!list->operands.count)
		return instead_of(list, term_constant(terms, list->constant));
	if (list->operands.count == 1 && !list->constant && list->operands.at->factor == 1 &&
	    node_of(terms, list->operands.at->term).bits <= width)
		return instead_of(list, list->operands.at->term);
	return intern_list(terms, TERM_SUM, width, width, list);
}

static term truncate_to_depth(struct terms *terms, term value, unsigned int width, int depth);

static void add_to_sum(struct terms *terms, struct list *list, unsigned int width,
		       struct term_operand addend, int depth)
{
	term value = truncate_to_depth(terms, addend.term, width, depth);
	struct term_node node = node_of(terms, value);
	bool is_sum = opens(terms, value, TERM_SUM) && node.width >= width;

	if (is_sum || node.op == TERM_CONSTANT)
		list->constant += node.constant * addend.factor;
	if (is_sum)
		append_all(terms, list, value, addend.factor);
	else if (node.op != TERM_CONSTANT)
		append(list, value, addend.factor);
}

term term_sum(struct terms *terms, unsigned int width, u64 constant,
	      const struct term_operand *operands, size_t count)
{
	struct list list = { .constant = constant };

	for (size_t i = 0; i < count; i++)
		add_to_sum(terms, &list, width, operands[i], 0);
	return finish_sum(terms, width, &list);
}

term term_add(struct terms *terms, unsigned int width, term a, term b, u64 factor)
{
	return term_sum(terms, width, 0, (struct term_operand[]){ { 1, a }, { factor, b } }, 2);
}

term term_offset(struct terms *terms, term a, u64 constant)
{
	return constant ? term_sum(terms, 64, constant, &(struct term_operand){ 1, a }, 1) : a;
}

term term_split(struct terms *terms, term value, u64 *offset)
{
	struct term_node node = node_of(terms, value);
	struct list list = { 0 };

	*offset = node.op == TERM_CONSTANT || (node.op == TERM_SUM && node.width == 64)
			  ? node.constant
			  : 0;
	if (node.op == TERM_CONSTANT)
		return 0;
	if (!*offset)
		return value;
	append_all(terms, &list, value, 1);
	return finish_sum(terms, 64, &list);
}

static bool is_bitwise(enum term_op op)
{
	return op == TERM_XOR || op == TERM_AND || op == TERM_OR;
}

static u64 combine(enum term_op op, u64 a, u64 b)
{
	return op == TERM_XOR ? a ^ b : op == TERM_AND ? a & b : a | b;
}

static void add_to_bitwise(const struct terms *terms, struct list *list, enum term_op op,
			   term value)
{
	bool is_constant = term_is_constant(terms, value);

	if (is_constant || opens(terms, value, op))
		list->constant = combine(op, list->constant, node_of(terms, value).constant);
	if (opens(terms, value, op))
		append_all(terms, list, value, 1);
	else if (!is_constant)
		append(list, value, 1);
}

static term finish_bitwise(struct terms *terms, enum term_op op, struct list *list)
{
	unsigned int bits = op == TERM_AND ? 64 : 0;
	u64 neutral = op == TERM_AND ? UINT64_MAX : 0;

	collect(list, op == TERM_XOR ? 1 : UINT64_MAX);
	vec_for_each(operand, &list->operands) {
		unsigned int own = node_of(terms, operand->term).bits;

		operand->factor = 1;
		bits = op == TERM_AND ? MIN(bits, own) : MAX(bits, own);
	}
	if (!list->operands.count)
		return instead_of(list, term_constant(terms, list->constant));
	if (op == TERM_AND && !(list->constant & low_mask(bits)))
		return instead_of(list, term_constant(terms, 0));
	if (op == TERM_AND)
		list->constant = ~list->constant & low_mask(bits) ? list->constant & low_mask(bits)
								  : neutral;
	if (list->operands.count == 1 && list->constant == neutral)
		return instead_of(list, list->operands.at->term);
	bits = op == TERM_AND ? MIN(bits, bits_in(list->constant))
			      : MAX(bits, bits_in(list->constant));
	return intern_list(terms, op, 64, bits, list);
}

/* Operands of at most `width` bits cost nothing. */
static bool distributes_over(const struct terms *terms, term value, unsigned int width, int depth)
{
	struct term_node node = node_of(terms, value);
	size_t wider = 0;

	if (!is_bitwise(node.op) || depth >= DEEPEST_DISTRIBUTION || terms->is_literal)
		return false;
	for (size_t i = 0; i < node.count; i++)
		wider += node_of(terms, operand_of(terms, value, i).term).bits > width;
	return wider <= WIDEST_DISTRIBUTION;
}

static term truncate_sum(struct terms *terms, term sum, unsigned int width, int depth)
{
	struct list list = { .constant = node_of(terms, sum).constant };
	u32 key[] = { sum, width << 8 | depth };
	s64 known;
	term made;

	terms->truncated.key_size = sizeof(key);
	if (depth && (known = table_find(&terms->truncated, key)) >= 0)
		return terms->truncations.at[known];
	for (size_t i = 0; i < node_of(terms, sum).count; i++)
		add_to_sum(terms, &list, width, operand_of(terms, sum, i), depth);
	made = finish_sum(terms, width, &list);
	if (depth) {
		table_add(&terms->truncated, key);
		vec_push(&terms->truncations, made);
	}
	return made;
}

static term truncate_to_depth(struct terms *terms, term value, unsigned int width, int depth)
{
	struct term_node node = node_of(terms, value);
	struct list list = { .constant = node.constant & low_mask(width) };

	if (node.bits <= width)
		return value;
	if (node.op == TERM_CONSTANT || (node.op == TERM_AND && !list.constant))
		return term_constant(terms, list.constant);
	if (node.op == TERM_EXTEND && node.width >= width)
		return truncate_to_depth(terms, operand_of(terms, value, 0).term, width, depth);
	if (distributes_over(terms, value, width, depth)) {
		for (size_t i = 0; i < node.count; i++)
			add_to_bitwise(terms, &list, node.op,
				       truncate_to_depth(terms, operand_of(terms, value, i).term,
							 width, depth + 1));
		return finish_bitwise(terms, node.op, &list);
	}
	if (opens(terms, value, TERM_SUM))
		return truncate_sum(terms, value, width, depth);
	return make(terms, TERM_SUM, width, width, value, 0, 0);
}

term term_truncate(struct terms *terms, term value, unsigned int width)
{
	return truncate_to_depth(terms, value, width, 0);
}

term term_extend(struct terms *terms, term value, unsigned int width)
{
	struct term_node node = node_of(terms, value = term_truncate(terms, value, width));

	if (node.bits < width || width == 64)
		return value;
	if (node.op == TERM_CONSTANT)
		return term_constant(terms, node.constant | ~low_mask(width));
	return make(terms, TERM_EXTEND, width, 64, value, 0, 0);
}

/*
 * Carries. A word is its sum over the integers less 2^64 times that sum's TERM_HIGH. So a carry is
 * the TERM_HIGH of all that was ever added into both words, less that of each. Along any chain of
 * additions these cancel, and what is left does not depend on their order.
 */
struct integer_sum {
	struct list list;
	s128 constant;
};

static bool is_small(u64 factor)
{
	return factor + SMALL_FACTOR <= 2 * SMALL_FACTOR;
}

/* An operand with a large factor is a word of its own, which has already wrapped. */
static void add_addends(struct terms *terms, struct list *list, term sum, s64 sign)
{
	for (size_t i = 0; i < node_of(terms, sum).count; i++) {
		struct term_operand addend = operand_of(terms, sum, i);

		if (is_small(addend.factor))
			append(list, addend.term, addend.factor * sign);
		else
			append(list,
			       intern(terms, (struct term_node){ TERM_SUM, 64, 64, .count = 1 },
				      &addend),
			       sign);
	}
}

/* Returns whether what it added is the word's value exactly. */
static bool add_to_integers(struct terms *terms, struct integer_sum *sum, term value, s64 sign)
{
	struct term_node node = node_of(terms, value);

	if (node.op == TERM_CONSTANT) {
		sum->constant += (s128)sign * (s64)node.constant;
		return (s64)node.constant >= 0;
	}
	if (opens(terms, value, TERM_SUM) && node.width == 64) {
		sum->constant += (s128)sign * (s64)node.constant;
		add_addends(terms, &sum->list, value, sign);
		return node.is_carry;
	}
	append(&sum->list, value, sign);
	return node.op != TERM_HIGH || node.is_carry;
}

/* Adds `factor` times the sum's high part to `to`, and frees the sum. */
static void add_high_part(struct terms *terms, struct list *to, struct integer_sum *sum, u64 factor)
{
	s64 rest = (s64)sum->constant;

	to->constant += factor * (u64)((sum->constant - rest) >> 64);
	sum->list.constant = rest;
	collect(&sum->list, UINT64_MAX);
	if (!sum->list.operands.count)
		to->constant -= factor * (rest < 0);
	else if (rest || sum->list.operands.count > 1 || sum->list.operands.at->factor != 1 ||
		 node_of(terms, sum->list.operands.at->term).op == TERM_HIGH)
		append(to, intern_list(terms, TERM_HIGH, 64, 64, &sum->list), factor);
	vec_free(&sum->list.operands);
}

/* Of a + sign * (b + in). */
static term wide_carry(struct terms *terms, const term words[3], s64 sign)
{
	struct integer_sum whole = { 0 };
	struct list carry = { 0 };
	term made;

	for (size_t i = 0; i < 3; i++) {
		struct integer_sum own = { 0 };

		add_to_integers(terms, &whole, words[i], i ? sign : 1);
		if (!add_to_integers(terms, &own, words[i], 1))
			add_high_part(terms, &carry, &own, i ? -1 : -sign);
		vec_free(&own.list.operands);
	}
	add_high_part(terms, &carry, &whole, sign);
	made = finish_sum(terms, 64, &carry);
	if (!term_is_constant(terms, made)) {
		terms->nodes.at[made].is_carry = true;
		terms->nodes.at[made].bits = 1;
	}
	return made;
}

/* Where all but one bit is constant, as when a carry comes back from a register. Or no term. */
static term simple_carry(struct terms *terms, unsigned int width, const term words[3], s64 sign)
{
	s128 sum = 0, weight = 0;
	bool if_clear, if_set;
	term bit = 0;

	for (size_t i = sign < 0 && words[0] == words[1] ? 2 : 0; i < 3; i++) {
		struct term_node node = node_of(terms, words[i]);

		if (node.op == TERM_CONSTANT) {
			sum += (s128)node.constant * (i ? sign : 1);
			continue;
		}
		if (node.bits > 1 || bit)
			return 0;
		bit = words[i];
		weight = i ? sign : 1;
	}
	if_clear = sum >> width;
	if_set = (sum + weight) >> width;
	if (if_clear == if_set)
		return term_constant(terms, if_set);
	/* A borrow through words of zeros has to cancel against the rest of its chain. */
	if (sign < 0 && width == 64 && node_of(terms, bit).is_carry)
		return 0;
	return if_set ? bit : term_is_zero(terms, bit);
}

static term carry_of(struct terms *terms, unsigned int width, const term words[3], s64 sign)
{
	struct term_operand addends[] = { { 1, words[0] }, { sign, words[1] }, { sign, words[2] } };
	term simple = terms->is_literal ? 0 : simple_carry(terms, width, words, sign);

	if (simple)
		return simple;
	if (width == 64)
		return wide_carry(terms, words, sign);
	return term_field(terms, term_sum(terms, 64, 0, addends, ARRAY_SIZE(addends)), width, 1);
}

term term_carry(struct terms *terms, unsigned int width, term a, term b, term in)
{
	return carry_of(terms, width, (term[]){ a, b, in }, 1);
}

/* Where the top bits differ it is b's, and elsewhere that of the difference. */
static term bitwise_borrow(struct terms *terms, unsigned int width, term a, term b)
{
	term top_of_b = term_field(terms, b, width - 1, 1);

	return term_select(
		terms, term_binary(terms, TERM_XOR, term_field(terms, a, width - 1, 1), top_of_b),
		top_of_b, term_field(terms, term_add(terms, width, a, b, -1), width - 1, 1));
}

term term_borrow(struct terms *terms, unsigned int width, term a, term b, term in)
{
	if (terms->has_bitwise_borrows && in == term_constant(terms, 0))
		return bitwise_borrow(terms, width, a, b);
	return carry_of(terms, width, (term[]){ a, b, in }, -1);
}

/* The rotation that two shifts of one value make up, or no term. */
static term as_rotation(struct terms *terms, term left, term right)
{
	struct term_node node = node_of(terms, left);
	term value, count;
	u64 places;

	if (node.op != TERM_SUM || node_of(terms, right).op != TERM_SHIFT_RIGHT ||
	    terms->is_literal)
		return 0;
	value = operand_of(terms, right, 0).term;
	count = operand_of(terms, right, 1).term;
	places = node.width - node_of(terms, count).constant;
	if (!term_is_constant(terms, count) || node_of(terms, value).bits > node.width ||
	    left != term_sum(terms, node.width, 0, &(struct term_operand){ BIT(places), value }, 1))
		return 0;
	return make(terms, TERM_ROTATE, node.width, node.width, value, term_constant(terms, places),
		    0);
}

static term bitwise(struct terms *terms, enum term_op op, term a, term b)
{
	struct list list = { .constant = op == TERM_AND ? UINT64_MAX : 0 };
	term rotation = op == TERM_OR ? as_rotation(terms, a, b) ?: as_rotation(terms, b, a) : 0;

	if (rotation)
		return rotation;
	if (term_is_constant(terms, a))
		SWAP(a, b);
	for (unsigned int width = 8; width < 64 && op == TERM_AND; width *= 2)
		if (term_is_constant(terms, b) && node_of(terms, b).constant == low_mask(width))
			return term_truncate(terms, a, width);
	add_to_bitwise(terms, &list, op, a);
	add_to_bitwise(terms, &list, op, b);
	return finish_bitwise(terms, op, &list);
}

static term shift_right_by(struct terms *terms, term value, unsigned int count, int depth)
{
	struct term_node node = node_of(terms, value);
	struct list list = { .constant = node.constant >> count };
	struct term_operand first =
		node.count ? operand_of(terms, value, 0) : (struct term_operand){ 0 };

	if (!count)
		return value;
	if (node.op == TERM_CONSTANT || node.bits <= count)
		return term_constant(terms, node.bits <= count ? 0 : list.constant);
	if (node.op == TERM_SUM && node.count == 1 && !node.constant &&
	    first.factor == BIT(count) && node_of(terms, first.term).bits + count <= node.width)
		return first.term;
	/* Whole bytes are what fields of words and lanes of vectors are made of. */
	if (count % 8 || !distributes_over(terms, value, count, depth))
		return make(terms, TERM_SHIFT_RIGHT, 64, node.bits - count, value,
			    term_constant(terms, count), 0);
	for (size_t i = 0; i < node.count; i++)
		add_to_bitwise(
			terms, &list, node.op,
			shift_right_by(terms, operand_of(terms, value, i).term, count, depth + 1));
	return finish_bitwise(terms, node.op, &list);
}

static term shift(struct terms *terms, enum term_op op, term value, term count)
{
	struct term_node node = node_of(terms, value);
	unsigned int places = node_of(terms, count).constant % 64;

	if (op == TERM_SHIFT_SIGNED && node.bits < 64)
		op = TERM_SHIFT_RIGHT;
	if (!term_is_constant(terms, count))
		return make(terms, op, 64, op == TERM_SHIFT_RIGHT ? node.bits : 64, value, count,
			    0);
	if (op == TERM_SHIFT_LEFT)
		return term_sum(terms, 64, 0, &(struct term_operand){ BIT(places), value }, 1);
	if (op == TERM_SHIFT_RIGHT || !places)
		return shift_right_by(terms, value, places, DEEPEST_DISTRIBUTION);
	if (node.op == TERM_CONSTANT)
		return term_constant(terms, (s64)node.constant >> places);
	return make(terms, op, 64, 64, value, count, 0);
}

/* Products in several steps are kept as a chain to the left, with their factors in order. */
static bool list_factors(const struct terms *terms, term value, struct list *list)
{
	if (list->operands.count > MOST_FACTORS)
		return false;
	if (node_of(terms, value).op != TERM_PRODUCT) {
		append(list, value, 1);
		return !term_is_constant(terms, value);
	}
	return list_factors(terms, operand_of(terms, value, 1).term, list) &&
	       list_factors(terms, operand_of(terms, value, 0).term, list);
}

static term product_of(struct terms *terms, term a, term b)
{
	return make(terms, TERM_PRODUCT, 64,
		    MIN(node_of(terms, a).bits + node_of(terms, b).bits, 64), a, b, 0);
}

static term regrouped_product(struct terms *terms, term a, term b)
{
	struct list list = { 0 };
	term product;

	if (terms->is_literal || !list_factors(terms, a, &list) || !list_factors(terms, b, &list))
		return instead_of(&list, product_of(terms, a, b));
	vec_sort(&list.operands, by_term);
	product = list.operands.at->term;
	for (size_t i = 1; i < list.operands.count; i++)
		product = product_of(terms, product, list.operands.at[i].term);
	return instead_of(&list, product);
}

static term multiply(struct terms *terms, enum term_op op, term a, term b)
{
	unsigned int bits = node_of(terms, a).bits + node_of(terms, b).bits;

	if (term_is_constant(terms, b) || (b < a && !term_is_constant(terms, a)))
		SWAP(a, b);
	/* A large factor would spread through every sum, and keep their carries from cancelling. */
	if (op == TERM_PRODUCT && term_is_constant(terms, a) &&
	    (is_small(node_of(terms, a).constant) || term_is_constant(terms, b) ||
	     !(node_of(terms, a).constant & (node_of(terms, a).constant - 1))))
		return term_sum(terms, 64, 0,
				&(struct term_operand){ node_of(terms, a).constant, b }, 1);
	if (op == TERM_PRODUCT)
		return regrouped_product(terms, a, b);
	if (term_is_constant(terms, b))
		return term_constant(terms, (unsigned __int128)node_of(terms, a).constant *
							    node_of(terms, b).constant >>
						    64);
	return bits <= 64 ? term_constant(terms, 0) : make(terms, op, 64, bits - 64, a, b, 0);
}

term term_binary(struct terms *terms, enum term_op op, term a, term b)
{
	if (is_bitwise(op))
		return bitwise(terms, op, a, b);
	return op >= TERM_SHIFT_LEFT ? shift(terms, op, a, b) : multiply(terms, op, a, b);
}

term term_rotate(struct terms *terms, unsigned int width, term value, term count)
{
	u64 places = node_of(terms, count).constant;
	term left;

	if (!term_is_constant(terms, count) || terms->is_literal)
		return make(terms, TERM_ROTATE, width, width, value, count, 0);
	if (!places)
		return value;
	/* By way of its two shifts, so that it is the same term whatever those come to. */
	left = term_sum(terms, width, 0, &(struct term_operand){ BIT(places), value }, 1);
	return bitwise(terms, TERM_OR, left,
		       shift_right_by(terms, value, width - places, DEEPEST_DISTRIBUTION));
}

term term_is_zero(struct terms *terms, term value)
{
	if (term_is_constant(terms, value))
		return term_constant(terms, !node_of(terms, value).constant);
	if (node_of(terms, value).bits == 1)
		return bitwise(terms, TERM_XOR, value, term_constant(terms, 1));
	return make(terms, TERM_IS_ZERO, 64, 1, value, 0, 0);
}

term term_count_ones(struct terms *terms, term value)
{
	if (term_is_constant(terms, value))
		return term_constant(terms, __builtin_popcountll(node_of(terms, value).constant));
	return make(terms, TERM_COUNT_ONES, 64, 7, value, 0, 0);
}

term term_select(struct terms *terms, term condition, term chosen, term otherwise)
{
	struct term_node node = node_of(terms, condition);

	if (node.op == TERM_CONSTANT || chosen == otherwise)
		return node.constant ? chosen : otherwise;
	if (opens(terms, condition, TERM_XOR) && node.bits == 1 && node.constant)
		return term_select(terms, term_is_zero(terms, condition), otherwise, chosen);
	return make(terms, TERM_SELECT, 64,
		    MAX(node_of(terms, chosen).bits, node_of(terms, otherwise).bits), condition,
		    chosen, otherwise);
}

term term_field(struct terms *terms, term value, unsigned int first, unsigned int width)
{
	return term_truncate(terms, shift_right_by(terms, value, first, 0), width);
}

term term_insert(struct terms *terms, term word, unsigned int first, unsigned int width, term field)
{
	term kept =
		bitwise(terms, TERM_AND, word, term_constant(terms, ~(low_mask(width) << first)));

	return bitwise(terms, TERM_OR, kept,
		       shift(terms, TERM_SHIFT_LEFT, field, term_constant(terms, first)));
}
