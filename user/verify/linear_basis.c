// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/linear_basis.h"

/* Further down, terms stay as they are. */
#define DEEPEST 12
#define MOST_ELEMENTS 48

struct basis {
	struct terms *terms;
	struct table seen; /* terms */
	VEC(term) images;  /* of those, or none yet */
	VEC(term) elements;
};

static bool is_taken_apart(const struct terms *terms, term value)
{
	enum term_op op = term_node(terms, value)->op;

	return op == TERM_XOR || op == TERM_AND || op == TERM_OR || op == TERM_IS_ZERO ||
	       op == TERM_SELECT || op == TERM_SHIFT_RIGHT;
}

static size_t addends_of(const struct terms *terms, term value)
{
	return term_node(terms, value)->op == TERM_SUM ? term_node(terms, value)->count : 0;
}

static void visit(struct basis *basis, term value)
{
	if (table_add(&basis->seen, &value) == basis->images.count)
		vec_add(&basis->images);
}

static term seen_at(const struct basis *basis, size_t number)
{
	return *(const term *)table_key(&basis->seen, number);
}

/* Level by level, so that what is near the top is never cut off. */
static void collect(struct basis *basis)
{
	const struct terms *terms = basis->terms;
	size_t next = 0;

	for (int depth = 0; depth < DEEPEST; depth++) {
		for (size_t end = basis->seen.count; next < end; next++) {
			term value = seen_at(basis, next);
			const struct term_operand *operands = term_operands(terms, value);
			bool is_offset = addends_of(terms, value) == 1 && operands->factor == 1;

			for (size_t i = 0; i < term_node(terms, value)->count; i++)
				if (is_offset || is_taken_apart(terms, value))
					visit(basis, operands[i].term);
		}
	}
}

static term image_of(struct basis *basis, term value);

/* What came after a sum is no addend of it. */
static bool may_use(const struct basis *basis, term element, term sum)
{
	const struct term_node *node = term_node(basis->terms, element);

	return node->op == TERM_SUM ? node->width == term_node(basis->terms, sum)->width
				    : element < sum;
}

/* As a constant and one or two earlier elements, each added or subtracted. Or no term. */
static term express(struct basis *basis, term sum, struct term_operand *parts)
{
	struct terms *terms = basis->terms;
	size_t count = 0;

	while (count < basis->elements.count && basis->elements.at[count] != sum)
		count++;
	for (size_t i = 0; i < 2 * count; i++) {
		for (size_t j = 0; j <= i && may_use(basis, basis->elements.at[i / 2], sum); j++) {
			term rest;

			parts[0] =
				(struct term_operand){ i % 2 ? -1 : 1, basis->elements.at[i / 2] };
			parts[1] = (struct term_operand){ j == i  ? 0
							  : j % 2 ? -1
								  : 1,
							  basis->elements.at[j / 2] };
			parts[2] = (struct term_operand){ -1, sum };
			if (!may_use(basis, parts[1].term, sum))
				continue;
			rest = term_sum(terms, term_node(terms, sum)->width, 0, parts, 3);
			if (term_is_constant(terms, rest))
				return rest;
		}
	}
	return 0;
}

static term image_of_sum(struct basis *basis, term sum)
{
	unsigned int width = term_node(basis->terms, sum)->width;
	struct term_operand parts[3];
	term rest = express(basis, sum, parts);

	if (!rest)
		return term_fresh(basis->terms, width);
	for (size_t i = 0; i < 2; i++)
		parts[i].term = image_of(basis, parts[i].term);
	return term_sum(basis->terms, width, -term_node(basis->terms, rest)->constant, parts, 2);
}

static term rebuild(struct basis *basis, term value)
{
	struct terms *terms = basis->terms;
	struct term_node node = *term_node(terms, value);
	term made = term_constant(terms, node.constant), parts[3] = { 0 };

	for (size_t i = 0; i < node.count; i++) {
		parts[i % 3] = image_of(basis, term_operands(terms, value)[i].term);
		if (node.op >= TERM_XOR && node.op <= TERM_OR)
			made = term_binary(terms, node.op, made, parts[i % 3]);
	}
	return node.op == TERM_SELECT	     ? term_select(terms, parts[0], parts[1], parts[2])
	       : node.op == TERM_IS_ZERO     ? term_is_zero(terms, parts[0])
	       : node.op == TERM_SHIFT_RIGHT ? term_binary(terms, node.op, parts[0], parts[1])
					     : made;
}

static term image_of(struct basis *basis, term value)
{
	s64 number = table_find(&basis->seen, &value);
	term image;

	if (number < 0 || basis->images.at[number])
		return number < 0 ? value : basis->images.at[number];
	/* Should it be needed while it is being made, it stands for itself. */
	basis->images.at[number] = value;
	image = addends_of(basis->terms, value)	      ? image_of_sum(basis, value)
		: is_taken_apart(basis->terms, value) ? rebuild(basis, value)
						      : value;
	return basis->images.at[number] = image;
}

void linear_basis_generalise(struct terms *terms, term *a, term *b)
{
	struct basis basis = { terms, { sizeof(term) } };
	struct term_operand parts[3];
	size_t most_addends = 0;

	visit(&basis, *a);
	visit(&basis, *b);
	collect(&basis);
	for (size_t addends = 0; addends <= most_addends; addends++) {
		for (size_t i = 0; i < basis.seen.count && basis.elements.count < MOST_ELEMENTS;
		     i++) {
			term value = seen_at(&basis, i);
			bool is_new;

			most_addends = MAX(most_addends, addends_of(terms, value));
			if (addends_of(terms, value) != addends ||
			    term_node(terms, value)->bits <= 1 || term_is_constant(terms, value))
				continue;
			is_new = !addends || !express(&basis, value, parts);
			/* One of several others may help to express a longer sum. */
			if (!is_new && !parts[1].factor)
				continue;
			if (addends && is_new)
				basis.images.at[i] =
					term_fresh(terms, term_node(terms, value)->width);
			vec_push(&basis.elements, value);
		}
	}
	*a = image_of(&basis, *a);
	*b = image_of(&basis, *b);
	table_free(&basis.seen);
	vec_free(&basis.images);
	vec_free(&basis.elements);
}
