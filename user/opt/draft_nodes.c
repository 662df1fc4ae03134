// SPDX-License-Identifier: GPL-2.0-or-later
/* Giving a draft's pieces new nodes, and what the moves ask of old ones. */
#include "opt/draft.h"
#include "target/semantics.h"
#include "target/target.h"

void draft_open(struct draft *draft, u32 piece)
{
	const struct region *old = &draft_piece(draft, piece)->region;

	builder_begin(&draft->builder, draft->scratch, (struct region){ .origin = old->origin });
}

void draft_close(struct draft *draft, u32 piece)
{
	struct region *region = &draft_piece(draft, piece)->region;
	const struct region *built = draft->builder.region;

	builder_end(&draft->builder);
	region->nodes = built->nodes;
	region->values = built->values;
	region->entries = built->entries;
	region->exits = built->exits;
}

location draft_temporary(struct draft *draft, u8 class)
{
	location next = slot_location(class, draft->temporaries[class]);

	if (next < draft->scratch->location_end) {
		draft->temporaries[class]++;
		return next;
	}
	draft->has_failed = true;
	return next - 2;
}

location draft_keep(struct draft *draft, u16 value)
{
	location temporary = draft_temporary(draft, draft->builder.region->values.at[value].class);

	draft->builder.held[temporary] = value;
	return temporary;
}

static const struct insn *make_insn(struct draft *draft, const struct plain *plain, u32 origin)
{
	struct insn *insn = xcalloc(1, sizeof(*insn));

	plain_make(plain, insn);
	insn->origin = origin;
	vec_push(&draft->scratch->own_insns, insn);
	return insn;
}

u16 draft_add(struct draft *draft, struct plain plain, u16 a, u16 b)
{
	struct operation operation;

	if (!operation_describe(make_insn(draft, &plain, draft->builder.region->origin),
				&(struct stack_note){ 0 }, &draft->old->dialect, &operation))
		abort();
	operation.is_synthesised = plain.kind == PLAIN_SELECT;
	vec_push(&draft->scratch->own_forms, operation.own);
	return builder_add(&draft->builder, &operation, (u16[]){ a, b })->outputs[0];
}

void draft_end_with_branch(struct draft *draft, u32 piece, enum condition condition, u32 target)
{
	struct region *region = &draft_piece(draft, piece)->region;

	region->last = make_insn(draft, &(struct plain){ PLAIN_BRANCH, .condition = condition },
				 region->origin);
	region->is_inverted = region->exits_function = false;
	region->stack = (struct stack_note){ 0 };
	draft_piece(draft, piece)->edges[SIDE_TARGET] = target;
}

struct transcript transcript_begin(struct draft *draft, const struct region *from)
{
	struct transcript transcript = { draft, from, xcalloc(from->values.count, sizeof(u16)) };

	memset(transcript.values, 0xff, from->values.count * sizeof(u16));
	vec_for_each(binding, &from->entries)
		transcript.values[binding->value] = builder_read(&draft->builder, binding->home);
	return transcript;
}

static struct node *add_like(struct transcript *transcript, const struct node *node,
			     const struct operation *operation, const u16 *inputs)
{
	struct node *copy = builder_add(&transcript->draft->builder, operation, inputs);

	copy->is_kept = node->is_kept;
	copy->is_reloaded = node->is_reloaded;
	copy->is_duplicate = node->is_duplicate;
	for (size_t i = 0; i < operation->output_count; i++)
		transcript->values[node->outputs[i]] = copy->outputs[i];
	return copy;
}

struct node *transcript_add(struct transcript *transcript, const struct node *node)
{
	u16 inputs[MOST_INPUTS];

	for (size_t i = 0; i < node->operation.input_count; i++)
		inputs[i] = transcript->values[node->inputs[i]];
	return add_like(transcript, node, &node->operation, inputs);
}

static u8 add_address_input(struct operation *operation, u16 *inputs, u16 value)
{
	if (value == NO_INDEX)
		return REG_NONE;
	inputs[operation->input_count] = value;
	operation->inputs[operation->input_count] = (struct operand_shape){ .bytes = STACK_WORD };
	return operation->input_count++;
}

