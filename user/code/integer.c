// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/integer.h"

#include <limits.h>

#include "base/random.h"

#define WORD_BITS 64
#define NAME_OF_PRODUCT UINT64_MAX

struct summand {
	u32 atom;
	mpz_t factor;
};

/* The atoms rise. */
struct summands {
	struct summand *at;
	size_t count, room;
};

struct bounds {
	mpz_t low, high;
};

/*
 * Summands whose factors have no common divisor, the first being positive. An integer is a multiple
 * of one plus a constant, so what is learned of its bounds holds for all such multiples.
 */
struct base {
	struct summands summands;
	struct bounds bounds;
	integer dividend; /* of the first division by a word's range that came to it; or none */
	struct atom_key key;
	bool has_key;
};

struct multiple {
	u32 base; /* 0 has no summands */
	mpz_t factor, constant;
};

struct integers {
	VEC(struct base *) bases; /* an atom has the number of the base that is only it */
	VEC(struct multiple *) multiples;
	struct table base_hashes, multiple_hashes, keys, divisions;
	VEC(u32) hashed_bases;
	VEC(integer) keyed, quotients;
};

/* An integer that is being put together. */
struct sum {
	struct summands summands;
	mpz_t constant;
};

/* Collisions are told apart by the attempt. */
struct hash_key {
	u64 hash, attempt;
};

static const struct multiple *multiple_of(const struct integers *integers, integer value)
{
	return integers->multiples.at[value - 1];
}

static struct base *base_of(const struct integers *integers, integer value)
{
	return integers->bases.at[multiple_of(integers, value)->base];
}

static bool is_constant(const struct integers *integers, integer value)
{
	return !multiple_of(integers, value)->base;
}

static void free_summands(struct summands *summands)
{
	vec_for_each(summand, summands)
		mpz_clear(summand->factor);
	vec_free(summands);
}

static mpz_ptr add_summand(struct summands *summands, u32 atom)
{
	struct summand *summand = vec_add(summands);

	summand->atom = atom;
	mpz_init(summand->factor);
	return summand->factor;
}

static struct bounds bounds_make(void)
{
	struct bounds bounds;

	mpz_inits(bounds.low, bounds.high, NULL);
	return bounds;
}

static void bounds_free(struct bounds *bounds)
{
	mpz_clears(bounds->low, bounds->high, NULL);
}

static struct bounds bounds_below(unsigned int bits)
{
	struct bounds bounds = bounds_make();

	mpz_setbit(bounds.high, bits);
	mpz_sub_ui(bounds.high, bounds.high, 1);
	return bounds;
}

static void bounds_add(struct bounds *to, const struct bounds *from, mpz_srcptr factor)
{
	mpz_addmul(to->low, mpz_sgn(factor) < 0 ? from->high : from->low, factor);
	mpz_addmul(to->high, mpz_sgn(factor) < 0 ? from->low : from->high, factor);
}

static struct bounds bounds_of(const struct integers *integers, integer value)
{
	const struct multiple *multiple = multiple_of(integers, value);
	struct bounds bounds = bounds_make();

	mpz_set(bounds.low, multiple->constant);
	mpz_set(bounds.high, multiple->constant);
	bounds_add(&bounds, &base_of(integers, value)->bounds, multiple->factor);
	return bounds;
}

/* Frees the bounds, which must hold for all inputs. */
static integer narrow(struct integers *integers, integer value, struct bounds *bounds)
{
	const struct multiple *multiple = multiple_of(integers, value);
	struct bounds *known = &base_of(integers, value)->bounds;

	if (multiple->base) {
		if (mpz_sgn(multiple->factor) < 0)
			mpz_swap(bounds->low, bounds->high);
		mpz_sub(bounds->low, bounds->low, multiple->constant);
		mpz_sub(bounds->high, bounds->high, multiple->constant);
		mpz_cdiv_q(bounds->low, bounds->low, multiple->factor);
		mpz_fdiv_q(bounds->high, bounds->high, multiple->factor);
		if (mpz_cmp(bounds->low, known->low) > 0)
			mpz_swap(bounds->low, known->low);
		if (mpz_cmp(bounds->high, known->high) < 0)
			mpz_swap(bounds->high, known->high);
	}
	bounds_free(bounds);
	return value;
}

