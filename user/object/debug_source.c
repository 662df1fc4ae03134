// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/debug.h"
#include "object/debug_unit.h"

#define DEEPEST_SCOPE 200

struct position {
	const char *file;
	int line;
};

static bool is_in_system_header(struct position position)
{
	return starts_with(position.file, "/usr/") && !starts_with(position.file, "/usr/src/");
}

static struct position call_site(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct position){ 0 };
	return (struct position){ dwarf_filesrc(files, file, NULL, NULL), (int)line };
}

static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address)
{
	int status = dwarf_child(scope, scope);

	while (!status && dwarf_haspc(scope, address) <= 0)
		status = dwarf_siblingof(scope, scope);
	return !status;
}

/* The innermost call that the user wrote, or else `position`. */
static struct position leave_headers(Dwarf_Die *unit, Dwarf_Addr address, struct position position)
{
	Dwarf_Die scope = *unit;

	for (int depth = 0; depth < DEEPEST_SCOPE && enter_scope(&scope, address); depth++) {
		struct position site = call_site(unit, &scope);

		if (site.file && !is_in_system_header(site))
			position = site;
	}
	return position;
}

static u32 number_file(struct source_map *map, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	char *path = *file == '/' || !folder ? xstrdup(file) : xasprintf("%s/%s", folder, file);
	u32 number = 0;

	while (number < map->files.count && !equals(map->files.at[number], path))
		number++;
	if (number == map->files.count)
		words_add(&map->files, path);
	free(path);
	return number;
}

static void add_rows(Dwarf_Die *unit, Dwarf_Addr start, u64 size, struct source_map *map)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct position position = { dwarf_linesrc(line, NULL, NULL) };
		Dwarf_Addr address;
		bool ends;

		if (!position.file || dwarf_lineaddr(line, &address) || address - start >= size ||
		    dwarf_lineno(line, &position.line) || dwarf_lineendsequence(line, &ends) ||
		    ends)
			continue;
		if (is_in_system_header(position))
			position = leave_headers(unit, address, position);
		*vec_add(&map->rows) =
			(struct source_row){ address - start, number_file(map, unit, position.file),
					     position.line };
	}
}

struct source_map debug_map_source(const struct object *object, u32 symbol)
{
	const struct symbol *function = &object->symbols.at[symbol];
	struct debug_snapshot snapshot;
	struct source_map map = { 0 };
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	if (!debug_is_present(object))
		return map;
	snapshot = debug_snapshot_take(object);
	while (!map.rows.count &&
	       dwarf_get_units(snapshot.dwarf, next, &next, NULL, NULL, &unit, NULL) == 0)
		add_rows(&unit, debug_address(function->section, function->value), function->size,
			 &map);
	debug_snapshot_free(&snapshot);
	return map;
}

const struct source_row *source_map_find(const struct source_map *map, u32 offset)
{
	size_t low = 0, high = map->rows.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map->rows.at[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low && map->rows.at[low - 1].line ? &map->rows.at[low - 1] : NULL;
}

void source_map_free(struct source_map *map)
{
	words_free(&map->files);
	vec_free(&map->rows);
}
