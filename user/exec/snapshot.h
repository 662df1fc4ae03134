/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Putting a process's own memory back as it was. Pages are write-protected until their first
 * store, so restoring and comparing cost what the code touches, however large its data is.
 */
#ifndef ORDO_EXEC_SNAPSHOT_H
#define ORDO_EXEC_SNAPSHOT_H

#include "base/base.h"

#define SNAPSHOT_RANGES 256

/* All zeros is an empty one. It must not lie in its own ranges, and lasts as long as the process.
 */
struct snapshot {
	struct snapshot_range {
		u64 address, pages, first_page;
	} ranges[SNAPSHOT_RANGES];
	size_t range_count, pages;

	u8 *originals, *is_dirty; /* by page */
	struct dirty_page {
		u8 *present;
		const u8 *original;
	} * dirty; /* every page that was ever written */
	size_t dirty_count;
};

/* Whole pages. Returns false if there are too many ranges. */
bool snapshot_add(struct snapshot *snapshot, u64 address, u64 size);
/* Returns a negative errno without reporting it. */
int snapshot_protect(struct snapshot *snapshot);
/* Returns whether the fault was a first store to the ranges. Safe in a signal handler. */
bool snapshot_note_fault(struct snapshot *snapshot, u64 address);
void snapshot_restore(const struct snapshot *snapshot);
/* One page's part of a digest. */
u64 snapshot_digest_page(const u8 *bytes, u64 address);
/* Of the pages that differ from what they were; 0 if none does. */
u64 snapshot_digest(const struct snapshot *snapshot);

#endif