static struct base *add_base(struct integers *integers, struct bounds bounds)
{
	vec_push(&integers->bases,
		 xmemdup(&(struct base){ .bounds = bounds }, sizeof(struct base)));
	return *vec_last(&integers->bases);
}

struct integers *integers_create(void)
{
	struct integers *integers = xcalloc(1, sizeof(*integers));

	integers->base_hashes.key_size = integers->multiple_hashes.key_size =
		sizeof(struct hash_key);
	integers->keys.key_size = sizeof(struct atom_key);
	integers->divisions.key_size = 2 * sizeof(u32);
	add_base(integers, bounds_make());
	return integers;
}

void integers_free(struct integers *integers)
{
	vec_for_each(base, &integers->bases) {
		free_summands(&(*base)->summands);
		bounds_free(&(*base)->bounds);
		free(*base);
	}
	vec_for_each(multiple, &integers->multiples) {
		mpz_clears((*multiple)->factor, (*multiple)->constant, NULL);
		free(*multiple);
	}
	vec_free(&integers->bases);
	vec_free(&integers->multiples);
	vec_free(&integers->hashed_bases);
	vec_free(&integers->keyed);
	vec_free(&integers->quotients);
	table_free(&integers->base_hashes);
	table_free(&integers->multiple_hashes);
	table_free(&integers->keys);
	table_free(&integers->divisions);
	free(integers);
}

static u64 hash_number(u64 hash, mpz_srcptr number)
{
	for (size_t i = 0; i < mpz_size(number); i++)
		hash = hash_with(hash, mpz_getlimbn(number, (mp_size_t)i));
	return hash_with(hash, mpz_sgn(number));
}

static bool are_same_summands(const struct summands *a, const struct summands *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (a->at[i].atom != b->at[i].atom || mpz_cmp(a->at[i].factor, b->at[i].factor))
			return false;
	return a->count == b->count;
}

/* Takes over the summands, which must be those of a base. */
static u32 intern_base(struct integers *integers, struct summands *summands)
{
	struct hash_key key = { 0 };
	struct base *base;
	u32 known;

	vec_for_each(summand, summands)
		key.hash = hash_number(hash_with(key.hash, summand->atom), summand->factor);
	for (; (known = table_add(&integers->base_hashes, &key)) < integers->hashed_bases.count;
	     key.attempt++) {
		known = integers->hashed_bases.at[known];
		if (are_same_summands(&integers->bases.at[known]->summands, summands)) {
			free_summands(summands);
			return known;
		}
	}
	vec_push(&integers->hashed_bases, integers->bases.count);
	base = add_base(integers, bounds_make());
	base->summands = *summands;
	vec_for_each(summand, summands)
		bounds_add(&base->bounds, &integers->bases.at[summand->atom]->bounds,
			   summand->factor);
	return integers->bases.count - 1;
}

static integer intern_multiple(struct integers *integers, u32 base, mpz_srcptr factor,
			       mpz_srcptr constant)
{
	struct hash_key key = { hash_number(hash_number(base, factor), constant) };
	struct multiple *multiple;
	u32 known;

	for (; (known = table_add(&integers->multiple_hashes, &key)) < integers->multiples.count;
	     key.attempt++) {
		multiple = integers->multiples.at[known];
		if (multiple->base == base && !mpz_cmp(multiple->factor, factor) &&
		    !mpz_cmp(multiple->constant, constant))
			return known + 1;
	}
	multiple = xcalloc(1, sizeof(*multiple));
	multiple->base = base;
	mpz_init_set(multiple->factor, factor);
	mpz_init_set(multiple->constant, constant);
	vec_push(&integers->multiples, multiple);
	return known + 1;
}

static struct sum sum_make(void)
{
	struct sum sum = { 0 };

	mpz_init(sum.constant);
	return sum;
}

