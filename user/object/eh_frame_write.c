// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/abi.h"
#include "object/dwarf.h"
#include "object/eh_frame.h"
#include "object/encoding.h"

static void put_pointer(struct section *section, struct frame_pointer pointer)
{
	unsigned int size = dwarf_pointer_size(pointer.encoding);
	u32 type = relocation_of_word(size, pointer.encoding & DW_EH_PE_pcrel);

	*vec_add(&section->relocations) =
		(struct relocation){ section->bytes.size, type, pointer.symbol, pointer.addend };
	put(&section->bytes, size, 0);
}

static void put_advance(struct buffer *out, u32 distance)
{
	if (distance > DW_CFA_operand_mask) {
		put(out, 1, DW_CFA_advance_loc4);
		put(out, 4, distance);
	} else if (distance) {
		put(out, 1, DW_CFA_advance_loc | distance);
	}
}

static void put_frame_address(struct buffer *out, const struct cfi *rule)
{
	bool scaled = rule->value < 0;

	if (rule->kind == CFI_CFA) {
		put(out, 1, scaled ? DW_CFA_def_cfa_sf : DW_CFA_def_cfa);
		put_leb(out, rule->reg, false);
	} else {
		put(out, 1, scaled ? DW_CFA_def_cfa_offset_sf : DW_CFA_def_cfa_offset);
	}
	put_leb(out, scaled ? rule->value / DWARF_DATA_ALIGNMENT : rule->value, scaled);
}

static void put_rule(struct buffer *out, const struct frame *frame, const struct cfi *rule)
{
	switch (rule->kind) {
	case CFI_CFA:
	case CFI_CFA_OFFSET:
		put_frame_address(out, rule);
		break;
	case CFI_CFA_REGISTER:
		put(out, 1, DW_CFA_def_cfa_register);
		put_leb(out, rule->reg, false);
		break;
	case CFI_SAVED:
		if (rule->reg <= DW_CFA_operand_mask && rule->value <= 0) {
			put(out, 1, DW_CFA_offset | rule->reg);
			put_leb(out, rule->value / DWARF_DATA_ALIGNMENT, false);
			break;
		}
		put(out, 1, DW_CFA_offset_extended_sf);
		put_leb(out, rule->reg, false);
		put_leb(out, rule->value / DWARF_DATA_ALIGNMENT, true);
		break;
	case CFI_RESTORED:
		put(out, 1, DW_CFA_restore | rule->reg);
		break;
	case CFI_REMEMBER:
		put(out, 1, DW_CFA_remember_state);
		break;
	case CFI_RECALL:
		put(out, 1, DW_CFA_restore_state);
		break;
	case CFI_RAW:
		buffer_append(out, frame->raw.bytes + rule->value, rule->size);
		break;
	}
}

/* Pads the entry that began at `start`, and fills in its length. */
static void close_entry(struct buffer *out, size_t start)
{
	buffer_extend(out, align_up(out->size, 8) - out->size);
	store_integer(out->bytes + start, 4, out->size - start - 4);
}

/* Ends a common entry's letters, and gives the units of its rules. */
static void put_factors(struct buffer *out)
{
	put(out, 1, 0);
	put_leb(out, 1, false);
	put_leb(out, DWARF_DATA_ALIGNMENT, true);
	put(out, 1, abi.return_address);
}

static void put_common_entry(struct section *section, const struct frame *frame)
{
	struct buffer *out = &section->bytes;
	size_t start = out->size, data;

	put(out, 8, 0);
	buffer_printf(out, "\1z%s%sR%s", frame->personality.symbol ? "P" : "",
		      frame->exception_table.symbol ? "L" : "", frame->is_signal ? "S" : "");
	put_factors(out);
	put(out, 1, 0);
	data = out->size;
	if (frame->personality.symbol) {
		put(out, 1, frame->personality.encoding);
		put_pointer(section, frame->personality);
	}
	if (frame->exception_table.symbol)
		put(out, 1, frame->exception_table.encoding);
	put(out, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
	out->bytes[data - 1] = out->size - data;
	if (!frame->from_scratch)
		buffer_append(out, abi.entry_rules, abi.entry_rules_size);
	close_entry(out, start);
}

static void put_rules(struct buffer *out, const struct frame *frame)
{
	u32 offset = 0;

	vec_for_each(rule, &frame->rules) {
		put_advance(out, rule->offset - offset);
		put_rule(out, frame, rule);
		offset = rule->offset;
	}
}

/* Each frame gets a common entry of its own. The linker merges equal ones. */
static void put_frame(struct object *object, u32 index, const struct frame *frame)
{
	struct section *section = &object->sections.at[index];
	u32 code_symbol = object->sections.at[frame->section].symbol;
	struct frame_pointer table = frame->exception_table;
	struct buffer *out = &section->bytes;
	size_t common = out->size, start;

	put_common_entry(section, frame);
	start = out->size;
	put(out, 4, 0);
	put(out, 4, out->size - common);
	put_pointer(section, (struct frame_pointer){ DW_EH_PE_pcrel | DW_EH_PE_sdata4, code_symbol,
						     (s64)frame->start });
	put(out, 4, frame->size);
	put(out, 1, table.symbol ? dwarf_pointer_size(table.encoding) : 0);
	if (table.symbol)
		put_pointer(section, table);
	put_rules(out, frame);
	close_entry(out, start);
}

static void put_debug_frame(struct object *object, u32 index, const struct frame *frame)
{
	struct section *section = &object->sections.at[index];
	struct buffer *out = &section->bytes;
	size_t common = out->size, start;

	put(out, 4, 0);
	put(out, 4, DW_CIE_ID_32);
	buffer_printf(out, "\1%s", frame->is_signal ? "S" : "");
	put_factors(out);
	if (!frame->from_scratch)
		buffer_append(out, abi.entry_rules, abi.entry_rules_size);
	close_entry(out, common);

	start = out->size;
	put(out, 4, 0);
	put_place(section, 4, object, (struct place){ index, (s64)common });
	put_place(section, 8, object, (struct place){ frame->section, (s64)frame->start });
	put(out, 8, frame->size);
	put_rules(out, frame);
	close_entry(out, start);
}

static void add_table(struct object *object, const char *name, u64 flags,
		      void (*put_entries)(struct object *, u32, const struct frame *))
{
	u32 index = object_add_section(object, name, SHT_PROGBITS, flags);
	struct section *section = &object->sections.at[index];

	vec_for_each(frame, &object->frames)
		put_entries(object, index, frame);
	section->size = section->bytes.size;
	section->alignment = 8;
}

void eh_frame_write(struct object *object)
{
	if (object->has_eh_frame)
		add_table(object, ".eh_frame", SHF_ALLOC, put_frame);
	if (object->has_debug_frame)
		add_table(object, DEBUG_FRAME_SECTION, 0, put_debug_frame);
}