struct node *transcript_add_at(struct transcript *transcript, const struct node *node, u16 base,
			       u16 index, u8 scale, s32 offset)
{
	struct operation operation = node->operation;
	struct memory_operand *address;
	u16 inputs[MOST_INPUTS];

	operation.own = form_copy(operation.own);
	vec_push(&transcript->draft->scratch->own_forms, operation.own);
	address = &operation.own->address;
	operation.input_count -= (address->base != REG_NONE) + (address->index != REG_NONE);
	for (size_t i = 0; i < operation.input_count; i++)
		inputs[i] = transcript->values[node->inputs[i]];
	address->base = add_address_input(&operation, inputs, base);
	address->index = add_address_input(&operation, inputs, index);
	address->scale = scale;
	address->offset = offset;
	return add_like(transcript, node, &operation, inputs);
}

void transcript_add_all(struct transcript *transcript)
{
	vec_for_each(node, &transcript->from->nodes)
		transcript_add(transcript, node);
}

void transcript_free(struct transcript *transcript)
{
	free(transcript->values);
}

void transcript_end(struct transcript *transcript)
{
	vec_for_each(binding, &transcript->from->exits)
		if (transcript->values[binding->value] != NO_INDEX)
			transcript->draft->builder.held[binding->home] =
				transcript->values[binding->value];
	transcript_free(transcript);
}

u16 region_entry(const struct region *region, location home)
{
	vec_for_each(binding, &region->entries)
		if (binding->home == home)
			return binding->value;
	return NO_INDEX;
}

u16 region_exit(const struct region *region, location home)
{
	vec_for_each(binding, &region->exits)
		if (binding->home == home)
			return binding->value;
	return NO_INDEX;
}

bool region_takes_flags(const struct region *region)
{
	return region->ranges.count && region->ranges.at->is_open_at_start;
}

const struct node *region_flag_giver(const struct region *region)
{
	u16 giver = region->flags_live_out
			    ? region->flag_sources[__builtin_ctz(region->flags_live_out)]
			    : NO_INDEX;

	mask_for_each(flag, region->flags_live_out)
		if (region->flag_sources[flag] != giver)
			return NULL;
	return giver == NO_INDEX ? NULL : &region->nodes.at[giver];
}

bool node_uses_flags(const struct node *node)
{
	return node->flags_needed || node_flags_read(node);
}

/* Floating-point arithmetic, which may raise an exception, has no known semantics. */
bool node_is_harmless(const struct node *node)
{
	const struct operation *operation = &node->operation;

	if (operation->stores || operation->may_fault || node->is_kept)
		return false;
	if (operation->loads &&
	    (operation->input_count || operation->source->origins ||
	     !operation->own->address.relocation || operation->source->address.is_in_got))
		return false;
	return operation->algebra == ALGEBRA_LOAD || semantics_are_known(operation->source);
}

bool node_may_load_early(const struct region *region, const struct node *node)
{
	const struct operation *operation = &node->operation;

	return operation->loads && !operation->stores && !operation->may_fault && !node->is_kept &&
	       operation->output_count && region->values.at[node->outputs[0]].use_count &&
	       operation->source->access_size <= STACK_WORD &&
	       !semantics_hide_access(operation->source);
}

static const char *extension_of(const struct node *node, const char *macros)
{
	const struct insn *insn = node->operation.source;

	return isa.excluded_extension(insn->bytes, insn->length, macros);
}

bool draft_can_run_in(const struct draft *draft, const struct node *node,
		      const struct region *region)
{
	/* A region's own features take in what any block shows of the encoding of vectors. */
	char *macros = features_to_macros(draft->old->options.features |
					  (region->features & ~draft->old->dialect.features));
	const char *needed = extension_of(node, macros);
	bool can = !needed;

	vec_for_each(other, &region->nodes)
		can = can || equals(extension_of(other, macros) ?: "", needed);
	free(macros);
	return can;
}

bool region_can_retest(const struct region *region)
{
	const struct node *test = region_flag_giver(region);

	if (!test || node_flags_read(test) || test->operation.stores || test->operation.may_fault)
		return false;
	for (const struct node *later = test; later <= vec_last(&region->nodes); later++)
		if (test->operation.loads && (later->operation.stores || node_flags_read(later) ||
					      test->operation.output_count))
			return false;
	return true;
}

/* The first test then goes, unless something else needs it. */
void transcript_add_all_untested(struct transcript *transcript)
{
	vec_for_each(node, &transcript->from->nodes)
		transcript_add(transcript, node)->is_duplicate |=
			node == region_flag_giver(transcript->from);
}

void transcript_retest(struct transcript *transcript)
{
	const struct node *test = region_flag_giver(transcript->from);
	u16 inputs[MOST_INPUTS];

	for (size_t i = 0; i < test->operation.input_count; i++)
		inputs[i] = transcript->values[test->inputs[i]];
	builder_add(&transcript->draft->builder, &test->operation, inputs);
}
