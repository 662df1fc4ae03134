// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/abi.h"
#include "object/dwarf.h"
#include "object/eh_frame.h"
#include "object/encoding.h"

/* What frames share through a common information entry. */
struct common_entry {
	bool has_data, is_signal;
	u8 code_encoding, table_encoding;
	struct frame_pointer personality;
	struct cursor rules;
};

static struct frame_pointer take_pointer(struct cursor *cursor, u8 encoding)
{
	const struct relocation *relocation = section_relocation_at(cursor->section, cursor->at);
	u64 address = encoding & DW_EH_PE_pcrel ? cursor->section->address + cursor->at : 0;
	const u8 *bytes = take(cursor, dwarf_pointer_size(encoding));
	struct place place;

	if (relocation)
		return (struct frame_pointer){ encoding, relocation->symbol, relocation->addend };
	if (!bytes || !cursor->object->is_linked)
		return (struct frame_pointer){ 0 };
	address += load_signed(bytes, dwarf_pointer_size(encoding));
	place = object_place_of_address(cursor->object, address);
	return (struct frame_pointer){ encoding, cursor->object->sections.at[place.section].symbol,
				       place.offset };
}

static void take_expression(struct cursor *cursor, struct frame *frame)
{
	u64 size = take_leb(cursor, false);
	const u8 *bytes = take(cursor, size);

	/* Taking an operand for a register only errs on the safe side. */
	for (u64 i = 0; bytes && i < size; i++)
		if ((bytes[i] & 0xf0) == DW_OP_breg0)
			frame->raw_registers |= BIT(bytes[i] - DW_OP_breg0);
}

/* Steps over a rule that is kept as bytes. */
static void take_raw_rule(struct cursor *cursor, struct frame *frame, u8 opcode)
{
	if (opcode != DW_CFA_def_cfa_expression)
		take_leb(cursor, false);
	switch (opcode) {
	case DW_CFA_undefined:
	case DW_CFA_same_value:
	case DW_CFA_restore_extended:
	case DW_CFA_GNU_args_size:
		break;
	case DW_CFA_register:
		frame->raw_registers |= BIT(take_leb(cursor, false) % 64);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		take_leb(cursor, false);
		break;
	case DW_CFA_def_cfa_expression:
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		take_expression(cursor, frame);
		break;
	default:
		cursor->failed = true;
	}
}

static struct cfi take_rule(struct cursor *cursor, struct frame *frame, u8 opcode)
{
	u32 reg = opcode & DW_CFA_operand_mask;
	u64 start = cursor->at - 1;
	bool scaled = opcode == DW_CFA_offset_extended_sf || opcode == DW_CFA_def_cfa_sf ||
		      opcode == DW_CFA_def_cfa_offset_sf;
	s64 scale = scaled ? DWARF_DATA_ALIGNMENT : 1;

	switch (opcode > DW_CFA_operand_mask ? opcode - reg : opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		reg = take_leb(cursor, false);
		__attribute__((fallthrough));
	case DW_CFA_offset:
		return (struct cfi){ .kind = CFI_SAVED,
				     .reg = reg,
				     .value = take_leb(cursor, scaled) * DWARF_DATA_ALIGNMENT };
	case DW_CFA_restore:
		return (struct cfi){ .kind = CFI_RESTORED, .reg = reg };
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		reg = take_leb(cursor, false);
		return (struct cfi){ .kind = CFI_CFA,
				     .reg = reg,
				     .value = take_leb(cursor, scaled) * scale };
	case DW_CFA_def_cfa_register:
		return (struct cfi){ .kind = CFI_CFA_REGISTER, .reg = take_leb(cursor, false) };
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		return (struct cfi){ .kind = CFI_CFA_OFFSET,
				     .value = take_leb(cursor, scaled) * scale };
	case DW_CFA_remember_state:
		return (struct cfi){ .kind = CFI_REMEMBER };
	case DW_CFA_restore_state:
		return (struct cfi){ .kind = CFI_RECALL };
	default:
		take_raw_rule(cursor, frame, opcode);
		buffer_append(&frame->raw, cursor->section->bytes.bytes + start,
			      cursor->at - start);
		return (struct cfi){ .kind = CFI_RAW,
				     .size = cursor->at - start,
				     .value = (s64)(frame->raw.size - (cursor->at - start)) };
	}
}

static void take_rules(struct cursor *cursor, struct frame *frame)
{
	u64 offset = 0;

	while (cursor->at < cursor->end && !cursor->failed) {
		u8 opcode = take_integer(cursor, 1);

		if ((opcode & ~DW_CFA_operand_mask) == DW_CFA_advance_loc) {
			offset += opcode & DW_CFA_operand_mask;
		} else if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4) {
			offset += take_integer(cursor, 1 << (opcode - DW_CFA_advance_loc1));
		} else if (opcode != DW_CFA_nop) {
			vec_push(&frame->rules, take_rule(cursor, frame, opcode));
			vec_last(&frame->rules)->offset = MIN(offset, frame->size);
		}
	}
}

/* Narrows a cursor to the entry that starts at `at`. */
static struct cursor open_entry(struct cursor cursor, u64 at)
{
	u64 length;

