// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The table of segments cannot grow in place, so the new one takes the entry of a note, which no
 * loader needs. The sections are listed too, or `strip` would drop the segment.
 */
#include "object/extension.h"

#include "object/dwarf.h"
#include "object/encoding.h"

#define PAGE_BYTES 4096
#define SECTION_NAME ".text.ordo"
#define INDEX_SECTION ".eh_frame_hdr"
#define INDEX_HEADER_BYTES 12
#define INDEX_WORD 4

static const u8 index_format[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				   DW_EH_PE_datarel | DW_EH_PE_sdata4 };

struct tables {
	Elf64_Ehdr header;
	VEC(Elf64_Phdr) segments;
	VEC(Elf64_Shdr) sections;
};

static bool lies_in(const struct buffer *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

#define read_table(file, table, offset, entries)                       \
	do {                                                           \
		size_t size = (entries) * sizeof(*(table)->at);        \
		if (!lies_in(file, offset, size))                      \
			break;                                         \
		(table)->at = xmemdup((file)->bytes + (offset), size); \
		(table)->count = (table)->room = (entries);            \
	} while (0)

/* A table that is damaged stays empty. */
static struct tables read_tables(const struct buffer *file)
{
	struct tables tables = { 0 };

	memcpy(&tables.header, file->bytes, sizeof(tables.header));
	read_table(file, &tables.segments, tables.header.e_phoff, tables.header.e_phnum);
	read_table(file, &tables.sections, tables.header.e_shoff, tables.header.e_shnum);
	return tables;
}

static void free_tables(struct tables *tables)
{
	vec_free(&tables->segments);
	vec_free(&tables->sections);
}

u64 extension_address(const struct object *linked)
{
	struct tables tables = read_tables(&linked->file);
	u64 end = 0;

	vec_for_each(segment, &tables.segments)
		if (segment->p_type == PT_LOAD)
			end = MAX(end, segment->p_vaddr + segment->p_memsz);
	free_tables(&tables);
	return align_up(end, PAGE_BYTES);
}

bool extension_can_unwind(const struct object *linked)
{
	const struct section *index = object_find_section(linked, INDEX_SECTION);

	return index && index->bytes.size >= INDEX_HEADER_BYTES &&
	       !memcmp(index->bytes.bytes, index_format, sizeof(index_format)) &&
	       load_unsigned(index->bytes.bytes + INDEX_HEADER_BYTES - INDEX_WORD, INDEX_WORD) <=
		       (index->bytes.size - INDEX_HEADER_BYTES) / INDEX_WORD / 2;
}

static int by_code(const void *a, const void *b)
{
	return COMPARE(((const struct unwind_entry *)a)->code,
		       ((const struct unwind_entry *)b)->code);
}

/* Appends the old index with the extension's entries, which all come later, for `address`. */
static void put_index(const struct section *old, const struct extension *extension, u64 address,
		      struct buffer *file)
{
	const u8 *word = old->bytes.bytes + sizeof(index_format);
	u64 count = load_unsigned(word + INDEX_WORD, INDEX_WORD), shift = old->address - address;
	VEC(struct unwind_entry) added;

	buffer_append(file, index_format, sizeof(index_format));
	put(file, INDEX_WORD, load_signed(word, INDEX_WORD) + shift);
	put(file, INDEX_WORD, count + extension->unwinding.count);
	for (u64 i = 0; i < 2 * count; i++)
		put(file, INDEX_WORD,
		    load_signed(old->bytes.bytes + INDEX_HEADER_BYTES + i * INDEX_WORD,
				INDEX_WORD) +
			    shift);
	vec_copy(&added, &extension->unwinding);
	vec_sort(&added, by_code);
	vec_for_each(entry, &added) {
		put(file, INDEX_WORD, entry->code - address);
		put(file, INDEX_WORD, entry->rules - address);
	}
	vec_free(&added);
}

static void replace_index(const struct object *linked, const struct extension *extension,
			  const Elf64_Phdr *load, struct tables *tables, struct buffer *file)
{
	const struct section *old = object_find_section(linked, INDEX_SECTION);
	Elf64_Shdr *section = &tables->sections.at[old - linked->sections.at];

	buffer_extend(file, align_up(file->size, INDEX_WORD) - file->size);
	section->sh_offset = file->size;
	section->sh_addr = load->p_vaddr + file->size - load->p_offset;
	put_index(old, extension, section->sh_addr, file);
	section->sh_size = file->size - section->sh_offset;
	vec_for_each(segment, &tables->segments) {
		if (segment->p_type != PT_GNU_EH_FRAME)
			continue;
		segment->p_offset = section->sh_offset;
		segment->p_vaddr = segment->p_paddr = section->sh_addr;
		segment->p_filesz = segment->p_memsz = section->sh_size;
	}
}

/* The first note is that of the properties, which another entry names too. Loads keep their order.
 */
static bool replace_note(struct tables *tables, Elf64_Phdr load)
{
	Elf64_Phdr *all = tables->segments.at;
	size_t at = 0, last_load = 0;

	while (at < tables->segments.count && all[at].p_type != PT_NOTE)
		at++;
	if (at == tables->segments.count)
		return false;
	vec_for_each(segment, &tables->segments)
		last_load = segment->p_type == PT_LOAD ? (size_t)(segment - all) : last_load;
	for (; at < last_load; at++)
		all[at] = all[at + 1];
	for (; at > last_load + 1; at--)
		all[at] = all[at - 1];
	all[at] = load;
	return true;
}

static void add_section(struct tables *tables, const Elf64_Phdr *load, u64 size,
			const struct buffer *original, struct buffer *file)
{
	Elf64_Shdr *names = &tables->sections.at[tables->header.e_shstrndx];
	Elf64_Shdr section = {
		names->sh_size, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, load->p_vaddr,
		load->p_offset, size,	      .sh_addralign = PAGE_BYTES
	};

	buffer_append(file, original->bytes + names->sh_offset, names->sh_size);
	buffer_append(file, SECTION_NAME, sizeof(SECTION_NAME));
	names->sh_size += sizeof(SECTION_NAME);
	names->sh_offset = file->size - names->sh_size;
	vec_push(&tables->sections, section);
	buffer_extend(file, align_up(file->size, sizeof(u64)) - file->size);
	tables->header.e_shoff = file->size;
	tables->header.e_shnum++;
	buffer_append(file, tables->sections.at, tables->sections.count * sizeof(section));
}

static const char *extend(const struct object *linked, const struct extension *extension,
			  struct tables *tables, struct buffer *file)
{
	Elf64_Phdr load = { PT_LOAD,
			    PF_R | PF_X,
			    align_up(file->size, PAGE_BYTES),
			    extension->address,
			    extension->address,
			    .p_align = PAGE_BYTES };
	u32 names = tables->header.e_shstrndx;

	if (names >= tables->sections.count || !lies_in(file, tables->sections.at[names].sh_offset,
							tables->sections.at[names].sh_size))
		return "its table of sections is damaged";
	buffer_extend(file, load.p_offset - file->size);
	buffer_append(file, extension->bytes.bytes, extension->bytes.size);
	if (extension_can_unwind(linked))
		replace_index(linked, extension, &load, tables, file);
	load.p_filesz = load.p_memsz = file->size - load.p_offset;
	if (!replace_note(tables, load))
		return "it has no note whose entry a new segment could take";
	add_section(tables, &load, extension->bytes.size, &linked->file, file);
	memcpy(file->bytes, &tables->header, sizeof(tables->header));
	memcpy(file->bytes + tables->header.e_phoff, tables->segments.at,
	       tables->segments.count * sizeof(load));
	return NULL;
}

const char *extension_add(const struct object *linked, const struct extension *extension,
			  struct buffer *file)
{
	struct tables tables = read_tables(file);
	const char *problem = extend(linked, extension, &tables, file);

	free_tables(&tables);
	return problem;
}
