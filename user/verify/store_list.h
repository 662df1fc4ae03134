/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbolic memory for whole paths: the stores so far, on top of what the last call left. */
#ifndef ORDO_VERIFY_STORE_LIST_H
#define ORDO_VERIFY_STORE_LIST_H

#include "verify/names.h"
#include "verify/sweep.h"

enum root {
	ROOT_NONE,
	ROOT_POINTER, /* a parameter */
	ROOT_RESTRICT,
	ROOT_SYMBOL,
	ROOT_CONSTANTS,
	ROOT_STACK,
};

/* What is known of addresses. Both functions share it. */
struct address_space {
	struct terms *terms;
	struct names names;
	term stack;		    /* the pointer at the entry */
	term first_memory;	    /* as it is then */
	VEC(u8) roots, is_of_stack; /* by term */
	struct sweep sweep;
};

struct location {
	term address, base, root;
	u64 offset;
	u8 bytes;
	enum {
		AREA_OUTSIDE,
		AREA_STACK,
		AREA_EITHER
	} area;
};

struct listed_store {
	struct location at;
	term id, value;
};

struct store_list {
	term memory;
	VEC(struct listed_store) stores;
};

void address_space_free(struct address_space *space);
void address_set_root(struct address_space *space, term value, enum root root);
enum root address_root(const struct address_space *space, term value);
/* Whether it is computed from the stack pointer. */
bool address_is_of_stack(struct address_space *space, term value);
/* As sweep_value, but it leaves alone what is computed from the stack pointer. */
term address_sweep(struct address_space *space, term value);
struct location address_locate(struct address_space *space, term address, unsigned int bytes);

term store_list_read(struct address_space *space, const struct store_list *list,
		     const struct location *at);
void store_list_write(struct address_space *space, struct store_list *list,
		      const struct location *at, term value);
/* A callee has left `memory`, and has not touched the stack. */
void store_list_renew(struct store_list *list, term memory);
/* Makes `list` what it is where the condition holds, and `other` elsewhere. */
void store_list_merge(struct address_space *space, struct store_list *list, term condition,
		      const struct store_list *other);

#endif
