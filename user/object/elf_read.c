// SPDX-License-Identifier: GPL-2.0-or-later
#include <gelf.h>

#include "object/abi.h"
#include "object/compressed.h"
#include "object/eh_frame.h"
#include "object/elf.h"

#define LARGEST_ALIGNMENT (UINT64_C(1) << 28)

struct reader {
	Elf *elf;
	struct object *object;
	size_t symbol_table; /* the section that the symbols came from */
	size_t symbol_count;
};

static int damaged(const struct object *object, const char *what)
{
	return fail(EINVAL, "%s is a damaged ELF file (%s); build it again", object->name, what);
}

static int check_header(struct reader *reader)
{
	struct object *object = reader->object;
	GElf_Ehdr header;

	if (elf_kind(reader->elf) != ELF_K_ELF || !gelf_getehdr(reader->elf, &header))
		return damaged(object, "no valid header");
	if (header.e_machine != abi.machine || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB) {
		const char *kind = "another processor";

		if (header.e_machine == EM_386 || header.e_machine == EM_X86_64)
			kind = "32-bit x86";
		if (header.e_machine == EM_ARM || header.e_machine == EM_AARCH64)
			kind = "Arm";
		return fail(ENOEXEC, "%s is built for %s; build it for 64-bit %s", object->name,
			    kind, abi.name);
	}
	if (header.e_type != ET_REL && header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return fail(ENOEXEC, "%s is neither an object nor an executable", object->name);
	object->is_linked = header.e_type != ET_REL;
	object->is_fixed = header.e_type == ET_EXEC;
	object->os_abi = header.e_ident[EI_OSABI];
	object->abi_version = header.e_ident[EI_ABIVERSION];
	return 0;
}

static GElf_Shdr header_of(const struct reader *reader, size_t index)
{
	GElf_Shdr header = { 0 };

	gelf_getshdr(elf_getscn(reader->elf, index), &header);
	return header;
}

static bool is_rebuilt_table(const struct reader *reader, size_t index, size_t names, u32 type)
{
	if (type == SHT_STRTAB)
		return reader->object->is_linked || index == names ||
		       index == header_of(reader, reader->symbol_table).sh_link;
	return type == SHT_SYMTAB || type == SHT_DYNSYM || type == SHT_RELA || type == SHT_REL ||
	       type == SHT_SYMTAB_SHNDX;
}

/*
 * Any section can be carried over as bytes, unless it holds relocations or the numbers of symbols.
 * Types that the ELF standard itself adds are apt to.
 */
static int check_type(const struct object *object, const struct section *section)
{
	static const u64 plain_types = BIT(SHT_PROGBITS) | BIT(SHT_STRTAB) | BIT(SHT_NOTE) |
				       BIT(SHT_NOBITS) | BIT(SHT_INIT_ARRAY) | BIT(SHT_FINI_ARRAY) |
				       BIT(SHT_PREINIT_ARRAY);
	u32 type = section->type;

	if (type == SECTION_CREL)
		return fail(ENOTSUP,
			    "%s has compact relocations (CREL) in %s; build it without -Wa,--crel",
			    object->name, section->name);
	if (type == SHT_GROUP || type == SECTION_ADDRESS_SIGNIFICANCE ||
	    type == SECTION_CALL_GRAPH_PROFILE)
		return 0;
	if (!section->links_symbols && !(section->flags & SHF_OS_NONCONFORMING) &&
	    (type >= SHT_LOOS || (type < 64 && (plain_types & BIT(type)))))
		return 0;
	return fail(ENOTSUP,
		    "%s: section %s (type %#x) is of a kind that cannot be carried over; build "
		    "without it, or remove it with objcopy -R",
		    object->name, section->name, type);
}

static int read_section(struct reader *reader, size_t index, size_t names, size_t count)
{
	struct object *object = reader->object;
	struct section *section = vec_add(&object->sections);
	GElf_Shdr header = { 0 };
	const char *name = NULL;

	if (gelf_getshdr(elf_getscn(reader->elf, index), &header))
		name = elf_strptr(reader->elf, names, header.sh_name);
	section->name = xstrdup(name ? name : "");
	section->alignment = 1;
	if (index == 0 || header.sh_type == SHT_NULL)
		return 0;
	if (!name || (header.sh_addralign & (header.sh_addralign - 1)) ||
	    header.sh_addralign > LARGEST_ALIGNMENT || header.sh_link >= count ||
	    ((header.sh_flags & SHF_INFO_LINK) && header.sh_info >= count))
		return damaged(object, "a bad section header");
	if (is_rebuilt_table(reader, index, names, header.sh_type))
		return 0;

	section->type = header.sh_type;
	section->flags = header.sh_flags;
	section->size = header.sh_size;
	section->alignment = MAX(header.sh_addralign, 1);
	section->entry_size = header.sh_entsize;
	section->links_symbols = header.sh_link && header.sh_link == reader->symbol_table;
	section->link = section->links_symbols ? 0 : header.sh_link;
	section->info = header.sh_info;
	section->signature = header.sh_type == SHT_GROUP ? header.sh_info : 0;
	section->address = object->is_linked ? header.sh_addr : 0;
	section->file_offset = header.sh_offset;
	if (header.sh_type == SHT_NOBITS)
		return 0;
	if (header.sh_offset > object->file.size ||
	    header.sh_size > object->file.size - header.sh_offset)
		return damaged(object, "a section lies beyond its end");
	buffer_append(&section->bytes, object->file.bytes + header.sh_offset, header.sh_size);
	if (object->is_linked)
		return 0;
	return check_type(object, section) ?: section_decompress(object, section);
}

static int read_sections(struct reader *reader)
{
	size_t count, names;
	int err = 0;

	if (elf_getshdrnum(reader->elf, &count) || elf_getshdrstrndx(reader->elf, &names) || !count)
		return damaged(reader->object, "no section table");
	if (count >= SHN_LORESERVE / 2)
		return fail(EFBIG, "%s has %zu sections, and the limit is %d; split it",
			    reader->object->name, count, SHN_LORESERVE / 2 - 1);
	for (size_t i = 1; i < count; i++) {
		u32 type = header_of(reader, i).sh_type;

		if (type == SHT_SYMTAB || (type == SHT_DYNSYM && !reader->symbol_table))
			reader->symbol_table = i;
	}
	for (size_t i = 0; i < count && !err; i++)
		err = read_section(reader, i, names, count);
	return err;
}

static int add_symbol(struct object *object, const GElf_Sym *entry, const char *name)
{
	struct symbol *symbol = vec_add(&object->symbols);
	struct section *section;

	*symbol = (struct symbol){ .name = xstrdup(name),
				   .value = entry->st_value,
				   .size = entry->st_size,
				   .section = entry->st_shndx,
				   .type = GELF_ST_TYPE(entry->st_info),
				   .binding = GELF_ST_BIND(entry->st_info),
				   .visibility = GELF_ST_VISIBILITY(entry->st_other) };
	symbol->other = entry->st_other - symbol->visibility;
	if (equals(name, "__gnu_lto_slim"))
		return fail(ENOEXEC,
			    "%s holds no machine code, only gcc's IR for link-time optimisation "
			    "(LTO); build it with -fno-lto or -ffat-lto-objects",
			    object->name);
	if (symbol->section == SHN_XINDEX)
		return fail(ENOTSUP,
			    "%s: symbol '%s' has an extended section number (SHN_XINDEX); build it "
			    "with fewer sections",
			    object->name, name);
	if (!symbol_in_section(symbol))
		return 0;
	if (symbol->section >= object->sections.count)
		return damaged(object, "a symbol lies in no section");
	section = &object->sections.at[symbol->section];
	if (symbol->type != STT_TLS)
		symbol->value -= section->address;
	if (symbol->type == STT_SECTION && !symbol->value)
		section->symbol = object->symbols.count - 1;
	return 0;
}

static int read_symbols(struct reader *reader)
{
	Elf_Scn *table = elf_getscn(reader->elf, reader->symbol_table);
	Elf_Data *data = reader->symbol_table ? elf_getdata(table, NULL) : NULL;
	struct object *object = reader->object;
	GElf_Shdr header;
	GElf_Sym entry;

	vec_add(&object->symbols)->name = xstrdup("");
	for (int i = 1; data && gelf_getshdr(table, &header) && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(reader->elf, header.sh_link, entry.st_name);
		int err = name ? add_symbol(object, &entry, name) : damaged(object, "a bad name");

		if (err)
			return err;
	}
	reader->symbol_count = object->symbols.count;
	for (size_t i = 1; i < object->sections.count; i++)
		if (object->sections.at[i].type != SHT_NULL && !object->sections.at[i].symbol)
			object_add_section_symbol(object, i);
	return 0;
}

/* Of an executable's relocations, only pointers into itself say anything about its code. */
static void add_loader_relocation(struct object *object, const GElf_Rela *entry)
{
	struct place from = object_place_of_address(object, entry->r_offset);
	struct place to = object_place_of_address(object, entry->r_addend);

	if (GELF_R_TYPE(entry->r_info) == abi.load_relative && from.section && to.section)
		*vec_add(&object->sections.at[from.section].relocations) =
			(struct relocation){ from.offset, abi.address64,
					     object->sections.at[to.section].symbol, to.offset };
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (data->d_type != ELF_T_REL)
		return gelf_getrela(data, index, entry);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info };
	return true;
}