static void sum_drop_zero(struct sum *sum)
{
	if (!mpz_sgn(vec_last(&sum->summands)->factor))
		mpz_clear(sum->summands.at[--sum->summands.count].factor);
}

/* Frees the sum. */
static integer sum_finish(struct integers *integers, struct sum *sum)
{
	struct summands *summands = &sum->summands;
	integer made;
	mpz_t common;
	u32 base;

	mpz_init(common);
	for (size_t i = 0; i < summands->count && mpz_cmp_ui(common, 1); i++)
		mpz_gcd(common, common, summands->at[i].factor);
	if (summands->count && mpz_sgn(summands->at->factor) < 0)
		mpz_neg(common, common);
	for (size_t i = 0; i < summands->count && mpz_cmp_ui(common, 1); i++)
		mpz_divexact(summands->at[i].factor, summands->at[i].factor, common);
	if (summands->count > 1) {
		base = intern_base(integers, summands);
	} else {
		base = summands->count ? summands->at->atom : 0;
		free_summands(summands);
	}
	made = intern_multiple(integers, base, common, sum->constant);
	mpz_clears(common, sum->constant, NULL);
	return made;
}

static integer from_number(struct integers *integers, mpz_srcptr number)
{
	struct sum sum = sum_make();

	mpz_set(sum.constant, number);
	return sum_finish(integers, &sum);
}

integer integer_constant(struct integers *integers, u64 value)
{
	mpz_t number;

	return from_number(integers, mpz_roinit_n(number, (mp_limb_t[]){ value }, 1));
}

/* Takes over the bounds. */
static integer new_atom(struct integers *integers, struct bounds bounds)
{
	struct sum sum = sum_make();
	u32 atom = integers->bases.count;

	mpz_set_ui(add_summand(&add_base(integers, bounds)->summands, atom), 1);
	mpz_set_ui(add_summand(&sum.summands, atom), 1);
	return sum_finish(integers, &sum);
}

integer integer_atom(struct integers *integers, struct atom_key key, unsigned int bits)
{
	u32 known = table_add(&integers->keys, &key);
	struct bounds bounds = bounds_below(bits);

	if (known == integers->keyed.count) {
		vec_push(&integers->keyed, new_atom(integers, bounds_below(bits)));
		base_of(integers, integers->keyed.at[known])->key = key;
		base_of(integers, integers->keyed.at[known])->has_key = true;
	}
	return narrow(integers, integers->keyed.at[known], &bounds);
}

const struct atom_key *integer_key(const struct integers *integers, integer value)
{
	const struct multiple *multiple = multiple_of(integers, value);

	return base_of(integers, value)->has_key && !mpz_cmp_ui(multiple->factor, 1) &&
			       !mpz_sgn(multiple->constant)
		       ? &base_of(integers, value)->key
		       : NULL;
}

/* a + b * factor */
static integer combine(struct integers *integers, integer a, integer b, mpz_srcptr factor)
{
	const struct multiple *first = multiple_of(integers, a), *second = multiple_of(integers, b);
	const struct summands *left = &base_of(integers, a)->summands,
			      *right = &base_of(integers, b)->summands;
	struct bounds bounds = bounds_of(integers, a), added = bounds_of(integers, b);
	struct sum sum = sum_make();
	mpz_t scale;

	bounds_add(&bounds, &added, factor);
	bounds_free(&added);
	mpz_init(scale);
	mpz_mul(scale, second->factor, factor);
	for (size_t i = 0, j = 0; i < left->count || j < right->count;) {
		u32 own = i < left->count ? left->at[i].atom : UINT32_MAX,
		    other = j < right->count ? right->at[j].atom : UINT32_MAX;
		mpz_ptr total = add_summand(&sum.summands, MIN(own, other));

		if (own <= other)
			mpz_mul(total, left->at[i++].factor, first->factor);
		if (other <= own)
			mpz_addmul(total, right->at[j++].factor, scale);
		sum_drop_zero(&sum);
	}
	mpz_clear(scale);
	mpz_set(sum.constant, first->constant);
	mpz_addmul(sum.constant, second->constant, factor);
	return narrow(integers, sum_finish(integers, &sum), &bounds);
}

