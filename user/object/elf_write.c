// SPDX-License-Identifier: GPL-2.0-or-later
#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "object/abi.h"
#include "object/eh_frame.h"
#include "object/elf.h"
#include "object/encoding.h"

struct output_section {
	Elf64_Shdr header;
	struct buffer bytes;
};

struct writer {
	const struct object *object;
	VEC(struct output_section) sections;
	/* New numbers by old index. A section's relocations, if it has any, come right after it. */
	u32 *section_numbers, *symbol_numbers;
};

/* One string table serves sections and symbols. */
enum {
	STRING_TABLE = 1,
	SYMBOL_TABLE,
	FIRST_SECTION
};

bool elf_keeps_section(const struct section *section)
{
	if (starts_with(section->name, WAYPOINT_SECTION))
		return section->size;
	/* Stabs would describe the old code. */
	if (!(section->flags & SHF_ALLOC) &&
	    (starts_with(section->name, ".ordo.") || starts_with(section->name, ".stab")))
		return false;
	return section->type != SHT_NULL && !section_is_ir(section);
}

static u32 add_string(struct writer *writer, const char *prefix, const char *string)
{
	struct buffer *strings = &writer->sections.at[STRING_TABLE].bytes;
	u32 offset = strings->size;

	buffer_append(strings, prefix, strlen(prefix));
	buffer_append(strings, string, strlen(string) + 1);
	return offset;
}

static void add_tables(struct writer *writer)
{
	vec_add(&writer->sections);
	vec_add(&writer->sections)->header = (Elf64_Shdr){ .sh_type = SHT_STRTAB };
	vec_add(&writer->sections)->header = (Elf64_Shdr){ .sh_type = SHT_SYMTAB,
							   .sh_link = STRING_TABLE,
							   .sh_addralign = 8,
							   .sh_entsize = sizeof(Elf64_Sym) };
	add_string(writer, "", "");
	writer->sections.at[STRING_TABLE].header.sh_name = add_string(writer, "", ".strtab");
	writer->sections.at[SYMBOL_TABLE].header.sh_name = add_string(writer, "", ".symtab");
}

static void number_sections(struct writer *writer)
{
	u32 next = FIRST_SECTION;

	for (size_t i = 0; i < writer->object->sections.count; i++) {
		const struct section *section = &writer->object->sections.at[i];

		if (!elf_keeps_section(section))
			continue;
		writer->section_numbers[i] = next;
		next += 1 + (section->relocations.count > 0);
	}
}

static void add_symbols(struct writer *writer, bool local)
{
	struct buffer *table = &writer->sections.at[SYMBOL_TABLE].bytes;

	for (size_t i = 0; i < writer->object->symbols.count; i++) {
		const struct symbol *symbol = &writer->object->symbols.at[i];
		Elf64_Sym entry = { .st_info = ELF64_ST_INFO(symbol->binding, symbol->type),
				    .st_other = symbol->visibility | symbol->other,
				    .st_shndx = symbol->section,
				    .st_value = symbol->value,
				    .st_size = symbol->size };

		if (symbol_in_section(symbol))
			entry.st_shndx = writer->section_numbers[symbol->section];
		if ((symbol->binding == STB_LOCAL) != local ||
		    (symbol_in_section(symbol) && !entry.st_shndx))
			continue;
		entry.st_name = *symbol->name ? add_string(writer, "", symbol->name) : 0;
		writer->symbol_numbers[i] = table->size / sizeof(entry);
		buffer_append(table, &entry, sizeof(entry));
	}
	if (local)
		writer->sections.at[SYMBOL_TABLE].header.sh_info = table->size / sizeof(Elf64_Sym);
}

static void fill_group(const struct writer *writer, const struct section *group,
		       struct output_section *output)
{
	const struct object *object = writer->object;

	output->header.sh_link = SYMBOL_TABLE;
	output->header.sh_info = writer->symbol_numbers[group->signature];
	buffer_truncate(&output->bytes, sizeof(u32));
	for (size_t i = 0; i < object->sections.count; i++) {
		const struct section *member = &object->sections.at[i];
		u32 numbers[] = { writer->section_numbers[i], writer->section_numbers[i] + 1 };

		if (numbers[0] && member->group == group - object->sections.at)
			buffer_append(&output->bytes, numbers,
				      member->relocations.count ? sizeof(numbers) : sizeof(u32));
	}
}

static void renumber_symbols(const struct writer *writer, const struct section *section,
			     struct buffer *out)
{
	struct cursor cursor = cursor_at(writer->object, section, 0);

	buffer_truncate(out, 0);
	while (cursor.at < cursor.end && !cursor.failed) {
		u64 symbol = take_leb(&cursor, false);

		if (symbol < writer->object->symbols.count && writer->symbol_numbers[symbol])
			put_leb(out, writer->symbol_numbers[symbol], false);
	}
}

