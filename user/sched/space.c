// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/space.h"

#include <openssl/sha.h>

#include "base/table.h"
#include "base/words.h"
#include "sched/equivalence.h"
#include "sched/flow.h"
#include "sched/origins.h"
#include "sched/rename.h"
#include "sched/walk.h"
#include "target/target.h"

static int choose_block(const struct function *function, const char *name, bool *chosen)
{
	bool found = false;
	u64 index;

	if (!parse_unsigned(name, &index))
		index = UINT64_MAX;
	for (u32 i = 0; i < function->blocks.count; i++) {
		char *label = index == UINT64_MAX ? function_block_label(function, i) : NULL;

		if (i == index || equals(name, "all") || (label && equals(label, name)))
			found = chosen[i] = true;
		free(label);
	}
	if (!found)
		return fail(ENOENT,
			    "function '%s' has no block '%s'; give an index from 0 to %zu, a label "
			    "that 'ordo show' prints, or 'all'",
			    function->name, name, function->blocks.count - 1);
	return 0;
}

static int select_blocks(struct space *space, const char *names)
{
	const struct function *function = space->input;
	bool *chosen = xcalloc(function->blocks.count, sizeof(bool));
	struct words list = { 0 };
	int err = 0;

	if (names)
		words_split(&list, names, ',');
	else
		chosen[flow_hottest_block(function, NULL)] = true;
	vec_for_each(name, &list)
		err = err ?: choose_block(function, *name, chosen);
	for (u32 i = 0; i < function->blocks.count && !err; i++) {
		size_t length = function->blocks.at[i].insns.count;

		if (length > BLOCK_MAX_INSNS)
			err = fail(
				EFBIG,
				"block %u of '%s' has %zu instructions, and the limit is %d; unroll "
				"it less, or split the function",
				i, function->name, length, BLOCK_MAX_INSNS);
		else if (chosen[i])
			vec_add(&space->selected)->index = i;
	}
	space->hot_block = flow_hottest_block(function, chosen);
	words_free(&list);
	free(chosen);
	return err;
}

/* Renames with `saved` as extra registers, and returns those of them that it used. */
static regset rename_with(struct space *space, regset saved, bool commute)
{
	regset used = 0;

	function_free(space->reference);
	function_free(space->function);
	space->reference = function_clone(space->input);
	if (saved) {
		isa.save(space->reference, saved);
		flow_find_liveness(space->reference);
	}
	space->function = function_clone(space->reference);
	vec_for_each(selected, &space->selected) {
		struct block *block = &space->function->blocks.at[selected->index];

		if (commute)
			commute_block(block, space->function->reserved);
		used |= rename_block(block, space->function->reserved, saved, space->rules);
	}
	return used & saved;
}

static void rename_selected(struct space *space, const struct model_options *options)
{
	regset saved, used;

	if (options->no_rename || space->input->pinned) {
		space->reference = function_clone(space->input);
		space->function = function_clone(space->input);
		return;
	}
	for (saved = isa.savable(space->input);
	     (used = rename_with(space, saved, options->commute)) != saved;)
		saved = used;
}

static u16 *number_look_alikes(const struct block *block)
{
	u16 *numbers = xcalloc(block->insns.count, sizeof(u16));
	u16 *counts = xcalloc(block->insns.count, sizeof(u16));
	struct table looks = { INSN_MAX_LENGTH };

	for (size_t i = 0; i < block->insns.count; i++)
		if (block->insns.at[i].fixup_count)
			numbers[i] = counts[table_add(&looks, block->insns.at[i].bytes)]++;
	table_free(&looks);
	free(counts);
	return numbers;
}