/* a + sign * b * 2^places */
static integer add_scaled(struct integers *integers, integer a, long sign, integer b,
			  unsigned int places)
{
	integer made;
	mpz_t factor;

	mpz_init_set_si(factor, sign);
	mpz_mul_2exp(factor, factor, places);
	made = combine(integers, a, b, factor);
	mpz_clear(factor);
	return made;
}

integer integer_add(struct integers *integers, integer a, integer b)
{
	return add_scaled(integers, a, 1, b, 0);
}

integer integer_subtract(struct integers *integers, integer a, integer b)
{
	return add_scaled(integers, a, -1, b, 0);
}

integer integer_scale(struct integers *integers, integer value, unsigned int places)
{
	return add_scaled(integers, integer_constant(integers, 0), 1, value, places);
}

integer integer_multiply(struct integers *integers, integer a, integer b)
{
	struct atom_key key = { NAME_OF_PRODUCT, { MIN(a, b), MAX(a, b) } };
	struct bounds bounds, other;

	if (is_constant(integers, a))
		SWAP(a, b);
	if (is_constant(integers, b))
		return combine(integers, integer_constant(integers, 0), a,
			       multiple_of(integers, b)->constant);
	assert(integer_bits(integers, a) <= WORD_BITS && integer_bits(integers, b) <= WORD_BITS);
	bounds = bounds_of(integers, a);
	other = bounds_of(integers, b);
	mpz_mul(bounds.low, bounds.low, other.low);
	mpz_mul(bounds.high, bounds.high, other.high);
	bounds_free(&other);
	return narrow(integers, integer_atom(integers, key, 2 * WORD_BITS), &bounds);
}

bool integer_has_two_values(struct integers *integers, integer value, struct choice *choice)
{
	const struct multiple *multiple = multiple_of(integers, value);
	const struct bounds *bounds = &base_of(integers, value)->bounds;
	mpz_t span, number;
	bool has;

	mpz_inits(span, number, NULL);
	mpz_sub(span, bounds->high, bounds->low);
	has = !mpz_cmp_ui(span, 1);
	if (has) {
		mpz_neg(number, bounds->low);
		choice->condition = intern_multiple(integers, multiple->base, span, number);
	}
	for (int i = 0; i < 2 && has; i++) {
		mpz_set(number, multiple->constant);
		mpz_addmul(number, multiple->factor, i ? bounds->high : bounds->low);
		choice->arms[i] = from_number(integers, number);
	}
	mpz_clears(span, number, NULL);
	return has;
}

static struct bounds bounds_of_quotient(const struct integers *integers, integer value,
					unsigned int places)
{
	struct bounds bounds = bounds_of(integers, value);

	mpz_fdiv_q_2exp(bounds.low, bounds.low, places);
	mpz_fdiv_q_2exp(bounds.high, bounds.high, places);
	return bounds;
}

/* Where it needs no atom: if it has one value, or the dividend has two. Otherwise none. */
static integer evident_quotient(struct integers *integers, integer value, unsigned int places)
{
	struct bounds bounds = bounds_of_quotient(integers, value, places);
	integer quotient = mpz_cmp(bounds.low, bounds.high) ? 0 : from_number(integers, bounds.low);
	struct choice choice;
	integer first, step;

	bounds_free(&bounds);
	if (quotient || !integer_has_two_values(integers, value, &choice))
		return quotient;
	first = evident_quotient(integers, choice.arms[0], places);
	step = integer_subtract(integers, evident_quotient(integers, choice.arms[1], places),
				first);
	return integer_add(integers, first, integer_multiply(integers, choice.condition, step));
}

/* A value is whole * 2^places + rest. The rest's own quotient is that of `rest` by 2^`places`. */
struct division {
	integer whole, rest;
	unsigned int places;
};

static struct division divide(struct integers *integers, integer value, unsigned int places)
{
	const struct multiple *multiple = multiple_of(integers, value);
	struct sum whole = sum_make(), rest = sum_make();
	unsigned int common = places;

