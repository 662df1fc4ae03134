// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/formula.h"

#include <stdio.h>

static Z3_ast number(Z3_context z3, u64 value, unsigned int bits)
{
	return Z3_mk_unsigned_int64(z3, value & low_mask(bits), Z3_mk_bv_sort(z3, bits));
}

static Z3_ast resized(Z3_context z3, Z3_ast value, unsigned int bits, bool is_signed)
{
	unsigned int old = Z3_get_bv_sort_size(z3, Z3_get_sort(z3, value));

	if (bits <= old)
		return bits == old ? value : Z3_mk_extract(z3, bits - 1, 0, value);
	return (is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext)(z3, bits - old, value);
}

static Z3_ast *place_of(struct formulas *formulas, term value)
{
	while (formulas->made.count <= value)
		vec_add(&formulas->made);
	return &formulas->made.at[value];
}

static Z3_ast operand(const struct formulas *formulas, term value, size_t index, unsigned int bits)
{
	return resized(formulas->z3,
		       formulas->made.at[term_operands(formulas->terms, value)[index].term], bits,
		       false);
}

static Z3_ast free_variable(const struct formulas *formulas, term value)
{
	Z3_context z3 = formulas->z3;
	unsigned int bits = term_node(formulas->terms, value)->bits;

	return bits ? Z3_mk_const(z3, Z3_mk_int_symbol(z3, value), Z3_mk_bv_sort(z3, bits))
		    : number(z3, 0, 64);
}

void formula_abstract(struct formulas *formulas, term value)
{
	*place_of(formulas, value) =
		resized(formulas->z3, free_variable(formulas, value), 64, false);
}

Z3_ast formula_is_zero(struct formulas *formulas, Z3_ast word)
{
	return Z3_mk_eq(formulas->z3, word, number(formulas->z3, 0, 64));
}

static Z3_ast call(struct formulas *formulas, const char *kind, u64 name, const Z3_ast *arguments,
		   size_t count, unsigned int bits)
{
	Z3_context z3 = formulas->z3;
	Z3_sort *sorts = xcalloc(count, sizeof(Z3_sort));
	Z3_func_decl function;
	char text[64];

	snprintf(text, sizeof(text), "%s.%" PRIx64 ".%zu.%u", kind, name, count, bits);
	for (size_t i = 0; i < count; i++)
		sorts[i] = Z3_get_sort(z3, arguments[i]);
	function = Z3_mk_func_decl(z3, Z3_mk_string_symbol(z3, text), count, sorts,
				   Z3_mk_bv_sort(z3, bits));
	free(sorts);
	formulas->has_functions = true;
	return Z3_mk_app(z3, function, count, arguments);
}

/* A store has no value, but as an argument it must differ from other stores. */
static Z3_ast applied(struct formulas *formulas, term value)
{
	const struct term_node *node = term_node(formulas->terms, value);
	Z3_ast *arguments = xcalloc(node->count, sizeof(Z3_ast)), result;

	for (size_t i = 0; i < node->count; i++)
		arguments[i] = operand(formulas, value, i, 64);
	if (node->op == TERM_STORE)
		result = call(formulas, "store", node->width, arguments, node->count, 64);
	else if (node->width)
		result = call(formulas, "apply", node->constant, arguments, node->count,
			      node->width);
	else
		result = number(formulas->z3, 0, 64);
	free(arguments);
	return result;
}

/* A byte of a memory or, given the old one, after unknown stores. Variables share no memory. */
static Z3_ast unknown_byte(struct formulas *formulas, term memory, Z3_ast address, Z3_ast old)
{
	bool is_variable = term_node(formulas->terms, memory)->op == TERM_VARIABLE;

	return call(formulas, "byte", is_variable ? memory : 0,
		    (Z3_ast[]){ formulas->made.at[memory], address, old }, old ? 3 : 2, 8);
}

