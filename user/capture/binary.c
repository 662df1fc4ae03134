// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/binary.h"

#include <sys/stat.h>
#include <unistd.h>

#include "capture/recording_file.h"
#include "object/elf.h"

#define BINARY_MAX_BYTES ((off_t)1 << 30)
#define RANK_OF_FRAME UINT8_MAX

static int compare_places(const struct binary_function *a, const struct binary_function *b)
{
	return COMPARE(a->section, b->section) ?: COMPARE(a->start, b->start);
}

static int compare_functions(const void *left, const void *right)
{
	const struct binary_function *a = left, *b = right;

	return compare_places(a, b) ?: COMPARE(a->rank, b->rank) ?: strcmp(a->name, b->name);
}

static void add_function(struct binary *binary, struct binary_function function)
{
	const struct object *object = binary->object;
	const struct section *section = &object->sections.at[function.section];

	if (section_is_code(section) && function.start < section->size &&
	    function.size <= section->size - function.start)
		vec_push(&binary->functions, function);
	else
		free(function.name);
}

static void add_symbols_and_frames(struct binary *binary)
{
	const struct object *object = binary->object;

	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FUNC && symbol->size && symbol_in_section(symbol))
			add_function(binary,
				     (struct binary_function){
					     xstrdup(symbol->name), symbol->section, symbol->value,
					     symbol->size, strstr(symbol->name, ".cold"),
					     2 * (*symbol->name == '_') +
						     (symbol->binding == STB_LOCAL) });
	vec_for_each(frame, &object->frames) {
		struct binary_function function = {
			NULL,
			frame->section,
			frame->start,
			frame->size,
			frame->from_scratch || (frame->rules.count && !frame->rules.at->offset),
			RANK_OF_FRAME
		};

		function.name =
			xasprintf("sub_%" PRIx64, binary_function_address(binary, &function));
		add_function(binary, function);
	}
}

static bool is_covered(const struct binary_function *later, const struct binary_function *earlier)
{
	return later->section == earlier->section &&
	       (later->start == earlier->start ||
		later->start + later->size <= earlier->start + earlier->size);
}

/* Leaves one name for each address, and no frame that lies within a named function. */
static void list_functions(struct binary *binary)
{
	size_t count = 0;

	add_symbols_and_frames(binary);
	vec_sort(&binary->functions, compare_functions);
	vec_for_each(function, &binary->functions) {
		const struct binary_function *last =
			count ? &binary->functions.at[count - 1] : NULL;

		if (last && is_covered(function, last))
			free(function->name);
		else
			binary->functions.at[count++] = *function;
	}
	binary->functions.count = count;
}

struct binary *binary_open(const char *path)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	struct buffer file = { 0 };
	struct stat status;

	binary->path = xstrdup(path);
	if (*path == '/' && !access(path, R_OK) && !stat(path, &status) &&
	    S_ISREG(status.st_mode) && status.st_size <= BINARY_MAX_BYTES &&
	    !buffer_read_file(&file, path, BINARY_MAX_BYTES) &&
	    starts_with(buffer_text(&file), ELFMAG) && !elf_read(path, &file, &binary->object)) {
		binary->hash = recording_hash_file(&binary->object->file);
		list_functions(binary);
	}
	buffer_free(&file);
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	vec_for_each(function, &binary->functions)
		free(function->name);
	vec_free(&binary->functions);
	object_free(binary->object);
	free(binary->hash);
	free(binary->path);
	free(binary);
}

static int compare_with_extent(const void *key, const void *element)
{
	const struct binary_function *place = key, *function = element;
	bool is_within = place->section == function->section &&
			 place->start - function->start < function->size;

	return is_within ? 0 : compare_places(place, function);
}

const struct binary_function *binary_function_at(const struct binary *binary, u64 file_offset,
						 u64 *offset)
{
	if (!binary->functions.count)
		return NULL;
	vec_for_each(section, &binary->object->sections) {
		struct binary_function place = { .section = section - binary->object->sections.at,
						 .start = file_offset - section->file_offset };
		const struct binary_function *function;

		if (!section_is_code(section) || place.start >= section->size)
			continue;
		function = bsearch(&place, binary->functions.at, binary->functions.count,
				   sizeof(place), compare_with_extent);
		*offset = function ? place.start - function->start : 0;
		return function;
	}
	return NULL;
}

u64 binary_function_address(const struct binary *binary, const struct binary_function *function)
{
	return binary->object->sections.at[function->section].address + function->start;
}

u32 binary_name_function(struct object *object, const char *name, u64 address, u64 size)
{
	struct place place = object_place_of_address(object, address);
	struct symbol *found = NULL;

	vec_for_each(symbol, &object->symbols) {
		if (!equals(symbol->name, name))
			continue;
		if (!found && symbol->section == place.section &&
		    (s64)symbol->value == place.offset)
			found = symbol;
		else
			*symbol->name = 0;
	}
	if (!found) {
		found = vec_add(&object->symbols);
		*found = (struct symbol){ xstrdup(name), place.offset, size,
					  place.section, STT_FUNC,     STB_LOCAL };
	}
	return found - object->symbols.at;
}

struct object *binary_excerpt(const struct binary *binary, const struct binary_function *function)
{
	const struct section *whole = &binary->object->sections.at[function->section];
	struct object *object = xcalloc(1, sizeof(*object));
	struct section *section;
	u32 index;

	*object = (struct object){ xstrdup(binary->path), .is_linked = true,
				   .is_fixed = binary->object->is_fixed };
	vec_add(&object->sections)->name = xstrdup("");
	vec_add(&object->symbols)->name = xstrdup("");
	index = object_add_section(object, whole->name, whole->type, whole->flags);
	section = &object->sections.at[index];
	section->address = binary_function_address(binary, function);
	section->size = function->size;
	buffer_append(&section->bytes, whole->bytes.bytes + function->start, function->size);
	*vec_add(&object->symbols) = (struct symbol){
		xstrdup(function->name), 0, function->size, index, STT_FUNC, STB_GLOBAL
	};
	return object;
}