	vec_for_each(summand, &base_of(integers, value)->summands) {
		mpz_ptr high = add_summand(&whole.summands, summand->atom),
			low = add_summand(&rest.summands, summand->atom);

		mpz_mul(low, summand->factor, multiple->factor);
		mpz_fdiv_q_2exp(high, low, places);
		mpz_fdiv_r_2exp(low, low, places);
		common = MIN(common, mpz_scan1(low, 0));
		sum_drop_zero(&whole);
		sum_drop_zero(&rest);
	}
	mpz_fdiv_q_2exp(whole.constant, multiple->constant, places);
	mpz_fdiv_r_2exp(rest.constant, multiple->constant, places);
	mpz_fdiv_q_2exp(rest.constant, rest.constant, common);
	vec_for_each(summand, &rest.summands)
		mpz_fdiv_q_2exp(summand->factor, summand->factor, common);
	return (struct division){ sum_finish(integers, &whole), sum_finish(integers, &rest),
				  places - common };
}

/* What it was first found to be stays, since quotients cancel only if they are the same. */
static integer quotient_of_rest(struct integers *integers, integer value, unsigned int places,
				struct division division)
{
	u32 known = table_add(&integers->divisions, (u32[]){ division.rest, division.places });
	integer quotient;

	if (known < integers->quotients.count)
		return integers->quotients.at[known];
	quotient = evident_quotient(integers, value, places);
	quotient = quotient ? integer_subtract(integers, quotient, division.whole)
			    : evident_quotient(integers, division.rest, division.places);
	quotient = quotient
			   ?: new_atom(integers, bounds_of_quotient(integers, division.rest,
								    division.places));
	vec_push(&integers->quotients, quotient);
	return quotient;
}

integer integer_floor(struct integers *integers, integer value, unsigned int places)
{
	struct division division = divide(integers, value, places);
	struct bounds bounds = bounds_of_quotient(integers, value, places);
	integer quotient = integer_add(integers, division.whole,
				       quotient_of_rest(integers, value, places, division));

	if (places == WORD_BITS && !base_of(integers, quotient)->dividend)
		base_of(integers, quotient)->dividend = value;
	return narrow(integers, quotient, &bounds);
}

integer integer_wrap(struct integers *integers, integer value, unsigned int bits)
{
	struct bounds bounds = bounds_below(bits);

	return narrow(integers,
		      add_scaled(integers, value, -1, integer_floor(integers, value, bits), bits),
		      &bounds);
}

void integer_relate_carries(struct integers *integers, integer a, integer b)
{
	integer dividends[] = { base_of(integers, a)->dividend, base_of(integers, b)->dividend };

	if (!dividends[0] || !dividends[1] || is_constant(integers, a) || is_constant(integers, b))
		return;
	for (int first = 0; first < 2; first++) {
		integer added =
			integer_subtract(integers, dividends[!first],
					 integer_wrap(integers, dividends[first], WORD_BITS));

		integer_floor(integers, integer_add(integers, dividends[first], added), WORD_BITS);
	}
}

bool integer_is_word(const struct integers *integers, integer value, u64 *word)
{
	mpz_srcptr constant = multiple_of(integers, value)->constant;

	*word = mpz_get_ui(constant);
	return is_constant(integers, value) && mpz_fits_ulong_p(constant);
}

unsigned int integer_bits(const struct integers *integers, integer value)
{
	struct bounds bounds = bounds_of(integers, value);
	unsigned int bits = mpz_sgn(bounds.low) < 0 ? UINT_MAX
			    : mpz_sgn(bounds.high)  ? mpz_sizeinbase(bounds.high, 2)
						    : 0;

	bounds_free(&bounds);
	return bits;
}

unsigned int integer_low_zeros(const struct integers *integers, integer value)
{
	const struct multiple *multiple = multiple_of(integers, value);

	return MIN(MIN(mpz_scan1(multiple->factor, 0), mpz_scan1(multiple->constant, 0)), UINT_MAX);
}
