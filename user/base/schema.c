// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/schema.h"

#include <math.h>

#include "base/schema_table.h"

/* Any VEC. */
struct list {
	u8 *at;
	size_t count, room;
} __attribute__((may_alias));

static SCHEMA(text_pair, FIELD(name), FIELD(value));

const char *text_map_get(const struct text_map *map, const char *name)
{
	vec_for_each(pair, map)
		if (equals(pair->name, name))
			return pair->value;
	return NULL;
}

void text_map_set(struct text_map *map, const char *name, const char *value)
{
	struct text_pair added = { value ? xstrdup(name) : NULL, value ? xstrdup(value) : NULL };

	for (size_t i = 0; i < map->count; i++) {
		struct text_pair *pair = &map->at[i];

		if (!equals(pair->name, name))
			continue;
		free(pair->name);
		free(pair->value);
		memmove(pair, pair + 1, (--map->count - i) * sizeof(*pair));
		break;
	}
	if (value)
		vec_push(map, added);
}

void text_map_free(struct text_map *map)
{
	vec_for_each(pair, map)
		schema_free(text_pair_schema(), pair);
	vec_free(map);
}

/* Of the elements of a list at that depth. */
static size_t element_size(const struct schema_field *field, u32 depth)
{
	if (depth > 1)
		return sizeof(struct list);
	if (field->kind == SCHEMA_STRUCT)
		return field->schema()->size;
	assert(field->kind != SCHEMA_BOOL && field->kind != SCHEMA_TEXT_MAP);
	return field->kind == SCHEMA_U32 ? sizeof(u32) : sizeof(u64);
}

static void *element(const struct schema_field *field, u32 depth, const struct list *list, size_t i)
{
	return list->at + i * element_size(field, depth);
}

/* Zeroed, with room for one more element, since a list of words ends with a NULL. */
static struct list make_list(const struct schema_field *field, u32 depth, size_t count)
{
	if (!count)
		return (struct list){ 0 };
	return (struct list){ xcalloc(count + 1, element_size(field, depth)), count, count + 1 };
}

static json_t *encode_map(const struct text_map *map)
{
	json_t *object = json_object();

	vec_for_each(pair, map)
		json_object_set_new(object, pair->name, json_text(pair->value));
	return object;
}

static json_t *encode(const struct schema_field *field, u32 depth, const void *value)
{
	if (depth) {
		const struct list *list = value;
		json_t *array = json_array();

		for (size_t i = 0; i < list->count; i++)
			json_array_append_new(
				array, encode(field, depth - 1, element(field, depth, list, i)));
		return array;
	}
	switch (field->kind) {
	case SCHEMA_BOOL:
		return json_boolean(*(const bool *)value);
	case SCHEMA_U32:
		return json_integer(*(const u32 *)value);
	case SCHEMA_U64:
	case SCHEMA_S64:
		return json_integer(*(const s64 *)value);
	case SCHEMA_DOUBLE:
		if (field->is_whole && isfinite(*(const double *)value))
			return json_integer((json_int_t) * (const double *)value);
		return json_figure(*(const double *)value);
	case SCHEMA_TEXT:
	case SCHEMA_CONST_TEXT:
		return *(char *const *)value ? json_text(*(char *const *)value) : json_null();
	case SCHEMA_TEXT_MAP:
		return encode_map(value);
	case SCHEMA_STRUCT:
		return schema_encode(field->schema(), value);
	default:
		return *(void *const *)value ? schema_encode(field->schema(), *(void *const *)value)
		       : field->is_nullable  ? json_null()
					     : NULL;
	}
}

static bool is_empty(const json_t *json)
{
	return !(json_is_true(json) || json_is_real(json) || json_integer_value(json) ||
		 json_string_length(json) || json_array_size(json) || json_object_size(json));
}

json_t *schema_encode(const struct schema *schema, const void *value)
{
	json_t *object = json_object();

	vec_for_each(field, schema) {
		json_t *member;

		if (field->condition && !((const bool *)value)[field->condition - 1])
			continue;
		member = encode(field, field->depth, (const u8 *)value + field->offset);
		if (field->is_inline)
			json_object_update(object, member);
		else if (!field->is_optional || !is_empty(member))
			json_object_set(object, field->key ?: field->name, member);
		json_decref(member);
	}
	return object;
}