static void add_relocations(struct writer *writer, const struct section *section)
{
	struct output_section *output = vec_add(&writer->sections);

	output->header = (Elf64_Shdr){ .sh_name = add_string(writer, ".rela", section->name),
				       .sh_type = SHT_RELA,
				       .sh_flags = SHF_INFO_LINK | (section->flags & SHF_GROUP),
				       .sh_link = SYMBOL_TABLE,
				       .sh_info = writer->sections.count - 2,
				       .sh_addralign = 8,
				       .sh_entsize = sizeof(Elf64_Rela) };
	vec_for_each(relocation, &section->relocations) {
		u64 symbol = writer->symbol_numbers[relocation->symbol];
		Elf64_Rela entry = { relocation->offset, ELF64_R_INFO(symbol, relocation->type),
				     relocation->addend };

		buffer_append(&output->bytes, &entry, sizeof(entry));
	}
}

static void add_section(struct writer *writer, const struct section *section)
{
	struct output_section *output = vec_add(&writer->sections);

	output->header = (Elf64_Shdr){ .sh_name = add_string(writer, "", section->name),
				       .sh_type = section->type,
				       .sh_flags = section->flags,
				       .sh_size = section->size,
				       .sh_link = writer->section_numbers[section->link],
				       .sh_info = section->info,
				       .sh_addralign = section->alignment,
				       .sh_entsize = section->entry_size };
	output->bytes = buffer_clone(&section->bytes);
	if (section->links_symbols)
		output->header.sh_link = SYMBOL_TABLE;
	if (section->flags & SHF_INFO_LINK)
		output->header.sh_info = writer->section_numbers[section->info];
	if (section->type == SECTION_ADDRESS_SIGNIFICANCE)
		renumber_symbols(writer, section, &output->bytes);
	if (section->type == SHT_GROUP)
		fill_group(writer, section, output);
	if (section->relocations.count)
		add_relocations(writer, section);
}

static bool describe_to_libelf(const struct writer *writer, Elf *elf)
{
	Elf64_Ehdr *header = elf64_newehdr(elf);

	if (!header)
		return false;
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_type = ET_REL;
	header->e_machine = abi.machine;
	header->e_version = EV_CURRENT;
	header->e_shstrndx = STRING_TABLE;
	header->e_ident[EI_OSABI] = writer->object->os_abi;
	header->e_ident[EI_ABIVERSION] = writer->object->abi_version;
	for (size_t i = 1; i < writer->sections.count; i++) {
		const struct output_section *output = &writer->sections.at[i];
		Elf_Scn *section = elf_newscn(elf);
		Elf_Data *data = elf_newdata(section);

		if (!data)
			return false;
		*elf64_getshdr(section) = output->header;
		data->d_buf = output->bytes.bytes;
		data->d_size = output->header.sh_type == SHT_NOBITS ? output->header.sh_size
								    : output->bytes.size;
		data->d_align = MAX(output->header.sh_addralign, 1);
	}
	return true;
}

static int write_with_libelf(const struct writer *writer, struct buffer *file)
{
	int fd = memfd_create("object", MFD_CLOEXEC), err;
	Elf *elf;

	if (fd < 0)
		return fail_errno("cannot make a temporary file");
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_WRITE, NULL);
	elf_flagelf(elf, ELF_C_SET, ELF_F_PERMISSIVE);
	if (elf && describe_to_libelf(writer, elf) && elf_update(elf, ELF_C_WRITE) >= 0 &&
	    lseek(fd, 0, SEEK_SET) == 0 && buffer_read_fd(file, fd, SIZE_MAX) == 0)
		err = 0;
	else
		err = fail(EIO, "cannot write %s as an object: %s", writer->object->name,
			   elf_errmsg(-1));
	elf_end(elf);
	close(fd);
	return err;
}

/* Linkers reject a group without members, such as one that held only debugging information. */
static void drop_empty_groups(struct object *object)
{
	bool *has_members = xcalloc(object->sections.count, sizeof(bool));

	vec_for_each(section, &object->sections)
		has_members[section->group] |= elf_keeps_section(section);
	for (size_t i = 0; i < object->sections.count; i++)
		if (object->sections.at[i].type == SHT_GROUP && !has_members[i])
			object->sections.at[i].type = SHT_NULL;
	free(has_members);
}

int elf_write(const struct object *object, struct buffer *file)
{
	struct object *complete = object_clone(object);
	struct writer writer = { .object = complete };
	int err;

	eh_frame_write(complete);
	drop_empty_groups(complete);
	writer.section_numbers = xcalloc(complete->sections.count, sizeof(u32));
	writer.symbol_numbers = xcalloc(complete->symbols.count, sizeof(u32));
	add_tables(&writer);
	number_sections(&writer);
	add_symbols(&writer, true);
	add_symbols(&writer, false);
	vec_for_each(section, &complete->sections)
		if (elf_keeps_section(section))
			add_section(&writer, section);
	err = write_with_libelf(&writer, file);

	vec_for_each(output, &writer.sections)
		buffer_free(&output->bytes);
	vec_free(&writer.sections);
	free(writer.section_numbers);
	free(writer.symbol_numbers);
	object_free(complete);
	return err;
}
