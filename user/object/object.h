/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ELF object or executable in memory. Types, flags and bindings have their <elf.h> values. */
#ifndef ORDO_OBJECT_OBJECT_H
#define ORDO_OBJECT_OBJECT_H

#include <elf.h>

#include "object/frame.h"

/* Names of an assembly file's local labels: an 8-byte address and a string each. */
#define LABEL_SECTION ".ordo.labels"

/* With a function's name after it: code/waypoint.h. */
#define WAYPOINT_SECTION ".ordo.waypoints."

/* Where -fpatchable-function-entry lists its no-ops, which may start before an entry. */
#define PATCH_SITE_SECTION "__patchable_function_entries"

/* What <elf.h> may lack. */
#define SECTION_CREL 0x40000014
#define SECTION_ADDRESS_SIGNIFICANCE 0x6fff4c03 /* the numbers of symbols, each a LEB128 */
#define SECTION_CALL_GRAPH_PROFILE 0x6fff4c09	/* weights, whose relocations name the calls */
#define SECTION_RETAINED BIT(21)
#define SECTION_LARGE BIT(28)
#define SYMBOL_LARGE_COMMON 0xff02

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
	u32 symbol;		  /* the section's own */
	u32 link;		  /* the section that it is tied to, as by SHF_LINK_ORDER */
	u32 info;		  /* a section if SHF_INFO_LINK is set, and otherwise any number */
	bool links_symbols;	  /* it is tied to the symbol table instead */
	u32 group;		  /* the SHT_GROUP section that it belongs to, or 0 */
	u32 signature;		  /* of a group: the symbol that names it */
	u64 address, file_offset; /* in an executable */
	struct buffer bytes;	  /* empty for SHT_NOBITS */
	VEC(struct relocation) relocations; /* by offset */
};

struct symbol {
	char *name;
	u64 value; /* an offset in its section, in an executable too */
	u64 size;
	u32 section; /* or SHN_UNDEF, SHN_ABS, SHN_COMMON */
	u8 type, binding, visibility;
	u8 other; /* the bits of st_other above the visibility */
};

struct object {
	char *name;			    /* of the user's file, for messages */
	struct buffer file;		    /* the ELF bytes as read; empty in an edited copy */
	bool is_linked;			    /* an executable or shared library */
	bool is_fixed;			    /* linked for one address */
	bool has_eh_frame, has_debug_frame; /* where its frames belong */
	u8 os_abi, abi_version;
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

static inline bool symbol_is_common(const struct symbol *symbol)
{
	return symbol->section == SHN_COMMON || symbol->section == SYMBOL_LARGE_COMMON;
}

/* Whether it names the bytes before a function's entry, as with -fsanitize=kcfi. */
static inline bool symbol_names_prefix(const struct symbol *symbol)
{
	return starts_with(symbol->name, "__cfi_") || starts_with(symbol->name, "__pfx_");
}

/* Whether it is setjmp or one of its kin. */
bool symbol_returns_twice(const struct symbol *symbol);
/* Without what a compiler adds to a function's static variable. The caller frees it. */
char *symbol_plain_name(const struct symbol *symbol);

static inline bool section_is_code(const struct section *section)
{
	return section->type == SHT_PROGBITS && (section->flags & SHF_EXECINSTR);
}

/* Whether the program may write to it. The loader protects .data.rel.ro once it is filled. */
static inline bool section_is_variable(const struct section *section)
{
	return (section->flags & SHF_WRITE) && !starts_with(section->name, ".data.rel.ro");
}

bool section_is_debugging(const struct section *section);
/* Whether it holds a compiler's IR, from which a linker may compile the unit again. */
bool section_is_ir(const struct section *section);
/* Whether it describes the program for tools, and so is not loaded and leads nowhere. */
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
/* Removes the relocations of `size` bytes. */
void section_remove_relocations(struct section *section, u64 offset, u64 size);
/* Leaves it out of its object. */
void section_remove(struct section *section);
/*
 * Replaces `size` bytes of a table with the bytes and relocations of `piece`, which it empties.
 * What comes after them moves, and the symbols, absolute relocations and frames that lead there
 * follow.
 */
void object_replace(struct object *object, struct place place, u64 size, struct section *piece);

struct object *object_clone(const struct object *object);
/* The same, with the bytes of its file. */
struct object *object_clone_with_file(const struct object *object);
void object_free(struct object *object);
void frame_copy(struct frame *to, const struct frame *from);
void frame_free(struct frame *frame);

/* Whether the name is defined as code. C++ functions also answer to their plain names. */
bool program_has_function(const struct program *program, const char *name);
/* Finds that function, or reports what the program has instead. */
int program_find_function(const struct program *program, const char *name,
			  const struct object **object, u32 *symbol);
/* Adds copies of the objects of `from`, with their files. `other` is taken over for `replaced`. */
void program_copy_with(struct program *to, const struct program *from,
		       const struct object *replaced, struct object *other);
void program_free(struct program *program);

#endif
