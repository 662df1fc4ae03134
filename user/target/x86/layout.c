// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/layout.h"

#include "object/dwarf.h"
#include "target/x86/encode.h"
#include "target/x86/save.h"

#define SHORT_JUMP 0xeb
#define SHORT_CONDITIONAL 0x70

struct layout {
	const struct function *function;
	struct code *code;
	bool *is_widened; /* for each block, whether its short branch has had to grow */
	u32 *starts;	  /* of the blocks, as the last pass found them */
	bool is_settled;
};

static u8 *put_insn(u8 *bytes, const struct insn *insn, u64 offset, struct relocation **relocation)
{
	for (const struct fixup *fixup = insn->fixups; fixup < insn->fixups + insn->fixup_count;
	     fixup++)
		if (!fixup->to_block)
			*(*relocation)++ = (struct relocation){ offset + fixup->offset, fixup->type,
								fixup->target, fixup->addend };
	/* Most of a schedule's cost is here, and two fixed copies beat one of any length. */
	if (insn->length >= 8) {
		memcpy(bytes, insn->bytes, 8);
		memcpy(bytes + insn->length - 8, insn->bytes + insn->length - 8, 8);
	} else if (insn->length >= 4) {
		memcpy(bytes, insn->bytes, 4);
		memcpy(bytes + insn->length - 4, insn->bytes + insn->length - 4, 4);
	} else {
		bytes[0] = insn->bytes[0];
		bytes[insn->length / 2] = insn->bytes[insn->length / 2];
		bytes[insn->length - 1] = insn->bytes[insn->length - 1];
	}
	return bytes + insn->length;
}

static void append_insn(struct code *code, const struct insn *insn)
{
	u64 offset = code->bytes.size;
	struct relocation *next;

	vec_reserve(&code->relocations, code->relocations.count + INSN_MAX_FIXUPS);
	next = code->relocations.at + code->relocations.count;
	put_insn(buffer_extend(&code->bytes, insn->length), insn, offset, &next);
	code->relocations.count = next - code->relocations.at;
}

static void append_rules(struct layout *layout, u32 first, u32 count)
{
	assert(!count || layout->function->frame);
	for (u32 i = first; i < first + count; i++) {
		struct cfi rule = layout->function->frame->rules.at[i];

		rule.offset = layout->code->bytes.size;
		vec_push(&layout->code->rules, x86_rule_with_saves(layout->function, rule));
	}
}

static struct insn widened(struct insn branch)
{
	u8 *opcode = branch.bytes + branch.fixups[0].offset - 1, *field;

	if (*opcode == SHORT_JUMP) {
		*opcode = X86_JUMP;
		field = opcode + 1;
	} else if ((*opcode & 0xf0) == SHORT_CONDITIONAL) {
		field = mempcpy(opcode, (u8[]){ 0x0f, *opcode + 0x10 }, 2);
	} else {
		/* loop and jrcxz have no long form, so they branch to a jump that is otherwise
		 * skipped. */
		field = mempcpy(opcode + 1, (u8[]){ 2, SHORT_JUMP, X86_JUMP_LENGTH, X86_JUMP }, 4);
	}
	memset(field, 0, 4);
	branch.fixups[0].offset = field - branch.bytes;
	branch.fixups[0].size = 4;
	branch.fixups[0].type = R_X86_64_PC32;
	branch.fixups[0].addend -= 3;
	branch.length = branch.fixups[0].offset + 4;
	return branch;
}

static void append_branch(struct layout *layout, u32 index, struct insn branch)
{
	const struct fixup *fixup = &branch.fixups[0];
	struct buffer *bytes = &layout->code->bytes;
	s64 distance;

	if (fixup->size == 1 && !layout->function->pinned &&
	    (layout->is_widened[index] || !fixup->to_block))
		branch = widened(branch);
	append_insn(layout->code, &branch);
	if (!fixup->to_block)
		return;
	distance = (s64)layout->starts[fixup->target] - (s64)bytes->size;
	store_integer(bytes->bytes + bytes->size - fixup->size, fixup->size, distance);
}

static void append_padding(struct layout *layout, const struct block *block)
{
	const struct function *function = layout->function;
	const struct section *section = &function->object->sections.at[function->section];
	struct buffer *bytes = &layout->code->bytes;
	u64 address = section->address + function->start + bytes->size;
	u64 size = block->alignment > 1 ? align_up(address, block->alignment) - address
					: block->padding;

	if (size == block->padding)
		buffer_append(bytes, section->bytes.bytes + function->start + block->origin - size,
			      size);
	else
		x86_fill_nops(buffer_extend(bytes, size), size);
}

