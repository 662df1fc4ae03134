// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/annotation.h"

#include "object/elf.h"
#include "object/provenance.h"
#include "object/signature.h"

static bool lies_within(const struct buffer *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

static bool read_header(const struct buffer *file, Elf64_Ehdr *header)
{
	if (file->size < sizeof(*header) || !starts_with(buffer_text(file), ELFMAG))
		return false;
	memcpy(header, file->bytes, sizeof(*header));
	return header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_type == ET_REL &&
	       header->e_shstrndx < header->e_shnum && header->e_shnum < SHN_LORESERVE - 1 &&
	       lies_within(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
}

/* The contents, longer names and a longer table go at the end, so nothing has to move. */
static void append_section(struct buffer *file, Elf64_Ehdr *header, Elf64_Shdr *table,
			   const char *name, const struct buffer *contents)
{
	Elf64_Shdr *names = &table[header->e_shstrndx];
	u8 *copy;

	table[header->e_shnum++] = (Elf64_Shdr){ .sh_name = names->sh_size,
						 .sh_type = SHT_PROGBITS,
						 .sh_flags = SHF_EXCLUDE,
						 .sh_offset = file->size,
						 .sh_size = contents->size,
						 .sh_addralign = 1 };
	buffer_append(file, contents->bytes, contents->size);

	copy = buffer_extend(file, names->sh_size);
	memcpy(copy, file->bytes + names->sh_offset, names->sh_size);
	names->sh_offset = copy - file->bytes;
	buffer_append(file, name, strlen(name) + 1);
	names->sh_size = file->size - names->sh_offset;

	header->e_shoff = align_up(file->size, sizeof(u64));
	buffer_extend(file, header->e_shoff - file->size);
	buffer_append(file, table, header->e_shnum * sizeof(*table));
	memcpy(file->bytes, header, sizeof(*header));
}

void annotation_add(struct buffer *file, const char *name, const struct buffer *contents)
{
	Elf64_Ehdr header;
	Elf64_Shdr *table;

	if (!read_header(file, &header))
		return;
	table = xcalloc(header.e_shnum + 1, sizeof(*table));
	memcpy(table, file->bytes + header.e_shoff, header.e_shnum * sizeof(*table));
	if (lies_within(file, table[header.e_shstrndx].sh_offset, table[header.e_shstrndx].sh_size))
		append_section(file, &header, table, name, contents);
	free(table);
}

int annotation_reread(const struct object *edited, const struct object *described,
		      struct object **object)
{
	static const char *const names[] = { SIGNATURE_SECTION, PROVENANCE_SECTION };
	struct buffer file = { 0 };
	int err = elf_write(edited, &file);

	for (size_t i = 0; i < ARRAY_SIZE(names) && !err; i++) {
		const struct section *section = object_find_section(described, names[i]);

		if (section)
			annotation_add(&file, names[i], &section->bytes);
	}
	if (err)
		buffer_free(&file);
	return err ?: elf_read(described->name, &file, object);
}
