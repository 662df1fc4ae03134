// SPDX-License-Identifier: GPL-2.0-or-later
/* Joining lowered regions into a function, with branches as short as will reach. */
#include "opt/frame_layout.h"
#include "opt/lowering.h"

struct span {
	u32 start, end; /* as the last pass found them; the end is that of its branch */
	bool is_long;
};

struct assembly {
	const struct candidate *candidate;
	struct frame_layout frame;
	struct code *code;
	struct span *spans;
	bool pads, is_settled;
};

static void note_origin(struct code *code, u32 origin)
{
	if (code->origins.count && vec_last(&code->origins)->offset == code->bytes.size)
		code->origins.count--;
	*vec_add(&code->origins) = (struct code_origin){ code->bytes.size, origin };
}

static void write_start(const struct assembly *assembly)
{
	const struct graph *graph = assembly->candidate->graph;
	struct code *code = assembly->code;

	note_origin(code, 0);
	if (graph->marker)
		write_verbatim(code, graph->marker);
	write_prologue(code, &assembly->frame.shape);
	mask_for_each(entry, assembly->frame.pool) {
		struct memory_operand memory = frame_layout_pooled(&assembly->frame, entry);

		write_form(code, graph->pool.at[entry].form,
			   &(struct assignment){ .outputs = { graph->pool_register } });
		write_store(code, &graph->dialect, &memory, graph->pool_register, STACK_WORD);
	}
}

static void append_plan(struct code *code, const struct code *part)
{
	u32 start = code->bytes.size;
	struct code_origin *origin;

	if (!part->bytes.size)
		return;
	code->origins.count -= vec_last(&code->origins)->offset == start;
	origin = vec_reserve(&code->origins, code->origins.count + part->origins.count) +
		 code->origins.count;
	for (size_t i = 0; i < part->origins.count; i++)
		origin[i] = (struct code_origin){ start + part->origins.at[i].offset,
						  part->origins.at[i].origin };
	code->origins.count += part->origins.count;
	buffer_append(&code->bytes, part->bytes.bytes, part->bytes.size);
	vec_for_each(relocation, &part->relocations) {
		vec_push(&code->relocations, *relocation);
		vec_last(&code->relocations)->offset += start;
	}
}

static void write_last(struct assembly *assembly, const struct region *region,
		       const struct span *span)
{
	const struct frame_shape *shape = &assembly->frame.shape;
	s32 rise = region->last->is_opaque && !region->exits_function
			   ? (s32)(region->stack.top - assembly->candidate->graph->kept_low)
			   : 0;
	struct code *code = assembly->code;

	note_origin(code, region->last->origin);
	if (region->target) {
		write_branch(code, region->last, region->is_inverted, span->is_long,
			     assembly->spans[region->target].start);
	} else if (region->exits_function) {
		write_epilogue(code, shape);
		write_verbatim(code, region->last);
		write_after_exit(code, shape);
	} else if (region->stack.names_stack) {
		struct memory_operand operand = { .offset = region->stack.position };

		frame_layout_locate(&assembly->frame, &operand);
		write_verbatim_at(code, region->last, &operand);
	} else {
		write_stack_step(code, shape, 0, rise);
		write_verbatim(code, region->last);
		write_stack_step(code, shape, rise, 0);
	}
}

static void begin_block(const struct assembly *assembly, const struct region *region)
{
	const struct function *function = assembly->candidate->graph->function;
	struct code *code = assembly->code;
	u64 address = function->start + code->bytes.size;

	write_padding(code,
		      align_up(address, function->blocks.at[region->block].alignment) - address);
	*vec_add(&code->blocks) =
		(struct block_extent){ code->bytes.size, 0, code->relocations.count };
}

static void pad_block(const struct assembly *assembly, const struct region *region)
{
	const struct block *block = &assembly->candidate->graph->function->blocks.at[region->block];
	s64 missing =
		(s64)(block_last(block)->origin - block->origin) -
		(s64)assembly->candidate->plans[region - assembly->candidate->graph->regions.at]
			->code.bytes.size;

	if (assembly->pads && region->target && missing > 0)
		write_padding(assembly->code, missing);
}

static void write_region(struct assembly *assembly, u32 index)
{
	const struct region *region = &assembly->candidate->graph->regions.at[index];
	struct span *span = &assembly->spans[index];
	struct code *code = assembly->code;

	if (region->places_block)
		begin_block(assembly, region);
	assembly->is_settled &= span->start == code->bytes.size;
	span->start = code->bytes.size;
	if (region->places_block)
		pad_block(assembly, region);
	append_plan(code, &assembly->candidate->plans[index]->code);
	if (region->last)
		write_last(assembly, region, span);
	span->end = code->bytes.size;
	if (region->last && region->last->flow > FLOW_BRANCH &&
	    assembly->candidate->graph->function->blocks.at[region->block].is_guarded)
		write_trap(code);
	/* A pipelined loop's first and last stage lie outside its block. */
	if (region->places_block || (code->blocks.count > region->block && !region[-1].target))
		vec_last(&code->blocks)->size = span->end - vec_last(&code->blocks)->offset;
}

static void write_all(struct assembly *assembly)
{
	const struct graph *graph = assembly->candidate->graph;
	struct code *code = assembly->code;

	buffer_truncate(&code->bytes, 0);
	code->relocations.count = code->blocks.count = code->rules.count = code->origins.count = 0;
	assembly->is_settled = true;
	write_start(assembly);
	for (u32 i = 0; i < graph->regions.count; i++)
		write_region(assembly, i);
	for (u32 i = 0; i < graph->regions.count; i++) {
		struct span *span = &assembly->spans[i];
		u32 target = graph->regions.at[i].target;

		if (target && !span->is_long &&
		    !branch_reaches((s64)assembly->spans[target].start - span->end)) {
			span->is_long = true;
			assembly->is_settled = false;
		}
	}
}

/* Branches that cannot be short start long, which spares most candidates a pass. */
static void guess_lengths(const struct assembly *assembly)
{
	const struct graph *graph = assembly->candidate->graph;
	u32 offset = 0;

	for (u32 i = 0; i < graph->regions.count; i++) {
		assembly->spans[i].start = offset;
		assembly->spans[i].end = offset += assembly->candidate->plans[i]->code.bytes.size;
	}
	for (u32 i = 0; i < graph->regions.count; i++)
		assembly->spans[i].is_long =
			!branch_reaches((s64)assembly->spans[graph->regions.at[i].target].start -
					assembly->spans[i].end);
}

void lowering_assemble(const struct candidate *candidate, bool pads, struct code *code)
{
	struct assembly assembly = { candidate,
				     frame_layout_make(candidate->graph, &candidate->frame), code,
				     xcalloc(candidate->graph->regions.count, sizeof(struct span)),
				     pads };

	guess_lengths(&assembly);
	while (!assembly.is_settled)
		write_all(&assembly);
	free(assembly.spans);
}
