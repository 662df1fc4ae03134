// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/record_codec.h"

#include <msgpack.h>

static int append_packed(void *payload, const char *bytes, size_t size)
{
	buffer_append(payload, bytes, size);
	return 0;
}

static void pack_string(msgpack_packer *packer, const char *string)
{
	msgpack_pack_str_with_body(packer, string, strlen(string));
}

static void pack_value(msgpack_packer *packer, json_t *value);

static void pack_members(msgpack_packer *packer, json_t *object)
{
	const char *key;
	json_t *member;

	json_object_foreach(object, key, member) {
		pack_string(packer, key);
		pack_value(packer, member);
	}
}

static void pack_value(msgpack_packer *packer, json_t *value)
{
	switch (json_typeof(value)) {
	case JSON_OBJECT:
		msgpack_pack_map(packer, json_object_size(value));
		pack_members(packer, value);
		break;
	case JSON_ARRAY:
		msgpack_pack_array(packer, json_array_size(value));
		for (size_t i = 0; i < json_array_size(value); i++)
			pack_value(packer, json_array_get(value, i));
		break;
	case JSON_STRING:
		pack_string(packer, json_string_value(value));
		break;
	case JSON_INTEGER:
		msgpack_pack_int64(packer, json_integer_value(value));
		break;
	case JSON_REAL:
		msgpack_pack_double(packer, json_real_value(value));
		break;
	case JSON_TRUE:
		msgpack_pack_true(packer);
		break;
	case JSON_FALSE:
		msgpack_pack_false(packer);
		break;
	case JSON_NULL:
		msgpack_pack_nil(packer);
		break;
	}
}

void record_pack(const struct record *record, struct buffer *payload)
{
	msgpack_packer packer;
	size_t blobs = 0;

	while (blobs < RECORD_MAX_BLOBS && record->blobs[blobs].name)
		blobs++;
	msgpack_packer_init(&packer, payload, append_packed);
	msgpack_pack_map(&packer, 1 + json_object_size(record->members) + blobs);
	pack_string(&packer, "type");
	pack_string(&packer, record->type);
	pack_members(&packer, record->members);
	for (const struct blob *blob = record->blobs; blob < record->blobs + blobs; blob++) {
		pack_string(&packer, blob->name);
		msgpack_pack_bin_with_body(&packer, blob->bytes, blob->size);
	}
}

static char *copy_string(const msgpack_object *value)
{
	bool is_text = value->type == MSGPACK_OBJECT_STR && value->via.str.size;

	return is_text ? xasprintf("%.*s", (int)value->via.str.size, value->via.str.ptr)
		       : xstrdup("");
}

/* msgpack-c bounds the nesting. Binary values become null. */
static json_t *convert(const msgpack_object *value)
{
	json_t *converted;

	switch (value->type) {
	case MSGPACK_OBJECT_MAP:
		converted = json_object();
		for (u32 i = 0; i < value->via.map.size; i++) {
			char *key = copy_string(&value->via.map.ptr[i].key);

			if (value->via.map.ptr[i].val.type != MSGPACK_OBJECT_BIN)
				json_object_set_new(converted, key,
						    convert(&value->via.map.ptr[i].val));
			free(key);
		}
		return converted;
	case MSGPACK_OBJECT_ARRAY:
		converted = json_array();
		for (u32 i = 0; i < value->via.array.size; i++)
			json_array_append_new(converted, convert(&value->via.array.ptr[i]));
		return converted;
	case MSGPACK_OBJECT_STR:
		return json_stringn(value->via.str.ptr, value->via.str.size) ?: json_null();
	case MSGPACK_OBJECT_POSITIVE_INTEGER:
	case MSGPACK_OBJECT_NEGATIVE_INTEGER:
		return json_integer(value->via.i64);
	case MSGPACK_OBJECT_FLOAT32:
	case MSGPACK_OBJECT_FLOAT64:
		return json_figure(value->via.f64);
	case MSGPACK_OBJECT_BOOLEAN:
		return json_boolean(value->via.boolean);
	default:
		return json_null();
	}
}

static int visit_map(const msgpack_object *map, int (*visit)(const struct record *, void *),
		     void *context)
{
	struct record record = { .members = convert(map) };
	char *names[RECORD_MAX_BLOBS],
		*type = xstrdup(json_string_value(json_object_get(record.members, "type")) ?: "");
	size_t blobs = 0;
	int err;

	for (u32 i = 0; i < map->via.map.size && blobs < RECORD_MAX_BLOBS; i++) {
		const msgpack_object_kv *pair = &map->via.map.ptr[i];

		if (pair->val.type != MSGPACK_OBJECT_BIN)
			continue;
		names[blobs] = copy_string(&pair->key);
		record.blobs[blobs] = (struct blob){ names[blobs], pair->val.via.bin.ptr,
						     pair->val.via.bin.size };
		blobs++;
	}
	record.type = type;
	json_object_del(record.members, "type");
	err = visit(&record, context);
	while (blobs)
		free(names[--blobs]);
	json_decref(record.members);
	free(type);
	return err;
}

int record_unpack(const struct buffer *payload, int (*visit)(const struct record *, void *),
		  void *context)
{
	msgpack_unpacked unpacked;
	int err = -EBADMSG;

	msgpack_unpacked_init(&unpacked);
	if (msgpack_unpack_next(&unpacked, buffer_text(payload), payload->size, NULL) ==
		    MSGPACK_UNPACK_SUCCESS &&
	    unpacked.data.type == MSGPACK_OBJECT_MAP)
		err = visit_map(&unpacked.data, visit, context);
	msgpack_unpacked_destroy(&unpacked);
	return err;
}

struct blob record_blob(const struct record *record, const char *name)
{
	for (size_t i = 0; i < RECORD_MAX_BLOBS && record->blobs[i].name; i++)
		if (equals(record->blobs[i].name, name))
			return record->blobs[i];
	return (struct blob){ name, "", 0 };
}
