// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/provenance.h"

#include "base/words.h"
#include "object/abi.h"

/* The section is the strings in the order of the struct, each with its NUL. */

struct provenance provenance_find(const struct object *object)
{
	const struct section *section = object_find_section(object, PROVENANCE_SECTION);
	struct provenance found;
	const char **fields[] = { &found.compiler, &found.version, &found.cpu, &found.flags };
	size_t offset = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		bool is_there = section && offset < section->bytes.size;

		*fields[i] = is_there ? buffer_text(&section->bytes) + offset : "";
		offset += strlen(*fields[i]) + 1;
	}
	return found;
}

bool provenance_has_flag(const struct object *object, const char *flag)
{
	struct words flags = { 0 };
	bool has = false;

	words_split(&flags, provenance_find(object).compiler, ' ');
	words_split(&flags, provenance_find(object).flags, ' ');
	vec_for_each(own, &flags)
		has |= equals(*own, flag);
	words_free(&flags);
	return has;
}

const char *provenance_comment(const struct object *object)
{
	const struct section *section = object_find_section(object, ".comment");
	const char *text = section ? buffer_text(&section->bytes) : "";

	return section && section->bytes.size && !*text ? text + 1 : text;
}

bool provenance_is_gcc(const struct object *object)
{
	return !strstr(provenance_comment(object), "clang") &&
	       !strstr(provenance_comment(object), "rustc") &&
	       !strstr(provenance_find(object).version, "LLVM") &&
	       !strstr(provenance_find(object).version, "clang");
}

u32 provenance_protections(const struct object *object)
{
	const struct section *notes = object_find_section(object, ".note.gnu.property");

	/* A property is its type, its size and its value, and starts at a multiple of 8. */
	for (size_t at = 0; notes && at + 3 * sizeof(u32) <= notes->bytes.size; at += sizeof(u64))
		if (load_unsigned(notes->bytes.bytes + at, sizeof(u32)) == abi.protection_property)
			return load_unsigned(notes->bytes.bytes + at + sizeof(u64), sizeof(u32));
	return 0;
}

void provenance_print(const struct provenance *provenance, struct buffer *contents)
{
	const char *fields[] = { provenance->compiler, provenance->version, provenance->cpu,
				 provenance->flags };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_append(contents, fields[i], strlen(fields[i]) + 1);
}

/* The section is appended last, and all before it but the file's header stays as it was. */
static size_t size_without_provenance(const struct object *object)
{
	const struct section *section = object_find_section(object, PROVENANCE_SECTION);

	return section ? MIN(section->file_offset, object->file.size) : object->file.size;
}

bool provenance_is_only_difference(const struct object *a, const struct object *b)
{
	size_t size = size_without_provenance(a), header = sizeof(Elf64_Ehdr);

	return size > header && size == size_without_provenance(b) &&
	       !memcmp(a->file.bytes + header, b->file.bytes + header, size - header);
}