static void decode_map(const json_t *object, struct text_map *map)
{
	const char *name;
	json_t *member;

	json_object_foreach((json_t *)object, name, member)
		if (json_is_string(member))
			*vec_add(map) = (struct text_pair){ xstrdup(name),
							    xstrdup(json_string_value(member)) };
}

static void decode(const struct schema_field *field, u32 depth, const json_t *json, void *value)
{
	bool may_be_null = !field->depth && (field->is_optional || field->is_nullable);
	const char *text = json_string_value(json) ?: may_be_null ? NULL : "";

	if (depth) {
		size_t count = json_array_size(json);
		struct list *list = value;

		*list = make_list(field, depth, count);
		for (size_t i = 0; i < count; i++)
			decode(field, depth - 1, json_array_get(json, i),
			       element(field, depth, list, i));
		return;
	}
	switch (field->kind) {
	case SCHEMA_BOOL:
		*(bool *)value = json_is_true(json);
		break;
	case SCHEMA_U32:
		*(u32 *)value = MIN((u64)json_integer_value(json), UINT32_MAX);
		break;
	case SCHEMA_U64:
	case SCHEMA_S64:
		*(s64 *)value = json_integer_value(json);
		break;
	case SCHEMA_DOUBLE:
		*(double *)value = json_is_number(json) ? json_number_value(json) : NAN;
		break;
	case SCHEMA_TEXT:
		*(char **)value = text ? xstrdup(text) : NULL;
		break;
	case SCHEMA_CONST_TEXT:
		*(const char **)value = text;
		break;
	case SCHEMA_TEXT_MAP:
		decode_map(json, value);
		break;
	case SCHEMA_STRUCT:
		schema_decode(field->schema(), json, value);
		break;
	case SCHEMA_CONST_POINTER:
		break;
	}
}

void schema_decode(const struct schema *schema, const json_t *json, void *value)
{
	memset(value, 0, schema->size);
	vec_for_each(field, schema) {
		const json_t *member =
			field->is_inline ? json : json_object_get(json, field->key ?: field->name);

		decode(field, field->depth, member, (u8 *)value + field->offset);
		if (field->condition && member)
			((bool *)value)[field->condition - 1] = true;
	}
}

/* Freeing and copying both visit each block that a value owns, to release or to duplicate it. */
enum action {
	RELEASE,
	DUPLICATE,
};

static void visit_struct(const struct schema *schema, void *value, enum action action);

static void visit_text(char **text, enum action action)
{
	if (action == RELEASE)
		free(*text);
	else if (*text)
		*text = xstrdup(*text);
}

static void visit(const struct schema_field *field, u32 depth, void *value, enum action action)
{
	static const struct schema_field pairs = { .kind = SCHEMA_STRUCT,
						   .schema = text_pair_schema };

	if (depth) {
		struct list *list = value;
		struct list original = *list;

		if (action == DUPLICATE)
			*list = make_list(field, depth, original.count);
		if (action == DUPLICATE && original.count)
			memcpy(list->at, original.at, original.count * element_size(field, depth));
		for (size_t i = 0; i < list->count; i++)
			visit(field, depth - 1, element(field, depth, list, i), action);
		if (action == RELEASE)
			free(list->at);
	} else if (field->kind == SCHEMA_TEXT) {
		visit_text(value, action);
	} else if (field->kind == SCHEMA_TEXT_MAP) {
		visit(&pairs, 1, value, action);
	} else if (field->kind == SCHEMA_STRUCT) {
		visit_struct(field->schema(), value, action);
	}
}

static void visit_struct(const struct schema *schema, void *value, enum action action)
{
	vec_for_each(field, schema)
		visit(field, field->depth, (u8 *)value + field->offset, action);
}

void schema_copy(const struct schema *schema, void *to, const void *from)
{
	visit_struct(schema, memcpy(to, from, schema->size), DUPLICATE);
}

void schema_free(const struct schema *schema, void *value)
{
	visit_struct(schema, value, RELEASE);
	memset(value, 0, schema->size);
}

bool schema_equal(const struct schema *schema, const void *a, const void *b)
{
	json_t *first = schema_encode(schema, a), *second = schema_encode(schema, b);
	bool are_equal = json_equal(first, second);

	json_decref(first);
	json_decref(second);
	return are_equal;
}

void schema_print(const struct schema *schema, const void *value)
{
	json_t *json = schema_encode(schema, value);

	json_print(json);
	json_decref(json);
}
