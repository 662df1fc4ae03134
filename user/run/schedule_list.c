// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/schedule_list.h"

void schedule_list_add(struct schedule_list *list, const char *rank, const u8 *hash,
		       const void *order, size_t order_bytes)
{
	vec_push(&list->rank_offsets, list->ranks.size);
	buffer_append(&list->ranks, rank, strlen(rank) + 1);
	buffer_append(&list->hashes, hash, RUN_HASH_BYTES);
	buffer_append(&list->orders, order, order_bytes);
	list->count++;
}

void schedule_list_free(struct schedule_list *list)
{
	buffer_free(&list->ranks);
	vec_free(&list->rank_offsets);
	buffer_free(&list->hashes);
	buffer_free(&list->orders);
	list->count = 0;
}