static Z3_ast byte_after(struct formulas *formulas, term store, Z3_ast address, Z3_ast old)
{
	const struct term_node *node = term_node(formulas->terms, store);
	Z3_context z3 = formulas->z3;
	Z3_ast at, places;

	if (node->op != TERM_STORE)
		return unknown_byte(formulas, store, address, old);
	at = Z3_mk_bvsub(z3, address, operand(formulas, store, 0, 64));
	places = resized(z3, Z3_mk_concat(z3, resized(z3, at, 3, false), number(z3, 0, 3)), 64,
			 false);
	return Z3_mk_ite(
		z3, Z3_mk_bvult(z3, at, number(z3, node->width / 8, 64)),
		resized(z3, Z3_mk_bvlshr(z3, operand(formulas, store, 1, 64), places), 8, false),
		old);
}

static Z3_ast loaded(struct formulas *formulas, term load)
{
	const struct terms *terms = formulas->terms;
	Z3_context z3 = formulas->z3;
	Z3_ast word = NULL;

	for (unsigned int i = 0; i < term_node(terms, load)->width / 8; i++) {
		Z3_ast address = Z3_mk_bvadd(z3, operand(formulas, load, 0, 64), number(z3, i, 64));
		Z3_ast byte =
			unknown_byte(formulas, term_operands(terms, load)[1].term, address, NULL);

		for (term store = 0; (store = term_next_store(terms, load, store));)
			byte = byte_after(formulas, store, address, byte);
		word = word ? Z3_mk_concat(z3, byte, word) : byte;
	}
	return word;
}

static u64 magnitude(s64 factor)
{
	return factor < 0 ? -(u64)factor : (u64)factor;
}

static Z3_ast summed(const struct formulas *formulas, term value, unsigned int bits)
{
	const struct term_node *node = term_node(formulas->terms, value);
	const struct term_operand *operands = term_operands(formulas->terms, value);
	unsigned int spare = 64 - node->width;
	Z3_context z3 = formulas->z3;
	Z3_ast sum = resized(z3, number(z3, node->constant, 64), bits, true);

	for (size_t i = 0; i < node->count; i++) {
		s64 factor = (s64)(operands[i].factor << spare) >> spare;
		Z3_ast addend =
			resized(z3, formulas->made.at[operands[i].term], bits,
				term_node(formulas->terms, operands[i].term)->op == TERM_HIGH);

		if (__builtin_popcountll(magnitude(factor)) > 1)
			addend = Z3_mk_bvmul(z3, number(z3, magnitude(factor), bits), addend);
		else if (magnitude(factor) > 1)
			addend = Z3_mk_bvshl(z3, addend, number(z3, __builtin_ctzll(factor), bits));
		sum = (factor < 0 ? Z3_mk_bvsub : Z3_mk_bvadd)(z3, sum, addend);
	}
	return sum;
}

static Z3_ast high_part(const struct formulas *formulas, term value)
{
	unsigned __int128 weight = 1;
	unsigned int bits = 65;

	for (size_t i = 0; i < term_node(formulas->terms, value)->count; i++)
		weight += magnitude(term_operands(formulas->terms, value)[i].factor);
	for (; weight; weight /= 2)
		bits++;
	return resized(formulas->z3,
		       Z3_mk_extract(formulas->z3, bits - 1, 64, summed(formulas, value, bits)), 64,
		       true);
}

static Z3_ast folded(const struct formulas *formulas, term value,
		     Z3_ast (*op)(Z3_context, Z3_ast, Z3_ast))
{
	const struct term_node *node = term_node(formulas->terms, value);
	Z3_ast all = number(formulas->z3, node->constant, 64);

	for (size_t i = 0; i < node->count; i++)
		all = op(formulas->z3, all, operand(formulas, value, i, 64));
	return all;
}

static Z3_ast shifted(const struct formulas *formulas, term value,
		      Z3_ast (*op)(Z3_context, Z3_ast, Z3_ast))
{
	return op(formulas->z3, operand(formulas, value, 0, 64),
		  resized(formulas->z3, operand(formulas, value, 1, 6), 64, false));
}