int space_create(struct function *input, const struct model_options *options, struct space **result)
{
	struct space *space = xcalloc(1, sizeof(*space));
	int err;

	mpz_init_set_ui(space->count, 1);
	space->exact = true;
	space->input = input;
	space->rules.strict_flags = options->strict_flags;
	space->rules.strict_memory = options->strict_memory || input->signature.ordered_memory;
	flow_find_loops(input);
	flow_find_liveness(input);
	origins_annotate(input, options->no_alias);
	err = select_blocks(space, options->blocks);
	if (err) {
		space->selected.count = 0;
		space_free(space);
		return err;
	}
	rename_selected(space, options);
	vec_for_each(selected, &space->selected) {
		const struct block *block = &space->function->blocks.at[selected->index];

		selected->start = space->length;
		selected->look_alikes = number_look_alikes(block);
		dag_build(block, space->rules, NULL, &selected->dag);
		orders_count(&selected->dag, &selected->orders);
		space->length += block->insns.count;
		space->exact &= selected->orders.exact;
		mpz_mul(space->count, space->count, selected->orders.count);
	}
	*result = space;
	return 0;
}

void space_free(struct space *space)
{
	if (!space)
		return;
	vec_for_each(selected, &space->selected) {
		orders_free(&selected->orders);
		dag_free(&selected->dag);
		free(selected->look_alikes);
	}
	vec_free(&space->selected);
	function_free(space->input);
	function_free(space->reference);
	function_free(space->function);
	mpz_clear(space->count);
	free(space);
}

bool space_unrank(struct space *space, const mpz_t rank, u16 *schedule)
{
	mpz_t rest, digit;
	bool exists;

	mpz_init_set(rest, rank);
	mpz_init(digit);
	for (size_t i = space->selected.count; i--;) {
		struct selected_block *selected = &space->selected.at[i];

		if (!selected->orders.exact) {
			walk_decode(&selected->dag, rest, schedule + selected->start);
			continue;
		}
		mpz_fdiv_qr(rest, digit, rest, selected->orders.count);
		if (mpz_fits_ulong_p(selected->orders.count))
			orders_unrank_small(&selected->orders, mpz_get_ui(digit),
					    schedule + selected->start);
		else
			orders_unrank(&selected->orders, digit, schedule + selected->start);
	}
	exists = mpz_sgn(rest) == 0;
	mpz_clears(rest, digit, NULL);
	return exists;
}

void space_unrank_small(struct space *space, u64 rank, u16 *schedule)
{
	mpz_t wide;

	if (!space->exact || !mpz_fits_ulong_p(space->count)) {
		mpz_init_set_ui(wide, rank);
		space_unrank(space, wide, schedule);
		mpz_clear(wide);
		return;
	}
	for (size_t i = space->selected.count; i--;) {
		struct selected_block *selected = &space->selected.at[i];
		u64 count = mpz_get_ui(selected->orders.count);

		orders_unrank_small(&selected->orders, rank % count, schedule + selected->start);
		rank /= count;
	}
}

void space_rank(struct space *space, const u16 *schedule, mpz_t rank)
{
	mpz_t digit;

	mpz_init(digit);
	mpz_set_ui(rank, 0);
	vec_for_each(selected, &space->selected) {
		if (!selected->orders.exact) {
			walk_encode(&selected->dag, schedule + selected->start, rank);
			continue;
		}
		orders_rank(&selected->orders, schedule + selected->start, digit);
		mpz_mul(rank, rank, selected->orders.count);
		mpz_add(rank, rank, digit);
	}
	mpz_clear(digit);
}

/* Appends a uniform digit below `radix`. A spare word makes the remainder's bias negligible. */
static void draw_digit(struct random *random, const mpz_t radix, mpz_t rank)
{
	mpz_t digit;

	mpz_init(digit);
	for (size_t i = 0; i <= mpz_size(radix); i++) {
		mpz_mul_2exp(digit, digit, 64);
		mpz_add_ui(digit, digit, random_next(random));
	}
	mpz_mod(digit, digit, radix);
	mpz_mul(rank, rank, radix);
	mpz_add(rank, rank, digit);
	mpz_clear(digit);
}

