/* SPDX-License-Identifier: GPL-2.0 */
/* A payload's address space: its pages, its page tables and the snapshot of its data. */
#ifndef ORDO_SPACE_H
#define ORDO_SPACE_H

#include "request.h"

struct ordo_space {
	struct ordo_layout layout;
	u64 *root; /* the top-level page table, whose upper half is for a window to fill */
	void **snapshots[ORDO_MAX_SEGMENTS]; /* of each data segment, by page; NULL is zeros */
};

/* Every page starts as zeros. Returns NULL if memory is short or the caller has been killed. */
struct ordo_space *ordo_space_create(const struct ordo_layout *layout);
void ordo_space_free(struct ordo_space *space);

/*
 * A range must lie in one segment. Writing to data changes the snapshot too, and only that can
 * fail.
 */
int ordo_space_write(struct ordo_space *space, u64 address, const void *bytes, size_t size);
void ordo_space_read(const struct ordo_space *space, u64 address, void *bytes, size_t size);

/* These two may sleep. Their cost follows the data pages that a payload has ever written. */
void ordo_space_restore(struct ordo_space *space);
u64 ordo_space_digest(const struct ordo_space *space);

#endif