static void append_block(struct layout *layout, u32 index)
{
	const struct function *function = layout->function;
	const struct block *block = &function->blocks.at[index];
	struct code *code = layout->code;
	struct block_extent extent;

	append_padding(layout, block);
	extent = (struct block_extent){ code->bytes.size, 0, code->relocations.count };
	vec_for_each(insn, &block->insns) {
		bool restores = function->saved && x86_is_exit(insn);

		*vec_add(&code->origins) = (struct code_origin){ code->bytes.size, insn->origin };
		if (restores)
			x86_append_restores(function, code);
		if (insn->fixup_count && (insn->flow == FLOW_BRANCH || insn->flow == FLOW_JUMP))
			append_branch(layout, index, *insn);
		else
			append_insn(code, insn);
		if (restores && function->frame)
			*vec_add(&code->rules) = (struct cfi){ code->bytes.size, CFI_RECALL };
		append_rules(layout, insn->first_rule, insn->rule_count);
	}
	extent.size = code->bytes.size - extent.offset;
	vec_push(&code->blocks, extent);
	if (block->is_guarded)
		*buffer_extend(&code->bytes, 1) = X86_TRAP;
}

static void clear(struct code *code)
{
	buffer_truncate(&code->bytes, 0);
	code->relocations.count = code->blocks.count = code->rules.count = code->origins.count = 0;
}

static void lay_out_once(struct layout *layout)
{
	const struct function *function = layout->function;
	u32 initial_rules = 0;

	clear(layout->code);
	while (function->frame && initial_rules < function->frame->rules.count &&
	       function->frame->rules.at[initial_rules].offset == 0)
		initial_rules++;
	if (function->saved)
		x86_append_saves(function, layout->code);
	append_rules(layout, 0, initial_rules);
	for (u32 i = 0; i < function->blocks.count; i++)
		append_block(layout, i);
}

/* Takes the positions that the last pass gave, and widens the branches that fell short. */
static void settle(struct layout *layout)
{
	const struct block_extent *extents = layout->code->blocks.at;

	layout->is_settled = true;
	for (u32 i = 0; i < layout->function->blocks.count; i++) {
		const struct insn *last = block_last(&layout->function->blocks.at[i]);
		s64 target = insn_target_block(last), distance;

		layout->is_settled &= layout->starts[i] == extents[i].offset;
		layout->starts[i] = extents[i].offset;
		if (target < 0 || last->fixups[0].size != 1 || layout->is_widened[i])
			continue;
		distance = (s64)extents[target].offset - (extents[i].offset + extents[i].size);
		layout->is_widened[i] = distance != (s8)distance;
		layout->is_settled &= !layout->is_widened[i];
	}
}

static void copy_verbatim(const struct function *function, struct code *code)
{
	const struct section *section = &function->object->sections.at[function->section];

	clear(code);
	buffer_append(&code->bytes, section->bytes.bytes + function->start, function->size);
	vec_for_each(relocation, &section->relocations) {
		if (relocation->offset - function->start >= function->size)
			continue;
		vec_push(&code->relocations, *relocation);
		vec_last(&code->relocations)->offset -= function->start;
	}
	vec_for_each(block, &function->blocks)
		*vec_add(&code->blocks) =
			(struct block_extent){ block->origin, block_last(block)->origin +
								      block_last(block)->length -
								      block->origin };
}

void x86_layout(const struct function *function, struct code *code)
{
	struct layout layout = { function, code };

	if (function->frozen) {
		copy_verbatim(function, code);
		return;
	}
	layout.is_widened = xcalloc(function->blocks.count, sizeof(bool));
	layout.starts = xcalloc(function->blocks.count, sizeof(u32));
	for (u32 i = 0; i < function->blocks.count; i++)
		layout.starts[i] = function->blocks.at[i].origin;
	while (!layout.is_settled) {
		lay_out_once(&layout);
		settle(&layout);
	}
	free(layout.is_widened);
	free(layout.starts);
}

void x86_reorder(const struct function *function, u32 index, const u16 *order, struct code *code)
{
	const struct block *block = &function->blocks.at[index];
	const struct block_extent *extent = &code->blocks.at[index];
	struct relocation *relocation = code->relocations.at;
	u8 *start = code->bytes.bytes, *bytes = start + extent->offset;
	size_t length = function->frozen ? 0 : block_body_length(block);

	if (extent->first_relocation)
		relocation += extent->first_relocation;
	for (size_t i = 0; i < length; i++)
		bytes = put_insn(bytes, &block->insns.at[order[i]], bytes - start, &relocation);
}

static u64 allowed_placements(const struct function *function, const struct code *code, u32 block)
{
	u32 step = function->pinned ? CACHE_LINE : MAX(function->alignment, 1);
	u64 placements = 0;

	for (u32 shift = 0; shift < CACHE_LINE; shift += step)
		placements |=
			BIT((function->start + shift + code->blocks.at[block].offset) % CACHE_LINE);
	return placements;
}

u32 x86_lead(const struct function *function, const struct code *code, u32 block, u32 placement)
{
	u64 allowed = allowed_placements(function, code, block);

	while (!(allowed & BIT(placement % CACHE_LINE)))
		placement++;
	return (placement - code->blocks.at[block].offset) % CACHE_LINE;
}
