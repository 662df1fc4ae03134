// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/table.h"

#include <xxhash.h>

/* The slot that holds the key, or the empty one where it belongs. */
static u32 *find_slot(const struct table *table, const void *key)
{
	for (u64 probe = XXH3_64bits(key, table->key_size);; probe++) {
		u32 *slot = &table->slots[probe & (table->slot_count - 1)];

		if (!*slot || memcmp(table_key(table, *slot - 1), key, table->key_size) == 0)
			return slot;
	}
}

static void grow(struct table *table)
{
	free(table->slots);
	table->slot_count = MAX(table->slot_count * 2, 16);
	table->slots = xcalloc(table->slot_count, sizeof(u32));
	for (size_t i = 0; i < table->count; i++)
		*find_slot(table, table_key(table, i)) = i + 1;
}

s64 table_find(const struct table *table, const void *key)
{
	return table->count ? (s64)*find_slot(table, key) - 1 : -1;
}

u32 table_add(struct table *table, const void *key)
{
	u32 *slot;

	if (table->count * 2 >= table->slot_count)
		grow(table);
	slot = find_slot(table, key);
	if (!*slot) {
		buffer_append(&table->keys, key, table->key_size);
		*slot = ++table->count;
	}
	return *slot - 1;
}

void table_free(struct table *table)
{
	buffer_free(&table->keys);
	free(table->slots);
	*table = (struct table){ .key_size = table->key_size };
}
