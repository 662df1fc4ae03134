// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/store_list.h"

#define MOST_TABLE_BITS 10

void address_space_free(struct address_space *space)
{
	names_free(&space->names);
	sweep_free(&space->sweep);
	vec_free(&space->roots);
	vec_free(&space->is_of_stack);
}

void address_set_root(struct address_space *space, term value, enum root root)
{
	while (space->roots.count <= value)
		vec_add(&space->roots);
	space->roots.at[value] = root;
}

enum root address_root(const struct address_space *space, term value)
{
	return value < space->roots.count ? space->roots.at[value] : ROOT_NONE;
}

bool address_is_of_stack(struct address_space *space, term value)
{
	for (term next = space->is_of_stack.count; next <= value; next++) {
		const struct term_node *node = term_node(space->terms, next);
		bool is = next == space->stack;

		/* What is loaded or stored does not come from its address. */
		for (size_t i = node->op == TERM_LOAD || node->op == TERM_STORE;
		     next && i < (node->op == TERM_STORE ? 2 : node->count); i++)
			is |= space->is_of_stack.at[term_operands(space->terms, next)[i].term];
		vec_push(&space->is_of_stack, is);
	}
	return space->is_of_stack.at[value];
}

term address_sweep(struct address_space *space, term value)
{
	return address_is_of_stack(space, value) ? value : sweep_value(&space->sweep, value);
}

/* The one pointer that an address is an offset from, or no term. */
static term find_root(struct address_space *space, term base)
{
	const struct term_node *node = term_node(space->terms, base);
	const struct term_operand *operands = term_operands(space->terms, base);
	term root = 0;

	if (address_root(space, base))
		return base;
	if (node->op == TERM_AND && node->count == 1 && -node->constant <= BIT(12) &&
	    node->constant)
		return find_root(space, operands->term) == space->stack ? space->stack : 0;
	for (size_t i = 0; node->op == TERM_SUM && node->width == 64 && i < node->count; i++) {
		term own = find_root(space, operands[i].term);

		if (own ? root || operands[i].factor != 1
			: address_is_of_stack(space, operands[i].term))
			return 0;
		root = root ?: own;
	}
	return root;
}

struct location address_locate(struct address_space *space, term address, unsigned int bytes)
{
	struct location at = { address, .bytes = bytes };

	at.base = term_split(space->terms, address, &at.offset);
	at.root = at.base ? find_root(space, at.base) : 0;
	at.area = at.root == space->stack		? AREA_STACK
		  : address_is_of_stack(space, address) ? AREA_EITHER
							: AREA_OUTSIDE;
	return at;
}

static bool are_apart(const struct address_space *space, const struct location *a,
		      const struct location *b)
{
	enum root of_a = address_root(space, a->root), of_b = address_root(space, b->root);

	if (a->base == b->base)
		return b->offset - a->offset >= a->bytes && a->offset - b->offset >= b->bytes;
	if (a->area != b->area)
		return a->area != AREA_EITHER && b->area != AREA_EITHER;
	if (of_a == ROOT_CONSTANTS || of_b == ROOT_CONSTANTS)
		return true;
	return of_a && of_b && a->root != b->root &&
	       (of_a == ROOT_RESTRICT || of_b == ROOT_RESTRICT ||
		(of_a == ROOT_SYMBOL && of_b == ROOT_SYMBOL));
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const term *)a, *(const term *)b);
}

static term with_stores(struct address_space *space, const struct store_list *list, enum term_op op,
			const struct location *at, term second)
{
	term *operands = xcalloc(2 + list->stores.count, sizeof(term)), made;
	size_t count = 2;

	operands[0] = at->address;
	operands[1] = second;
	vec_for_each(store, &list->stores)
		if (!are_apart(space, &store->at, at))
			operands[count++] = store->id;
	qsort(operands + 2, count - 2, sizeof(term), by_number);
	made = term_make(space->terms, op, 8 * at->bytes, 0, operands, count);
	free(operands);
	return made;
}

struct lookup {
	const struct location *at;
	term offset, beyond;
	unsigned int low_bit; /* of the offset, below which all is known */
};

static term choose_entry(struct address_space *space, const struct lookup *lookup, u64 offset,
			 unsigned int bits)
{
	term entry =
		names_read_constant(&space->names, lookup->at->root, offset, lookup->at->bytes);

	if (!entry || bits <= lookup->low_bit)
		return entry ?: lookup->beyond;
	entry = choose_entry(space, lookup, offset, bits - 1);
	return term_select(space->terms, term_field(space->terms, lookup->offset, bits - 1, 1),
			   choose_entry(space, lookup, offset + BIT(bits - 1), bits - 1), entry);
}

