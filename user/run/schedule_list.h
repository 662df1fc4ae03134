/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Schedules with consecutive numbers, as a run lists them. */
#ifndef ORDO_RUN_SCHEDULE_LIST_H
#define ORDO_RUN_SCHEDULE_LIST_H

#include "base/buffer.h"

#define RUN_HASH_BYTES 32

struct schedule_list {
	size_t count;
	struct buffer ranks; /* a NUL after each */
	VEC(u64) rank_offsets;
	struct buffer hashes;
	struct buffer orders; /* equally many 16-bit indices for each */
};

void schedule_list_add(struct schedule_list *list, const char *rank, const u8 *hash,
		       const void *order, size_t order_bytes);
void schedule_list_free(struct schedule_list *list);

#endif
