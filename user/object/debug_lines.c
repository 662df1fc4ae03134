// SPDX-License-Identifier: GPL-2.0-or-later
/* A line table is read as rows and written afresh, behind its old header. */
#include "object/debug_unit.h"

struct row {
	Dwarf_Addr address;
	size_t file;
	int line, column;
	unsigned int discriminator;
	bool is_statement, ends_prologue, begins_epilogue, ends_sequence;
};

struct rows {
	struct row *at;
	size_t count, room;
};

struct line_table {
	struct place place;
	u64 size, header_size;
	u8 offset_size;
	bool starts_as_statement;
};

static bool read_header(const struct object *object, struct line_table *table)
{
	struct cursor cursor =
		cursor_at(object, &object->sections.at[table->place.section], table->place.offset);
	u64 length = take_integer(&cursor, 4), version, header_length;

	table->offset_size = length == UINT32_MAX ? 8 : 4;
	if (table->offset_size == 8)
		length = take_integer(&cursor, 8);
	if (cursor.failed || length > cursor.end - cursor.at)
		return false;
	cursor.end = cursor.at + length;
	table->size = cursor.end - table->place.offset;
	version = take_integer(&cursor, 2);
	take(&cursor, version >= 5 ? 2 : 0);
	header_length = take_integer(&cursor, table->offset_size);
	table->header_size = cursor.at + header_length - table->place.offset;
	/* Addresses must count in bytes. */
	if (header_length > cursor.end - cursor.at || take_integer(&cursor, 1) != 1)
		return false;
	take(&cursor, version >= 4);
	table->starts_as_statement = take_integer(&cursor, 1);
	return !cursor.failed;
}

/* They come in the order of their addresses. */
static bool read_rows(struct debug_unit *unit, struct rows *rows)
{
	Dwarf_Lines *lines;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrclines(&unit->die, &lines, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct row *row = vec_add(rows);

		if (dwarf_lineaddr(line, &row->address) || dwarf_lineno(line, &row->line) ||
		    dwarf_line_file(line, &files, &row->file) ||
		    dwarf_linecol(line, &row->column) ||
		    dwarf_linediscriminator(line, &row->discriminator) ||
		    dwarf_linebeginstatement(line, &row->is_statement) ||
		    dwarf_lineprologueend(line, &row->ends_prologue) ||
		    dwarf_lineepiloguebegin(line, &row->begins_epilogue) ||
		    dwarf_lineendsequence(line, &row->ends_sequence) ||
		    debug_place(row->address).section - 1 >= unit->object->sections.count - 1)
			return false;
	}
	return true;
}

