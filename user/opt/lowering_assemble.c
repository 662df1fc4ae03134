// SPDX-License-Identifier: GPL-2.0-or-later
/* Joining lowered regions into a function, with branches as short as will reach. */
#include "opt/frame_layout.h"
#include "opt/lowering.h"
#include "target/target.h"

struct reach {
	u32 end;
	bool is_long;
};

/* As the last pass found it. */
struct span {
	u32 start;
	struct reach branch, jump;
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
		write_branch(code, region->last, region->is_inverted, span->branch.is_long,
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

static void align(const struct assembly *assembly, const struct region *region)
{
	const struct function *function = assembly->candidate->graph->function;
	u64 address = function->start + assembly->code->bytes.size;
	u32 alignment = region->is_aligned     ? CACHE_LINE
			: region->places_block ? function->blocks.at[region->course.start].alignment
					       : 1;

	write_padding(assembly->code, align_up(address, alignment) - address);
}

/* A block that has no region of its own lies where it is first stood for. */
static void place_blocks(struct code *code, const struct region *region)
{
	struct block_extent here = { code->bytes.size, 0, code->relocations.count };

	for (u32 i = 0; i < region->course.count; i++)
		if (!code->blocks.at[region->course.visits[i].block].size)
			code->blocks.at[region->course.visits[i].block] = here;
	if (region->places_block)
		code->blocks.at[region->course.start] = here;
}

static void add_waypoints(const struct assembly *assembly, const struct course *course, u32 offset)
{
	const struct block *blocks = assembly->candidate->graph->function->blocks.at;
	struct waypoints *waypoints = &assembly->code->waypoints;

	if (course->start != NO_BLOCK)
		*vec_add(waypoints) = (struct waypoint){ offset, blocks[course->start].origin, 0,
							 course->stride, .ahead = course->ahead };
	for (u32 i = 0; i < course->count; i++)
		*vec_add(waypoints) =
			(struct waypoint){ offset, blocks[course->visits[i].block].origin,
					   course->visits[i].laps };
	if (course->has_new_test)
		*vec_add(waypoints) = (struct waypoint){ offset, .has_new_test = true };
}

static void pad_block(const struct assembly *assembly, const struct region *region)
{
	const struct block *block = &assembly->candidate->graph->function->blocks.at[region->block];
	s64 missing =
		(s64)(block_last(block)->origin - block->origin) -
		(s64)assembly->candidate->plans[region - assembly->candidate->graph->regions.at]
			->code.bytes.size;

	if (assembly->pads && !assembly->candidate->graph->is_reshaped && region->target &&
	    missing > 0)
		write_padding(assembly->code, missing);
}

static void write_region(struct assembly *assembly, u32 index)
{
	const struct graph *graph = assembly->candidate->graph;
	const struct region *region = &graph->regions.at[index];
	struct span *span = &assembly->spans[index];
	struct code *code = assembly->code;

	align(assembly, region);
	place_blocks(code, region);
	assembly->is_settled &= span->start == code->bytes.size;
	span->start = code->bytes.size;
	if (region->places_block)
		pad_block(assembly, region);
	append_plan(code, &assembly->candidate->plans[index]->code);
	if (region->last)
		write_last(assembly, region, span);
	span->branch.end = code->bytes.size;
	if (region->jump)
		write_branch(code, &(struct insn){ .flow = FLOW_JUMP }, false, span->jump.is_long,
			     assembly->spans[region->jump].start);
	span->jump.end = code->bytes.size;
	if (region->last && region->last->flow > FLOW_BRANCH &&
	    graph->function->blocks.at[region->block].is_guarded)
		write_trap(code);
	if (graph->is_reshaped && code->bytes.size > span->start)
		add_waypoints(assembly, &region->course, span->start);
	/* A pipelined loop's first and last stage lie outside its block. */
	if (region->places_block || (index && !region[-1].target && !region->course.count)) {
		struct block_extent *extent =
			&code->blocks
				 .at[region->places_block ? region->course.start : region->block];

		extent->size = span->branch.end - extent->offset;
	}
}

static void lengthen(struct assembly *assembly, struct reach *reach, u32 target)
{
	if (!target || reach->is_long ||
	    branch_reaches((s64)assembly->spans[target].start - reach->end))
		return;
	reach->is_long = true;
	assembly->is_settled = false;
}

static void write_all(struct assembly *assembly)
{
	const struct graph *graph = assembly->candidate->graph;
	struct code *code = assembly->code;

	buffer_truncate(&code->bytes, 0);
	code->relocations.count = code->blocks.count = code->rules.count = code->origins.count = 0;
	code->waypoints.count = 0;
	while (code->blocks.count < graph->function->blocks.count)
		vec_add(&code->blocks);
	assembly->is_settled = true;
	write_start(assembly);
	for (u32 i = 0; i < graph->regions.count; i++)
		write_region(assembly, i);
	for (u32 i = 0; i < graph->regions.count; i++) {
		lengthen(assembly, &assembly->spans[i].branch, graph->regions.at[i].target);
		lengthen(assembly, &assembly->spans[i].jump, graph->regions.at[i].jump);
	}
}

/* Branches that cannot be short start long, which spares most candidates a pass. */
static void guess_lengths(const struct assembly *assembly)
{
	const struct graph *graph = assembly->candidate->graph;
	u32 offset = 0;

	for (u32 i = 0; i < graph->regions.count; i++) {
		assembly->spans[i].start = offset;
		assembly->spans[i].branch.end = offset +=
			assembly->candidate->plans[i]->code.bytes.size;
	}
	for (u32 i = 0; i < graph->regions.count; i++)
		assembly->spans[i].branch.is_long =
			!branch_reaches((s64)assembly->spans[graph->regions.at[i].target].start -
					assembly->spans[i].branch.end);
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