static int read_relocations(struct reader *reader, Elf_Scn *table, size_t target)
{
	Elf_Data *data = elf_getdata(table, NULL);
	struct object *object = reader->object;
	GElf_Rela entry;

	if (!data || target >= object->sections.count)
		return damaged(object, "a bad relocation table");
	for (int i = 0; get_relocation(data, i, &entry); i++) {
		struct section *section = &object->sections.at[target];

		if (object->is_linked)
			add_loader_relocation(object, &entry);
		else if (data->d_type == ELF_T_REL && GELF_R_TYPE(entry.r_info))
			return fail(
				ENOTSUP,
				"%s: %s has relocations without addends (SHT_REL), which only a "
				"call-graph profile may; assemble it with the usual options",
				object->name, section->name);
		else if (GELF_R_SYM(entry.r_info) >= reader->symbol_count ||
			 entry.r_offset >= section->bytes.size || entry.r_addend > INT64_MAX / 4 ||
			 entry.r_addend < INT64_MIN / 4)
			return damaged(object, "a relocation is out of range");
		else
			*vec_add(&section->relocations) =
				(struct relocation){ entry.r_offset, GELF_R_TYPE(entry.r_info),
						     GELF_R_SYM(entry.r_info), entry.r_addend };
	}
	return 0;
}