static size_t first_row_from(const struct rows *rows, Dwarf_Addr address)
{
	size_t low = 0, high = rows->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (rows->at[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_row(struct rows *rows, struct row row, Dwarf_Addr address)
{
	row.address = address;
	vec_push(rows, row);
}

static void end_sequence(struct rows *rows, Dwarf_Addr address)
{
	if (rows->count && !vec_last(rows)->ends_sequence) {
		add_row(rows, *vec_last(rows), address);
		vec_last(rows)->ends_sequence = true;
	}
}

/* Code in the middle of a row has its line, but is no place for a breakpoint. */
static void continue_row(struct rows *rows, struct row row, Dwarf_Addr address)
{
	const struct row *last = rows->count ? vec_last(rows) : NULL;

	if (row.ends_sequence || (last && !last->ends_sequence && last->file == row.file &&
				  last->line == row.line && last->column == row.column))
		return;
	row.is_statement = row.ends_prologue = row.begins_epilogue = false;
	add_row(rows, row, address);
}

static void add_instruction(struct rows *rows, const struct rows *old, Dwarf_Addr origin,
			    Dwarf_Addr address)
{
	size_t first = first_row_from(old, origin), end = first_row_from(old, origin + 1);

	if (first == end && first)
		continue_row(rows, old->at[first - 1], address);
	for (size_t i = first; i < end; i++)
		if (!old->at[i].ends_sequence)
			add_row(rows, old->at[i], address);
}

static void add_function(struct rows *rows, const struct rows *old,
			 const struct debug_change *change)
{
	Dwarf_Addr old_entry = debug_address(change->section, change->old_start);
	Dwarf_Addr entry = debug_address(change->section, change->start);
	const struct debug_origin *first = change->origins.at;
	size_t opening = first_row_from(old, old_entry);

	if (!old->at)
		return;
	/* The entry keeps the line of the function's heading, whatever comes first now. */
	while (opening < old->count && old->at[opening].ends_sequence)
		opening++;
	if (opening < old->count && old->at[opening].address == old_entry &&
	    (!change->origins.count || first->offset || first->origin))
		add_row(rows, old->at[opening], entry);
	vec_for_each(insn, &change->origins)
		if (insn->origin < change->old_size)
			add_instruction(rows, old, old_entry + insn->origin, entry + insn->offset);
	end_sequence(rows, entry + change->size);
}

static void put_extended(struct buffer *out, u8 opcode, size_t operand_size)
{
	put(out, 1, 0);
	put_leb(out, (s64)operand_size + 1, false);
	put(out, 1, opcode);
}

static void put_change(struct buffer *out, u8 opcode, s64 old, s64 value)
{
	if (value == old)
		return;
	put(out, 1, opcode);
	put_leb(out, value, opcode == DW_LNS_advance_line);
}

static void put_row(struct buffer *out, const struct row *state, const struct row *row)
{
	struct buffer operand = { 0 };

	put_change(out, DW_LNS_advance_pc, 0, (s64)(row->address - state->address));
	put_change(out, DW_LNS_advance_line, 0, (s64)row->line - state->line);
	put_change(out, DW_LNS_set_file, (s64)state->file, (s64)row->file);
	put_change(out, DW_LNS_set_column, state->column, row->column);
	if (row->is_statement != state->is_statement)
		put(out, 1, DW_LNS_negate_stmt);
	if (row->ends_sequence) {
		put_extended(out, DW_LNE_end_sequence, 0);
		return;
	}
	if (row->discriminator) {
		put_leb(&operand, row->discriminator, false);
		put_extended(out, DW_LNE_set_discriminator, operand.size);
		buffer_append(out, operand.bytes, operand.size);
		buffer_free(&operand);
	}
	if (row->ends_prologue)
		put(out, 1, DW_LNS_set_prologue_end);
	if (row->begins_epilogue)
		put(out, 1, DW_LNS_set_epilogue_begin);
	put(out, 1, DW_LNS_copy);
}

static void put_sequence(struct section *out, const struct object *object,
			 const struct line_table *table, const struct row *first,
			 const struct row *last)
{
	struct row initial = { first->address, 1, 1, .is_statement = table->starts_as_statement };

	put_extended(&out->bytes, DW_LNE_set_address, ADDRESS_SIZE);
	put_place(out, ADDRESS_SIZE, object, debug_place(first->address));
	for (const struct row *row = first; row <= last; row++)
		put_row(&out->bytes, row == first ? &initial : row - 1, row);
}

/* A table with the old one's header and these rows. */
static struct section make_table(const struct object *object, const struct line_table *table,
				 const struct rows *rows)
{
	const struct section *old = &object->sections.at[table->place.section];
	const struct row *first = rows->at;
	struct section out = { 0 };

	buffer_append(&out.bytes, old->bytes.bytes + table->place.offset, table->header_size);
	vec_for_each(relocation, &old->relocations) {
		if (relocation->offset - table->place.offset >= table->header_size)
			continue;
		vec_push(&out.relocations, *relocation);
		vec_last(&out.relocations)->offset -= table->place.offset;
	}
	vec_for_each(row, rows) {
		/* libdw sorts a row without code after the end of its sequence. */
		if (debug_place(row->address).section != debug_place(first->address).section)
			first = row;
		if (!row->ends_sequence)
			continue;
		if (first->address < row->address)
			put_sequence(&out, object, table, first, row);
		first = row + 1;
	}
	debug_close_length(out.bytes.bytes, out.bytes.size, table->offset_size);
	return out;
}

/* The unit's rows, with the function's new ones if it stays, and otherwise with none for it. */
static void list_unit(struct rows *rows, const struct rows *old, const struct debug_change *change)
{
	Dwarf_Addr start = debug_address(change->section, change->old_start);
	Dwarf_Addr end = start + change->old_size;
	size_t before = first_row_from(old, start), after = first_row_from(old, end);

	for (size_t i = 0; i < before; i++)
		vec_push(rows, old->at[i]);
	end_sequence(rows, start);
	if (!debug_moves_out(change))
		add_function(rows, old, change);
	/* Padding follows, unless code that shares the last row does. */
	if (after && after < old->count && old->at[after].address > end &&
	    old->at[after - 1].address < start)
		continue_row(rows, old->at[after - 1], end);
	for (size_t i = after; i < old->count; i++)
		vec_push(rows, old->at[i]);
}

static void rewrite(struct debug_unit *unit, const struct line_table *table, const struct rows *old,
		    struct place *own_table)
{
	struct object *object = unit->object;
	struct rows rows = { 0 };
	struct section piece;

	list_unit(&rows, old, unit->change);
	piece = make_table(object, table, &rows);
	object_replace(object, table->place, table->size, &piece);
	if (debug_moves_out(unit->change)) {
		rows.count = 0;
		add_function(&rows, old, unit->change);
		piece = make_table(object, table, &rows);
		own_table->section = table->place.section;
		own_table->offset = (s64)object->sections.at[own_table->section].size;
		object_replace(object, *own_table, 0, &piece);
	}
	vec_free(&rows);
}

bool debug_follow_lines(struct debug_unit *unit, struct place *own_table)
{
	struct line_table table = { .place.section = debug_section(unit->object, ".debug_line") };
	Dwarf_Attribute attribute;
	struct rows old = { 0 };
	Dwarf_Word offset;
	bool is_readable;

	if (!dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute))
		return true;
	if (dwarf_formudata(&attribute, &offset))
		return false;
	table.place.offset = (s64)offset;
	is_readable = read_header(unit->object, &table) && read_rows(unit, &old);
	if (is_readable)
		rewrite(unit, &table, &old, own_table);
	vec_free(&old);
	return is_readable;
}