static Z3_ast rotated(const struct formulas *formulas, term value, unsigned int bits)
{
	Z3_context z3 = formulas->z3;
	Z3_ast word = operand(formulas, value, 0, bits), count = operand(formulas, value, 1, bits);

	return Z3_mk_bvor(z3, Z3_mk_bvshl(z3, word, count),
			  Z3_mk_bvlshr(z3, word, Z3_mk_bvsub(z3, number(z3, bits, bits), count)));
}

static Z3_ast ones_in(Z3_context z3, Z3_ast word)
{
	Z3_ast sum = number(z3, 0, 7);

	for (unsigned int i = 0; i < 64; i++)
		sum = Z3_mk_bvadd(z3, sum, resized(z3, Z3_mk_extract(z3, i, i, word), 7, false));
	return sum;
}

/* Of 64 bits or fewer, once its operands are made. */
static Z3_ast translate(struct formulas *formulas, term value)
{
	const struct term_node *node = term_node(formulas->terms, value);
	Z3_context z3 = formulas->z3;

	switch ((enum term_op)node->op) {
	case TERM_CONSTANT:
		return number(z3, node->constant, 64);
	case TERM_VARIABLE:
		return free_variable(formulas, value);
	case TERM_SUM:
		return summed(formulas, value, node->width);
	case TERM_HIGH:
		return high_part(formulas, value);
	case TERM_XOR:
		return folded(formulas, value, Z3_mk_bvxor);
	case TERM_AND:
		return folded(formulas, value, Z3_mk_bvand);
	case TERM_OR:
		return folded(formulas, value, Z3_mk_bvor);
	case TERM_PRODUCT:
		return Z3_mk_bvmul(z3, operand(formulas, value, 0, 64),
				   operand(formulas, value, 1, 64));
	case TERM_PRODUCT_HIGH:
		return Z3_mk_extract(z3, 127, 64,
				     Z3_mk_bvmul(z3, operand(formulas, value, 0, 128),
						 operand(formulas, value, 1, 128)));
	case TERM_SHIFT_LEFT:
		return shifted(formulas, value, Z3_mk_bvshl);
	case TERM_SHIFT_RIGHT:
		return shifted(formulas, value, Z3_mk_bvlshr);
	case TERM_SHIFT_SIGNED:
		return shifted(formulas, value, Z3_mk_bvashr);
	case TERM_ROTATE:
		return rotated(formulas, value, node->width);
	case TERM_EXTEND:
		return resized(z3, operand(formulas, value, 0, node->width), 64, true);
	case TERM_IS_ZERO:
		return Z3_mk_ite(z3, formula_is_zero(formulas, operand(formulas, value, 0, 64)),
				 number(z3, 1, 1), number(z3, 0, 1));
	case TERM_COUNT_ONES:
		return ones_in(z3, operand(formulas, value, 0, 64));
	case TERM_SELECT:
		return Z3_mk_ite(z3, formula_is_zero(formulas, operand(formulas, value, 0, 64)),
				 operand(formulas, value, 2, 64), operand(formulas, value, 1, 64));
	case TERM_APPLY:
	case TERM_STORE:
		return applied(formulas, value);
	case TERM_LOAD:
		return loaded(formulas, value);
	}
	abort();
}

Z3_ast formula_of(struct formulas *formulas, term value, double deadline)
{
	VEC(term) pending = { 0 };

	place_of(formulas, value);
	vec_push(&pending, value);
	while (pending.count && seconds_now() < deadline) {
		term next = *vec_last(&pending);
		const struct term_operand *operands = term_operands(formulas->terms, next);
		size_t before = pending.count;

		if (formulas->made.at[next]) {
			pending.count--;
			continue;
		}
		for (size_t i = 0; i < term_node(formulas->terms, next)->count; i++)
			if (!formulas->made.at[operands[i].term])
				vec_push(&pending, operands[i].term);
		if (pending.count == before)
			formulas->made.at[next] =
				resized(formulas->z3, translate(formulas, next), 64, false);
	}
	vec_free(&pending);
	return formulas->made.at[value];
}

void formulas_clear(struct formulas *formulas)
{
	vec_free(&formulas->made);
	formulas->has_functions = false;
}
