/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ELF object or executable in memory. Types, flags and bindings have their <elf.h> values. */
#ifndef ORDO_OBJECT_OBJECT_H
#define ORDO_OBJECT_OBJECT_H

#include <elf.h>

#include "object/frame.h"

/* Names of an assembly file's local labels: an 8-byte address and a string each. */
#define LABEL_SECTION ".ordo.labels"

struct relocation {
	u64 offset;
	u32 type, symbol;
	s64 addend;
};

/* Tables that are written afresh (symbols, relocations, unwinding) leave SHT_NULL sections. */
struct section {
	char *name;
	u32 type;
	u64 flags, size, alignment, entry_size;
	u32 symbol;			    /* the section's own */
	u32 link;			    /* the section that SHF_LINK_ORDER ties it to */
	u32 group;			    /* the SHT_GROUP section that it belongs to, or 0 */
	u32 signature;			    /* of a group: the symbol that names it */
	u64 address, file_offset;	    /* in an executable */
	struct buffer bytes;		    /* empty for SHT_NOBITS */
	VEC(struct relocation) relocations; /* by offset */
};

struct symbol {
	char *name;
	u64 value; /* an offset in its section, in an executable too */
	u64 size;
	u32 section; /* or SHN_UNDEF, SHN_ABS, SHN_COMMON */
	u8 type, binding, visibility;
};

struct object {
	char *name;	    /* of the user's file, for messages */
	struct buffer file; /* the ELF bytes as read; empty in an edited copy */
	bool is_linked;	    /* an executable or shared library */
	bool is_fixed;	    /* linked for one address */
	VEC(struct section) sections;
	VEC(struct symbol) symbols;
	VEC(struct frame) frames;
};

struct data_file {
	char *name;
	struct buffer contents;
};

/* The user's inputs. */
struct program {
	VEC(struct object *) objects;
	VEC(struct data_file) files; /* that arguments are read from */
};

/* A position in an object. Section 0 stands for anywhere outside it. */
struct place {
	u32 section;
	s64 offset;
};

static inline bool symbol_in_section(const struct symbol *symbol)
{
	return symbol->section != SHN_UNDEF && symbol->section < SHN_LORESERVE;
}

static inline bool section_is_code(const struct section *section)
{
	return section->type == SHT_PROGBITS && (section->flags & SHF_EXECINSTR);
}

/* Whether the program may write to it. The loader protects .data.rel.ro once it is filled. */
static inline bool section_is_variable(const struct section *section)
{
	return (section->flags & SHF_WRITE) && !starts_with(section->name, ".data.rel.ro");
}

/* Whether it describes the program for tools, and so is neither loaded nor part of the output. */
bool section_is_commentary(const struct section *section);

const struct section *object_find_section(const struct object *object, const char *name);
/* Adds an empty section with its symbol, and returns its index. */
u32 object_add_section(struct object *object, const char *name, u32 type, u64 flags);
/* Gives a section the symbol that stands for its start. */
void object_add_section_symbol(struct object *object, u32 section);
struct place object_place(const struct object *object, u32 symbol, s64 addend);
/* Where an address lies in an executable. */
struct place object_place_of_address(const struct object *object, u64 address);
/* The unwind information that covers a place, or NULL. */
const struct frame *object_frame_at(const struct object *object, struct place place);
/* The first relocation at or after `offset`, as an index. */
size_t section_first_relocation(const struct section *section, u64 offset);
/* The relocation at exactly `offset`, or NULL. */
const struct relocation *section_relocation_at(const struct section *section, u64 offset);
void section_sort_relocations(struct section *section);

struct object *object_clone(const struct object *object);
void object_free(struct object *object);
void frame_copy(struct frame *to, const struct frame *from);
void frame_free(struct frame *frame);

/* Whether the name is defined as code. C++ functions also answer to their plain names. */
bool program_has_function(const struct program *program, const char *name);
/* Finds that function, or reports what the program has instead. */
int program_find_function(const struct program *program, const char *name,
			  const struct object **object, u32 *symbol);
void program_free(struct program *program);

#endif
