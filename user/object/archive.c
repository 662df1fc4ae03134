// SPDX-License-Identifier: GPL-2.0-or-later
#include "object/archive.h"

#include <ar.h>
#include <gelf.h>

#include "base/words.h"
#include "object/elf.h"

#define THIN_MAGIC "!<thin>\n"
#define BSD_MAGIC ARMAG "#1/" /* the first member's name comes before its contents */

struct member {
	char *name;
	size_t offset, size;
	bool is_taken;
};

struct definition {
	char *name;
	u32 member;
	bool is_local, is_function;
};

/* The archive's own index is of no use: it is optional, and leaves out static functions. */
struct archive {
	char *path;
	struct buffer file;
	VEC(struct member) members;
	VEC(struct definition) definitions; /* by name; the first of a name is the one to take */
	size_t without_code;		    /* members that hold a compiler's IR, or no object */
};

bool archive_is_one(const struct buffer *file)
{
	return starts_with(buffer_text(file), ARMAG) || starts_with(buffer_text(file), THIN_MAGIC);
}

static void index_symbols(struct archive *archive, Elf *elf, Elf_Scn *table, u32 names)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Sym entry;

	for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, names, entry.st_name);
		bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		u8 type = GELF_ST_TYPE(entry.st_info);

		if (!name || entry.st_shndx == SHN_UNDEF || (is_local && type != STT_FUNC))
			continue;
		archive->without_code += equals(name, "__gnu_lto_slim");
		*vec_add(&archive->definitions) =
			(struct definition){ xstrdup(name), archive->members.count - 1, is_local,
					     type != STT_OBJECT && type != STT_TLS };
	}
}

/* libelf shortens a member that runs past the end of the file, so its header is read again. */
static bool is_whole(const struct archive *archive, size_t offset)
{
	const struct ar_hdr *header;

	if (offset < sizeof(*header) || offset > archive->file.size)
		return false;
	header = (const struct ar_hdr *)(archive->file.bytes + offset) - 1;
	return strtoull(header->ar_size, NULL, 10) <= archive->file.size - offset;
}

static bool add_member(struct archive *archive, Elf *elf)
{
	const Elf_Arhdr *header = elf_getarhdr(elf);
	size_t offset = elf_getbase(elf);
	GElf_Shdr section;

	if (!header || !is_whole(archive, offset))
		return false;
	if (*header->ar_name == '/')
		return true;
	*vec_add(&archive->members) =
		(struct member){ xstrdup(header->ar_name), offset, header->ar_size };
	archive->without_code += elf_kind(elf) != ELF_K_ELF;
	for (Elf_Scn *table = NULL; (table = elf_nextscn(elf, table));)
		if (gelf_getshdr(table, &section) && section.sh_type == SHT_SYMTAB)
			index_symbols(archive, elf, table, section.sh_link);
	return true;
}

static int by_name(const void *a, const void *b)
{
	const struct definition *x = a, *y = b;

	return strcmp(x->name, y->name) ?: COMPARE(x->is_local, y->is_local) ?: COMPARE(x->member, y->member);
}

static bool read_members(struct archive *archive)
{
	Elf *whole = elf_memory((char *)archive->file.bytes, archive->file.size), *member;
	const struct member *last;
	Elf_Cmd command = ELF_C_READ_MMAP;
	bool is_sound = true;

	while (is_sound && (member = elf_begin(-1, command, whole))) {
		is_sound = add_member(archive, member);
		command = elf_next(member);
		elf_end(member);
	}
	elf_end(whole);
	vec_sort(&archive->definitions, by_name);
	if (!archive->members.count)
		return archive->file.size == SARMAG;
	last = vec_last(&archive->members);
	return is_sound && align_up(last->offset + last->size, 2) >= archive->file.size;
}

int archive_open(const char *path, struct buffer *file, struct archive **result)
{
	struct archive *archive = xcalloc(1, sizeof(*archive));
	int err = 0;

	archive->path = xstrdup(path);
	SWAP(archive->file, *file);
	elf_version(EV_CURRENT);
	if (starts_with(buffer_text(&archive->file), THIN_MAGIC))
		err = fail(EINVAL, "%s is a thin archive; give the objects that 'ar t' lists",
			   path);
	else if (starts_with(buffer_text(&archive->file), BSD_MAGIC))
		err = fail(EINVAL,
			   "%s is an archive in the format of BSD and macOS; take the objects out "
			   "with 'ar x' and give those",
			   path);
	else if (!read_members(archive))
		err = fail(EINVAL, "%s is a damaged archive; build it again", path);
	if (err)
		archive_free(archive);
	*result = err ? NULL : archive;
	return err;
}