void space_draw(struct space *space, struct random *random, mpz_t rank)
{
	mpz_set_ui(rank, 0);
	vec_for_each(selected, &space->selected) {
		u16 *order;

		if (selected->orders.exact) {
			draw_digit(random, selected->orders.count, rank);
			continue;
		}
		order = xcalloc(selected->dag.size, sizeof(u16));
		walk_draw(&selected->dag, random, order);
		walk_encode(&selected->dag, order, rank);
		free(order);
	}
}

bool space_allows(const struct space *space, const u16 *schedule)
{
	vec_for_each(selected, &space->selected)
		if (!dag_allows(&selected->dag, schedule + selected->start))
			return false;
	return true;
}

static bool find_order(const struct insn *first, const struct insn *ours, size_t count, u16 *order)
{
	struct table origins = { sizeof(first->origin) };
	bool is_found = true;

	for (size_t i = 0; i < count; i++)
		table_add(&origins, &first[i].origin);
	for (size_t place = 0; place < count && is_found; place++) {
		s64 index = table_find(&origins, &ours[place].origin);

		is_found = index >= 0 &&
			   !memcmp(first[index].bytes, ours[place].bytes, INSN_MAX_LENGTH);
		order[place] = (u16)index;
	}
	table_free(&origins);
	return is_found;
}

bool space_find_schedule(const struct space *space, const struct function *function, u16 *schedule)
{
	vec_for_each(selected, &space->selected)
		if (!find_order(space->function->blocks.at[selected->index].insns.at,
				function->blocks.at[selected->index].insns.at, selected->dag.size,
				schedule + selected->start))
			return false;
	return space_allows(space, schedule);
}

void space_encode(const struct space *space, const u16 *schedule, struct code *code)
{
	vec_for_each(selected, &space->selected)
		isa.reorder(space->function, selected->index, schedule + selected->start, code);
}

/* Zeroing alone would make stores to two variables look the same. */
static u8 *put_for_hash(u8 *bytes, const struct insn *insn, u16 look_alikes)
{
	memcpy(bytes, insn->bytes, insn->length);
	if (look_alikes)
		fixup_store(insn->fixups, bytes, look_alikes);
	return bytes + insn->length;
}

void space_hash(const struct space *space, const u16 *schedule, u8 hash[HASH_BYTES])
{
	u8 *bytes = xcalloc(space->length, INSN_MAX_LENGTH), *next = bytes;

	vec_for_each(selected, &space->selected) {
		const struct block *block = &space->function->blocks.at[selected->index];

		for (size_t i = 0; i < block->insns.count; i++) {
			u16 index = schedule[selected->start + i];

			next = put_for_hash(next, &block->insns.at[index],
					    selected->look_alikes[index]);
		}
	}
	SHA256(bytes, next - bytes, hash);
	free(bytes);
}

void space_hash_function(const struct space *space, const struct function *function,
			 u8 hash[HASH_BYTES])
{
	struct buffer bytes = { 0 };

	vec_for_each(selected, &space->selected) {
		const struct block *block = &function->blocks.at[selected->index];
		u16 *look_alikes = number_look_alikes(block);

		for (size_t i = 0; i < block->insns.count; i++)
			put_for_hash(buffer_extend(&bytes, block->insns.at[i].length),
				     &block->insns.at[i], look_alikes[i]);
		free(look_alikes);
	}
	SHA256(bytes.bytes, bytes.size, hash);
	buffer_free(&bytes);
}

struct function *space_arrange(const struct space *space, const u16 *schedule)
{
	struct function *function = function_clone(space->function);

	vec_for_each(selected, &space->selected)
		block_permute(&function->blocks.at[selected->index], schedule + selected->start);
	return function;
}

int space_realize(const struct space *space, const u16 *schedule, struct function **function)
{
	int err;

	*function = space_arrange(space, schedule);
	err = equivalence_check(space->reference, *function, space->rules.strict_memory);
	if (err) {
		function_free(*function);
		*function = NULL;
	}
	return err;
}
