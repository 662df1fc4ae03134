/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Linking objects into an image. */
#ifndef ORDO_EXEC_LINK_H
#define ORDO_EXEC_LINK_H

#include "base/table.h"
#include "binary/transplant.h"
#include "exec/image.h"
#include "object/object.h"

struct callable {
	const struct object *object; /* NULL if there is none */
	u32 symbol;
};

struct link_options {
	struct callable entry, prepare; /* where STUB_CALLEE and STUB_PREPARE lead */
	u64 slot_size;
	/* 0 is the plainest layout. Others move code, data and stack by random cache lines. */
	u64 layout_seed;
	/* For an image beside a program's pages: what it takes of one object, and where it lies. */
	const struct transplant *transplant;
	u64 base;
};

struct linked_object {
	const struct object *object;
	u64 *section_addresses; /* 0 for a section that is not loaded */
	u64 *symbol_addresses;	/* 0 for one that is not yet resolved */
	bool *is_defined;	/* for each symbol, whether the program itself has it */
};

struct linked {
	struct image image;
	VEC(struct linked_object) objects;
	VEC(u64) constructors;
	u64 slot; /* free room for code, at the start of a cache line */
	u64 stub_input;
	bool uses_heap;
	const struct transplant *transplant; /* or NULL */

	/* For each kind of GOT entry and each target, in the order of their slots. */
	struct table got_entries;
	u64 got;
};

/* Borrows the objects, the stub's among them. Call link_free even if it fails. */
int link_objects(const struct object *const *objects, size_t count,
		 const struct link_options *options, struct linked *linked);
void link_free(struct linked *linked);

const struct linked_object *link_find_object(const struct linked *linked,
					     const struct object *object);
/* 0 if there is none. */
u64 link_address_of(const struct linked *linked, struct callable callable);
/*
 * Applies one of an object's relocations to bytes that will lie at `address`. It must be of a
 * kind and to a symbol that the object already had. Returns false if the value does not fit.
 */
bool link_relocate(struct linked *linked, const struct linked_object *from,
		   const struct relocation *relocation, u8 *bytes, u64 address);
/* Appends "name+0x10" for an address in the image. */
void link_describe_address(const struct linked *linked, u64 address, struct buffer *text);

/* Symbols that nothing defines get addresses here, which fault, in case they are never used. */
#define MISSING_SYMBOLS_ADDRESS ((u64)0x1000000)
#define MISSING_SYMBOL_SPAN 4096

#endif
