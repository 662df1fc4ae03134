/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Converts between plain structs and JSON values, by a table of each struct's fields; see
 * base/schema_table.h. A struct owns its lists and its `char *` members, and borrows what is const.
 */
#ifndef ORDO_BASE_SCHEMA_H
#define ORDO_BASE_SCHEMA_H

#include "base/json.h"

struct schema;

struct text_pair {
	char *name, *value;
};

/* Texts by name, which JSON has as an object. */
struct text_map {
	struct text_pair *at;
	size_t count, room;
};

/* NULL if there is none. */
const char *text_map_get(const struct text_map *map, const char *name);
/* Copies both. A NULL value removes the name. */
void text_map_set(struct text_map *map, const char *name, const char *value);
void text_map_free(struct text_map *map);

json_t *schema_encode(const struct schema *schema, const void *value);
/*
 * Overwrites `value`, whose const texts then borrow from `json`, which may be NULL. What is absent
 * or of another type becomes 0, NaN or empty.
 */
void schema_decode(const struct schema *schema, const json_t *json, void *value);
/* Overwrites `to`. */
void schema_copy(const struct schema *schema, void *to, const void *from);
/* Leaves all zeros. */
void schema_free(const struct schema *schema, void *value);
bool schema_equal(const struct schema *schema, const void *a, const void *b);
/* As JSON, on standard output. */
void schema_print(const struct schema *schema, const void *value);

#endif
