/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeping a sandbox's data equal to its image's. Pages are write-protected until their first
 * store, so restoring and comparing cost what the code touches, however large its data is.
 */
#ifndef ORDO_EXEC_SNAPSHOT_H
#define ORDO_EXEC_SNAPSHOT_H

#include "exec/image.h"

struct dirty_page {
	u64 address;
	const u8 *original;
};

struct snapshot {
	const struct image *image;
	VEC(struct dirty_page) dirty; /* every page that was ever written */
};

/* All of these run in the child. */
void snapshot_protect(struct snapshot *snapshot, const struct image *image);
/* Returns whether the fault was a first store to the data. Safe in a signal handler. */
bool snapshot_note_fault(struct snapshot *snapshot, u64 address);
void snapshot_restore(const struct snapshot *snapshot);
/* Of the pages that differ from the image; 0 if none does. */
u64 snapshot_digest(const struct snapshot *snapshot);

#endif
