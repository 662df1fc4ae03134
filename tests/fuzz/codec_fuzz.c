// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fuzzes the module's codec against msgpack-c in both directions, and its request parser against
 * the promises that the rest of the module relies on.
 */
#undef NDEBUG
#include <assert.h>
#include <msgpack.h>
#include <stdlib.h>

#include "kmod/request.h"

#define TAG_ARRAY32 0xdd
#define TAG_MAP32 0xdf

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

/* msgpack-c keeps a map's keys and values in pairs; the codec sees one run of children. */
static size_t child_count(const msgpack_object *object)
{
	if (object->type == MSGPACK_OBJECT_MAP)
		return 2 * (size_t)object->via.map.size;
	return object->type == MSGPACK_OBJECT_ARRAY ? object->via.array.size : 0;
}

static const msgpack_object *child(const msgpack_object *object, size_t i)
{
	if (object->type == MSGPACK_OBJECT_ARRAY)
		return &object->via.array.ptr[i];
	return i % 2 ? &object->via.map.ptr[i / 2].val : &object->via.map.ptr[i / 2].key;
}

static struct ordo_value expected_head(const msgpack_object *object)
{
	switch (object->type) {
	case MSGPACK_OBJECT_BOOLEAN:
		return (struct ordo_value){ ORDO_BOOL, object->via.boolean };
	case MSGPACK_OBJECT_POSITIVE_INTEGER:
		return (struct ordo_value){ ORDO_UINT, object->via.u64 };
	case MSGPACK_OBJECT_NEGATIVE_INTEGER:
		return (struct ordo_value){ ORDO_NEGATIVE, object->via.i64 };
	case MSGPACK_OBJECT_STR:
		return (struct ordo_value){ ORDO_STR, object->via.str.size };
	case MSGPACK_OBJECT_BIN:
		return (struct ordo_value){ ORDO_BIN, object->via.bin.size };
	case MSGPACK_OBJECT_ARRAY:
		return (struct ordo_value){ ORDO_ARRAY, object->via.array.size };
	case MSGPACK_OBJECT_MAP:
		return (struct ordo_value){ ORDO_MAP, object->via.map.size };
	default:
		return (struct ordo_value){ ORDO_NIL };
	}
}

static bool in_subset(const msgpack_object *object, unsigned int depth)
{
	enum ordo_type type = expected_head(object).type;

	if (type == ORDO_NIL)
		return object->type == MSGPACK_OBJECT_NIL;
	if ((type == ORDO_ARRAY || type == ORDO_MAP) && depth == ORDO_MAX_DEPTH)
		return false;
	for (size_t i = 0; i < child_count(object); i++)
		if (!in_subset(child(object, i), depth + 1))
			return false;
	return true;
}

/* For an empty string or binary, msgpack-c may have no pointer. */
static const char *bytes_of(const msgpack_object *object)
{
	return object->via.bin.size ? object->via.bin.ptr : "";
}

static void compare(struct ordo_value value, const msgpack_object *object)
{
	struct ordo_value expected = expected_head(object), inner;

	assert(value.type == expected.type && value.number == expected.number);
	if (value.type == ORDO_STR || value.type == ORDO_BIN) {
		assert(!memcmp(value.body.at, bytes_of(object), value.number));
		value.body.at += value.number;
	}
	for (size_t i = 0; i < child_count(object); i++) {
		assert(!ordo_decode(&value.body, &inner));
		compare(inner, child(object, i));
	}
	assert(value.body.at == value.body.end);
}

/* Writes the same with both. The codec has no negative integers, and its strings end at a NUL. */
static void encode(const msgpack_object *object, struct ordo_writer *writer, msgpack_packer *packer)
{
	struct ordo_value head = expected_head(object);

	if (head.type == ORDO_STR) {
		char *string = strndup(bytes_of(object), head.number);

		ordo_put_string(writer, string);
		msgpack_pack_str_with_body(packer, string, strlen(string));
		free(string);
	} else if (head.type == ORDO_UINT || head.type == ORDO_NEGATIVE) {
		ordo_put_uint(writer, head.number);
		msgpack_pack_uint64(packer, head.number);
	} else if (head.type == ORDO_ARRAY) {
		ordo_put_array(writer, head.number);
		msgpack_pack_array(packer, head.number);
	} else if (head.type == ORDO_MAP) {
		ordo_put_map(writer, head.number);
		msgpack_pack_map(packer, head.number);
	} else if (head.type == ORDO_BIN) {
		u8 *bytes = ordo_put_bin(writer, head.number);

		if (bytes)
			memcpy(bytes, bytes_of(object), head.number);
		msgpack_pack_bin_with_body(packer, bytes_of(object), head.number);
	} else {
		head.type == ORDO_BOOL ? ordo_put_bool(writer, head.number) : ordo_put_nil(writer);
		msgpack_pack_object(packer, *object);
	}
	for (size_t i = 0; i < child_count(object); i++)
		encode(child(object, i), writer, packer);
}