	cursor.at = at;
	cursor.end = cursor.section->bytes.size;
	length = take_integer(&cursor, 4);
	if (cursor.failed || length > cursor.end - cursor.at)
		cursor.failed = true;
	else
		cursor.end = cursor.at + length;
	return cursor;
}

/* .debug_frame is like .eh_frame, but for the way in which its entries name each other. */
static bool is_for_debugger(const struct cursor *cursor)
{
	return equals(cursor->section->name, DEBUG_FRAME_SECTION);
}

static bool read_common_entry(struct cursor cursor, struct common_entry *entry)
{
	const char *letters = (const char *)take(&cursor, 5);
	u8 version;

	if (!letters)
		return false;
	version = letters[4];
	letters += 5;
	/* Version 4 adds the sizes of an address and a segment. */
	take(&cursor, strlen(letters) + 1 + (version >= 4 ? 2 : 0));
	if (take_leb(&cursor, false) != 1 || take_leb(&cursor, true) != DWARF_DATA_ALIGNMENT ||
	    take_integer(&cursor, 1) != abi.return_address)
		return false;
	*entry = (struct common_entry){ .has_data = *letters == 'z',
					.table_encoding = DW_EH_PE_omit };
	for (; *letters; letters++) {
		if (*letters == 'z')
			take_leb(&cursor, false);
		else if (*letters == 'R')
			entry->code_encoding = take_integer(&cursor, 1);
		else if (*letters == 'L')
			entry->table_encoding = take_integer(&cursor, 1);
		else if (*letters == 'P')
			entry->personality = take_pointer(&cursor, take_integer(&cursor, 1));
		else if (*letters == 'S')
			entry->is_signal = true;
		else
			return false;
	}
	entry->rules = cursor;
	return !cursor.failed;
}

static void take_initial_rules(struct cursor *rules, struct frame *frame)
{
	struct cursor after = *rules;
	const u8 *bytes = take(&after, abi.entry_rules_size);

	frame->from_scratch = !bytes || memcmp(bytes, abi.entry_rules, abi.entry_rules_size) != 0;
	if (!frame->from_scratch)
		*rules = after;
	take_rules(rules, frame);
}

static bool read_frame(struct object *object, struct cursor cursor, u64 common_at)
{
	struct frame_pointer code;
	struct common_entry common;
	struct frame *frame;
	struct place place;

	if (!read_common_entry(open_entry(cursor, common_at), &common))
		return false;
	code = take_pointer(&cursor, common.code_encoding);
	place = object_place(object, code.symbol, code.addend);
	/* The linker leaves the frames of discarded functions behind. */
	if (!place.section ||
	    (is_for_debugger(&cursor) && object->has_eh_frame && object_frame_at(object, place)))
		return !cursor.failed;
	frame = vec_add(&object->frames);
	frame->section = place.section;
	frame->start = place.offset;
	frame->size = take_integer(&cursor, dwarf_pointer_size(common.code_encoding));
	frame->is_signal = common.is_signal;
	frame->personality = common.personality;
	if (common.has_data && take_leb(&cursor, false) && common.table_encoding != DW_EH_PE_omit)
		frame->exception_table = take_pointer(&cursor, common.table_encoding);
	take_initial_rules(&common.rules, frame);
	take_rules(&cursor, frame);
	return !cursor.failed && !common.rules.failed &&
	       frame->start <= object->sections.at[place.section].size &&
	       frame->size <= object->sections.at[place.section].size - frame->start;
}

static bool read_entry(struct object *object, struct cursor entry)
{
	const struct relocation *relocation = section_relocation_at(entry.section, entry.at);
	u64 at = entry.at, common;

	if (entry.failed || entry.at == entry.end)
		return !entry.failed;
	common = take_integer(&entry, 4);
	if (entry.failed || common == (is_for_debugger(&entry) ? DW_CIE_ID_32 : 0))
		return !entry.failed;
	if (!is_for_debugger(&entry))
		common = at - common;
	else if (relocation)
		common = object_place(object, relocation->symbol, relocation->addend).offset;
	return read_frame(object, entry, common);
}

static int read_section(struct object *object, struct section *section)
{
	for (u64 at = 0; at + 4 <= section->bytes.size;) {
		struct cursor entry = open_entry(cursor_at(object, section, 0), at);

		if (!read_entry(object, entry))
			return fail(EINVAL,
				    "%s: cannot read the unwind information at %s+%#" PRIx64
				    "; build it with %s",
				    object->name, section->name, at,
				    is_for_debugger(&entry) ? "-fasynchronous-unwind-tables"
							    : "-fno-asynchronous-unwind-tables");
		at = entry.end;
	}
	section_remove(section);
	return 0;
}

static int read_sections(struct object *object, const char *name)
{
	int err = 0;

	vec_for_each(section, &object->sections)
		if (!err && section->type != SHT_NULL && equals(section->name, name))
			err = read_section(object, section);
	return err;
}

int eh_frame_read(struct object *object)
{
	int err = read_sections(object, ".eh_frame");

	object->has_eh_frame = object->frames.count;
	if (err || object->is_linked)
		return err;
	object->has_debug_frame = object_find_section(object, DEBUG_FRAME_SECTION);
	return read_sections(object, DEBUG_FRAME_SECTION);
}
