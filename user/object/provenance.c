// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/provenance.h"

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
