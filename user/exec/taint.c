// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/taint.h"

#include "exec/image.h"

/* The label of a byte that nothing has read or written yet. */
#define UNSEEN UINT32_MAX

/* Label 0 is public. */
struct taint_node {
	u32 left, right; /* a word's label has no left one, and its number on the right */
	u32 sketch;	 /* a bit for each word's number, modulo 32 */
	bool is_public;
};

void taint_init(struct taint *taint, bool (*find_word)(void *, u64, struct input_word *),
		void *context)
{
	*taint = (struct taint){
		find_word, context, { sizeof(struct input_word) }, { sizeof(u64) }
	};
	vec_add(&taint->nodes)->is_public = true;
}

static u32 *find_page(struct taint *taint, u64 number)
{
	u32 index = table_add(&taint->page_numbers, &number);

	if (index == taint->pages.count)
		vec_push(&taint->pages,
			 memset(xcalloc(IMAGE_PAGE, sizeof(u32)), 0xff, IMAGE_PAGE * sizeof(u32)));
	return taint->pages.at[index];
}

static u32 *shadow_of(struct taint *taint, u64 address)
{
	u64 number = address / IMAGE_PAGE;
	__auto_type recent = &taint->recent[number % ARRAY_SIZE(taint->recent)];

	if (!recent->labels || recent->number != number) {
		recent->number = number;
		recent->labels = find_page(taint, number);
	}
	return &recent->labels[address % IMAGE_PAGE];
}

static u32 first_label(struct taint *taint, u64 address)
{
	struct input_word word;
	u32 number;

	if (!taint->find_word(taint->context, address, &word))
		return 0;
	number = table_add(&taint->words, &word);
	if (number == taint->word_labels.count) {
		vec_push(&taint->word_labels, taint->nodes.count);
		*vec_add(&taint->nodes) = (struct taint_node){ 0, number, BIT(number % 32) };
	}
	return taint->word_labels.at[number];
}

static u32 label_at(struct taint *taint, u64 address)
{
	u32 *label = shadow_of(taint, address);

	if (*label == UNSEEN)
		*label = first_label(taint, address);
	return taint->nodes.at[*label].is_public ? 0 : *label;
}

static bool is_part_of(const struct taint *taint, u32 part, u32 label)
{
	const struct taint_node *node = &taint->nodes.at[label];

	return !part || part == label ||
	       (node->left && (node->left == part || node->right == part));
}

static u32 unite(struct taint *taint, u32 a, u32 b)
{
	struct taint_node both = { a, b, taint->nodes.at[a].sketch | taint->nodes.at[b].sketch };

	if (is_part_of(taint, b, a))
		return a;
	if (is_part_of(taint, a, b))
		return b;
	vec_push(&taint->nodes, both);
	return taint->nodes.count - 1;
}

static u32 gather(struct taint *taint, const struct influence *influence,
		  const struct register_file *registers, enum span_role role)
{
	u32 label = 0;

	for (const struct span *span = influence->spans;
	     span < influence->spans + influence->span_count; span++) {
		u64 address = span_address(span, registers);

		for (u64 i = 0; span->role == role && i < span->size; i++)
			label = unite(taint, label, label_at(taint, address + i));
	}
	return label;
}

static void fill(struct taint *taint, const struct influence *influence,
		 const struct register_file *registers, enum span_role role, u32 label)
{
	for (const struct span *span = influence->spans;
	     span < influence->spans + influence->span_count; span++) {
		u64 address = span_address(span, registers);

		if (span->role == role && address == UNKNOWN_MEMORY)
			taint->has_lost_track |= label != 0;
		else if (span->role == role)
			for (u64 i = 0; i < span->size; i++)
				*shadow_of(taint, address + i) = label;
	}
}

static const struct span *find_span(const struct influence *influence, enum span_role role)
{
	for (size_t i = 0; i < influence->span_count; i++)
		if (influence->spans[i].role == role)
			return &influence->spans[i];
	return NULL;
}

/* A struct that is copied in vectors keeps its lengths apart from its keys. */
static void copy(struct taint *taint, const struct influence *influence,
		 const struct register_file *registers)
{
	const struct span *source = find_span(influence, SPAN_SOURCE);
	const struct span *result = find_span(influence, SPAN_RESULT);
	u32 labels[REGISTER_SPAN] = { 0 };

	for (u64 i = 0; i < source->size; i++)
		labels[i] = label_at(taint, span_address(source, registers) + i);
	for (u64 i = 0; result && i < result->size; i++)
		*shadow_of(taint, span_address(result, registers) + i) = labels[i];
}

void taint_step(struct taint *taint, const struct influence *influence,
		const struct register_file *registers, u32 exposed[CHANNEL_COUNT])
{
	u32 label;

	memset(exposed, 0, CHANNEL_COUNT * sizeof(*exposed));
	exposed[CHANNEL_BRANCH] = gather(taint, influence, registers, SPAN_CONDITION);
	if (influence->counter != REG_NONE && !registers->words[influence->counter][0])
		return;
	exposed[CHANNEL_ADDRESS] = gather(taint, influence, registers, SPAN_POINTER);
	if (influence->is_copy) {
		copy(taint, influence, registers);
	} else {
		label = gather(taint, influence, registers, SPAN_SOURCE);
		exposed[CHANNEL_DIVISION] = influence->has_variable_time ? label : 0;
		fill(taint, influence, registers, SPAN_RESULT, label);
	}
	fill(taint, influence, registers, SPAN_CLEARED, 0);
}

int taint_breadth(const struct taint *taint, u32 label)
{
	return __builtin_popcount(taint->nodes.at[label].sketch);
}

void taint_reveal(struct taint *taint, u32 label)
{
	VEC(u32) pending = { 0 };

	vec_push(&pending, label);
	while (pending.count) {
		struct taint_node *node = &taint->nodes.at[pending.at[--pending.count]];

		if (node->is_public)
			continue;
		node->is_public = true;
		if (node->left) {
			vec_push(&pending, node->left);
			vec_push(&pending, node->right);
		} else {
			vec_push(&taint->revealed,
				 *(const struct input_word *)table_key(&taint->words, node->right));
		}
	}
	vec_free(&pending);
}