/* A table's entry is a choice by the bits of its index, so equal tables may lie anywhere. */
static term look_up(struct address_space *space, const struct location *at, term beyond)
{
	struct terms *terms = space->terms;
	struct lookup lookup = { at, term_add(terms, 64, at->base, at->root, -1), beyond };
	const struct term_node *node = term_node(terms, lookup.offset);
	u64 factors = node->op == TERM_SUM ? BIT(8) | node->constant : 1;
	unsigned int bits;

	for (size_t i = 0; node->op == TERM_SUM && i < node->count; i++)
		factors |= term_operands(terms, lookup.offset)[i].factor;
	lookup.low_bit = __builtin_ctzll(factors);
	bits = MIN(node->bits, lookup.low_bit + MOST_TABLE_BITS);
	return term_select(terms, term_field(terms, lookup.offset, bits, 64 - bits), beyond,
			   choose_entry(space, &lookup, at->offset, bits));
}

static term read_in_halves(struct address_space *space, const struct store_list *list,
			   const struct location *at)
{
	struct terms *terms = space->terms;
	unsigned int bytes = at->bytes / 2;
	struct location low = address_locate(space, at->address, bytes),
			high = address_locate(space, term_offset(terms, at->address, bytes), bytes);
	term upper = term_binary(terms, TERM_SHIFT_LEFT, store_list_read(space, list, &high),
				 term_constant(terms, 8 * bytes));

	return term_binary(terms, TERM_OR, store_list_read(space, list, &low), upper);
}

term store_list_read(struct address_space *space, const struct store_list *list,
		     const struct location *at)
{
	bool is_constant = address_root(space, at->root) == ROOT_CONSTANTS;
	term value = names_read_constant(&space->names, at->base, at->offset, at->bytes);

	if (value)
		return value;
	for (size_t i = list->stores.count; i--;) {
		const struct listed_store *store = &list->stores.at[i];
		u64 into = at->offset - store->at.offset;

		if (are_apart(space, &store->at, at))
			continue;
		if (store->at.base != at->base)
			break;
		if (into < store->at.bytes && into + at->bytes <= store->at.bytes)
			return term_field(space->terms, store->value, 8 * into, 8 * at->bytes);
		return read_in_halves(space, list, at);
	}
	value = with_stores(space, list, TERM_LOAD, at,
			    is_constant || at->area == AREA_STACK ? space->first_memory
								  : list->memory);
	return is_constant && at->base != at->root ? look_up(space, at, value) : value;
}

void store_list_write(struct address_space *space, struct store_list *list,
		      const struct location *at, term value)
{
	struct listed_store made = { *at,
				     .value = term_truncate(space->terms, value, 8 * at->bytes) };
	size_t kept = 0;

	vec_for_each(store, &list->stores)
		if (store->at.address != at->address || store->at.bytes > at->bytes)
			list->stores.at[kept++] = *store;
	list->stores.count = kept;
	made.value = address_sweep(space, made.value);
	made.id = with_stores(space, list, TERM_STORE, at, made.value);
	vec_push(&list->stores, made);
}

void store_list_renew(struct store_list *list, term memory)
{
	size_t kept = 0;

	vec_for_each(store, &list->stores)
		if (store->at.area == AREA_STACK)
			list->stores.at[kept++] = *store;
	list->stores.count = kept;
	list->memory = memory;
}

static bool has_store(const struct store_list *list, term id)
{
	vec_for_each(store, &list->stores)
		if (store->id == id)
			return true;
	return false;
}

void store_list_merge(struct address_space *space, struct store_list *list, term condition,
		      const struct store_list *other)
{
	const struct store_list *const lists[] = { list, other };
	struct store_list merged = { term_select(space->terms, condition, list->memory,
						 other->memory) };

	/* A store's term names the earlier ones that it overlaps, so those are common too. */
	vec_for_each(store, &list->stores)
		if (has_store(other, store->id))
			vec_push(&merged.stores, *store);
	for (int side = 0; side < 2; side++) {
		vec_for_each(store, &lists[side]->stores) {
			term own;

			if (has_store(lists[!side], store->id))
				continue;
			own = store_list_read(space, list, &store->at);
			store_list_write(space, &merged, &store->at,
					 term_select(space->terms, condition, own,
						     store_list_read(space, other, &store->at)));
		}
	}
	vec_free(&list->stores);
	*list = merged;
}