static void check_encoder(const msgpack_object *object, size_t room)
{
	struct ordo_writer writer = { .bytes = malloc(room), .room = room };
	msgpack_packer packer;
	msgpack_sbuffer packed;

	msgpack_sbuffer_init(&packed);
	msgpack_packer_init(&packer, &packed, msgpack_sbuffer_write);
	encode(object, &writer, &packer);
	assert(writer.overflow == (packed.size > room));
	assert(writer.overflow || writer.size == packed.size);
	assert(!memcmp(writer.bytes, packed.data, writer.size));
	msgpack_sbuffer_destroy(&packed);
	free(writer.bytes);
}

static void check_codec(const u8 *bytes, size_t size)
{
	struct ordo_span input = { bytes, bytes + size };
	struct ordo_value value;
	bool ours = !ordo_decode(&input, &value), theirs;
	msgpack_unpacked unpacked;
	size_t used = 0;

	/* msgpack-c would allocate whatever a 32-bit count claims. */
	if (!ours && (memchr(bytes, TAG_ARRAY32, size) || memchr(bytes, TAG_MAP32, size)))
		return;
	msgpack_unpacked_init(&unpacked);
	theirs = msgpack_unpack_next(&unpacked, (const char *)bytes, size, &used) > 0;
	assert(ours == (theirs && in_subset(&unpacked.data, 0)));
	if (ours) {
		assert(input.at == bytes + used);
		compare(value, &unpacked.data);
		check_encoder(&unpacked.data, 9 * size);
		check_encoder(&unpacked.data, size / 2 + 1);
	}
	msgpack_unpacked_destroy(&unpacked);
}

/* Counts the segments of these kinds that hold a range, in arithmetic that cannot wrap. */
static int holders(const struct ordo_layout *layout, __int128 address, u64 size, int kinds)
{
	int count = 0;

	for (unsigned int i = 0; i < layout->segment_count; i++) {
		const struct ordo_extent *segment = &layout->segments[i];

		count += (kinds >> segment->access & 1) && address >= segment->address &&
			 address + (size ?: 1) <= (__int128)segment->address + segment->size;
	}
	return count;
}

static void check_layout(const struct ordo_layout *layout)
{
	assert(layout->segment_count <= ORDO_MAX_SEGMENTS);
	for (unsigned int i = 0; i < layout->segment_count; i++) {
		const struct ordo_extent *segment = &layout->segments[i];

		assert(segment->address % ORDO_PAGE == 0 && segment->size % ORDO_PAGE == 0);
		assert(segment->address >= ORDO_MIN_ADDRESS && segment->access <= ORDO_SCRATCH);
		assert((__int128)segment->address + segment->size <= ORDO_MAX_ADDRESS);
		assert(holders(layout, segment->address, 1, ~0) == 1);
	}
	assert(holders(layout, layout->entry, 1, 1 << ORDO_CODE));
	assert(holders(layout, (__int128)layout->stack_top - 8, 8, 1 << ORDO_SCRATCH));
	assert(holders(layout, layout->output, layout->output_size, 1 << ORDO_SCRATCH));
	assert(!layout->counter_table ||
	       holders(layout, layout->counter_table, ORDO_COUNTER_TABLE_SIZE, 1 << ORDO_SCRATCH));
	assert(layout->thread_pointer <= ORDO_MAX_ADDRESS);
}

static void check_patch(const struct ordo_patch *patch, struct ordo_span input,
			const struct ordo_layout *layout, int kinds)
{
	assert(patch->bytes >= input.at && patch->bytes + patch->size <= input.end);
	assert(holders(layout, patch->address, patch->size, kinds));
}

static void check_request(struct ordo_span input)
{
	/* The image of the guest's checks, whose requests are the seeds. */
	static const struct ordo_layout loaded = {
		.segments = { { 0x10000000, 0x1000, ORDO_CODE },
			      { 0x10010000, 0x1000, ORDO_CONSTANT },
			      { 0x10020000, 0x4000, ORDO_DATA },
			      { 0x10030000, 0x8000, ORDO_SCRATCH } },
		.segment_count = 4,
		.counter_table = 0x10030100,
	};
	struct ordo_why why = { "" };
	struct ordo_request request;
	struct ordo_patch patch;
	struct ordo_job job;

	if (ordo_parse_request(input, &loaded, &request, &why)) {
		assert(why.text[0]);
		for (const char *letter = why.text; *letter; letter++)
			assert(*letter >= ' ' && *letter <= '~');
	} else if (request.op == ORDO_LOAD) {
		check_layout(&request.load);
	} else if (request.op == ORDO_WRITE) {
		check_patch(&request.write, input, &loaded, ~0);
	} else if (request.op == ORDO_RUN) {
		assert(request.run.timeout_us >= ORDO_MIN_TIMEOUT_US);
		assert(request.run.timeout_us <= ORDO_MAX_TIMEOUT_US);
		assert(request.run.event_count <= ORDO_MAX_COUNTERS);
		while (ordo_next_job(&request.run.jobs, &job)) {
			while (ordo_next_patch(&job.patches, &patch))
				check_patch(&patch, input, &loaded, ~(1 << ORDO_DATA));
			assert(job.patches.at == job.patches.end);
		}
		assert(request.run.jobs.at == request.run.jobs.end);
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	check_codec(bytes, size);
	check_request((struct ordo_span){ bytes, bytes + size });
	return 0;
}