static int read_all_relocations(struct reader *reader)
{
	GElf_Shdr header;
	int err = 0;

	for (Elf_Scn *table = NULL; !err && (table = elf_nextscn(reader->elf, table));)
		if (gelf_getshdr(table, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			err = read_relocations(reader, table, header.sh_info);
	vec_for_each(section, &reader->object->sections)
		section_sort_relocations(section);
	return err;
}

static int read_groups(struct object *object)
{
	vec_for_each(group, &object->sections) {
		if (group->type != SHT_GROUP)
			continue;
		if (group->signature >= object->symbols.count || group->size < 4)
			return damaged(object, "a bad section group");
		for (size_t offset = 4; offset + 4 <= group->size; offset += 4) {
			u64 member = load_unsigned(group->bytes.bytes + offset, 4);

			if (member >= object->sections.count)
				return damaged(object, "a bad section group");
			object->sections.at[member].group = group - object->sections.at;
		}
	}
	return 0;
}

static int check_survives(const struct object *object, const struct symbol *symbol,
			  const char *user)
{
	if (!symbol_in_section(symbol) || elf_keeps_section(&object->sections.at[symbol->section]))
		return 0;
	return fail(ENOTSUP,
		    "%s: %s refers to a place in %s, whose bytes cannot be kept as they are; move "
		    "that to a file of its own",
		    object->name, user, object->sections.at[symbol->section].name);
}

/* Unwind tables are written afresh and IR is left out, so the program must not lead into them. */
static int check_lost_places(const struct object *object)
{
	int err = 0;

	vec_for_each(section, &object->sections)
		if ((section->flags & SHF_ALLOC) && elf_keeps_section(section))
			vec_for_each(relocation, &section->relocations)
				err = err
					      ?: check_survives(
							 object,
							 &object->symbols.at[relocation->symbol],
							 section->name);
	vec_for_each(symbol, &object->symbols)
		if (symbol->binding != STB_LOCAL && symbol_in_section(symbol) &&
		    (object->sections.at[symbol->section].flags & SHF_ALLOC))
			err = err ?: check_survives(object, symbol, symbol->name);
	return err;
}

int elf_read(const char *name, struct buffer *file, struct object **object)
{
	struct reader reader = { .object = xcalloc(1, sizeof(**object)) };
	int err;

	reader.object->name = xstrdup(name);
	SWAP(reader.object->file, *file);
	elf_version(EV_CURRENT);
	reader.elf = elf_memory((char *)reader.object->file.bytes, reader.object->file.size);

	err = check_header(&reader);
	err = err ?: read_sections(&reader);
	err = err ?: read_symbols(&reader);
	err = err ?: read_all_relocations(&reader);
	err = err ?: read_groups(reader.object);
	err = err ?: eh_frame_read(reader.object);
	if (!err && !reader.object->is_linked)
		err = check_lost_places(reader.object);
	elf_end(reader.elf);
	if (err)
		object_free(reader.object);
	*object = err ? NULL : reader.object;
	return err;
}