void archive_free(struct archive *archive)
{
	if (!archive)
		return;
	vec_for_each(member, &archive->members)
		free(member->name);
	vec_for_each(definition, &archive->definitions)
		free(definition->name);
	vec_free(&archive->members);
	vec_free(&archive->definitions);
	buffer_free(&archive->file);
	free(archive->path);
	free(archive);
}

static int take(struct archive *archive, struct member *member, struct program *program)
{
	struct buffer file = { 0 };
	struct object *object;
	char *name;
	int err;

	if (member->is_taken)
		return 0;
	member->is_taken = true;
	name = xasprintf("%s(%s)", archive->path, member->name);
	buffer_append(&file, archive->file.bytes + member->offset, member->size);
	if (starts_with(buffer_text(&file), ELFMAG))
		err = elf_read(name, &file, &object);
	else
		err = fail(ENOEXEC, "%s is no ELF object; take it out with 'ar x' and give that",
			   name);
	if (!err)
		vec_push(&program->objects, object);
	buffer_free(&file);
	free(name);
	return err;
}

int archive_take_member(struct archive *archive, const char *name, struct program *program)
{
	struct suggestion suggestion = { name };

	vec_for_each(member, &archive->members) {
		if (equals(member->name, name))
			return take(archive, member, program);
		suggestion_offer(&suggestion, member->name);
	}
	return fail(ENOENT, "%s has no member '%s'%s; 'ar t' lists them", archive->path, name,
		    suggestion_text(&suggestion, ""));
}

static const struct definition *find_global(const struct archive *archive, const char *name)
{
	size_t low = 0, high = archive->definitions.count;
	const struct definition *found;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(archive->definitions.at[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	found = low < archive->definitions.count ? &archive->definitions.at[low] : NULL;
	return found && equals(found->name, name) && !found->is_local ? found : NULL;
}

/* How names may be spelled is the program's knowledge, so it is asked about this one alone. */
static bool answers_to(const struct definition *definition, const char *name)
{
	struct section sections[] = { { 0 }, { .type = SHT_PROGBITS, .flags = SHF_EXECINSTR } };
	struct symbol symbol = { definition->name, .section = 1, .type = STT_FUNC };
	struct object object = { .sections = { sections, 2 }, .symbols = { &symbol, 1 } };
	struct program program = { .objects = { &(struct object *){ &object }, 1 } };

	return definition->is_function && program_has_function(&program, name);
}

int archive_take_function(struct archive *archive, const char *name, struct program *program)
{
	const struct definition *exact = find_global(archive, name), *previous = NULL;
	int err = 0;

	if (exact)
		return take(archive, &archive->members.at[exact->member], program);
	/* All candidates are taken, so that an ambiguous name is reported as for separate files. */
	vec_for_each(definition, &archive->definitions) {
		bool is_copy =
			previous && !previous->is_local && equals(previous->name, definition->name);

		if (!err && !is_copy && answers_to(definition, name)) {
			err = take(archive, &archive->members.at[definition->member], program);
			previous = definition;
		}
	}
	return err;
}

/* Marks, by their index, the archive's definitions that an object makes needless. */
static void mark_defined(const struct archive *archive, const struct object *object, bool *defined)
{
	vec_for_each(symbol, &object->symbols) {
		const struct definition *definition = find_global(archive, symbol->name);

		if (definition && symbol->section != SHN_UNDEF && symbol->binding != STB_LOCAL)
			defined[definition - archive->definitions.at] = true;
	}
}

int archive_take_needed(struct archive *archive, struct program *program)
{
	bool *defined = xcalloc(archive->definitions.count + 1, sizeof(*defined));
	size_t marked = 0;
	int err = 0;

	for (size_t i = 0; i < program->objects.count && !err; i++) {
		const struct object *object = program->objects.at[i];

		vec_for_each(symbol, &object->symbols) {
			const struct definition *definition = find_global(archive, symbol->name);

			while (marked < program->objects.count)
				mark_defined(archive, program->objects.at[marked++], defined);
			if (!err && definition && symbol->binding == STB_GLOBAL &&
			    !defined[definition - archive->definitions.at])
				err = take(archive, &archive->members.at[definition->member],
					   program);
		}
	}
	free(defined);
	return err;
}

int archive_report_missing(const struct archive *archive, const char *name)
{
	struct suggestion suggestion = { name };

	vec_for_each(definition, &archive->definitions)
		if (definition->is_function)
			suggestion_offer(&suggestion, definition->name);
	if (archive->without_code)
		return fail(
			ENOENT,
			"%s has no machine code for '%s'%s, and %zu of its members hold none at all; "
			"if it was built with -flto, build it without",
			archive->path, name, suggestion_text(&suggestion, ""),
			archive->without_code);
	return fail(ENOENT, "%s has no function '%s'%s; choose one that 'nm' lists with --function",
		    archive->path, name, suggestion_text(&suggestion, ""));
}
