/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives keys of one fixed size dense numbers, in the order in which they first come. */
#ifndef ORDO_BASE_TABLE_H
#define ORDO_BASE_TABLE_H

#include "base/buffer.h"

/* Set `key_size` and leave the rest zero. */
struct table {
	size_t key_size, count;
	struct buffer keys;
	u32 *slots; /* a key's number plus one */
	size_t slot_count;
};

/* Returns the key's number, or -1. */
s64 table_find(const struct table *table, const void *key);
/* Returns the key's number, which is the old `count` if the key is new. */
u32 table_add(struct table *table, const void *key);
void table_free(struct table *table);

static inline const void *table_key(const struct table *table, size_t number)
{
	return table->keys.bytes + number * table->key_size;
}

#endif
