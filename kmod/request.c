// SPDX-License-Identifier: GPL-2.0
#include "request.h"

/* One key of a map. A table of them ends with an empty one. */
struct field {
	const char *key;
	enum ordo_type type;
	enum {
		OPTIONAL,
		REQUIRED
	} presence;
	u64 min, max;		    /* of an integer, or of a length */
	const char *const *choices; /* of a string, which is read as its index here */
};

static const char *const op_names[] = { "hello", "load", "write", "run", NULL };
static const char *const access_names[] = { "code", "constant", "data", "scratch", NULL };
const char *const ordo_interrupt_names[] = { "auto", "masked", "abort", NULL };

static const char *const type_names[] = {
	[ORDO_BOOL] = "a boolean", [ORDO_UINT] = "an unsigned integer", [ORDO_STR] = "a string",
	[ORDO_BIN] = "binary",	   [ORDO_ARRAY] = "an array",
};

static const struct field version_field = { "version", ORDO_UINT, REQUIRED, 0, ~0ULL };
static const struct field op_field = { "op", ORDO_STR, REQUIRED, .choices = op_names };

/* Where a map may stand. Only a request has the version and the operation among its keys. */
enum level {
	NESTED,
	TOP
};

static int check_value(const struct field *field, struct ordo_value *value, struct ordo_why *why)
{
	if (value->type != field->type)
		return ordo_refuse(why, EINVAL, "'%s' must be %s", field->key,
				   type_names[field->type]);
	if (field->choices) {
		for (unsigned int i = 0; field->choices[i]; i++) {
			if (ordo_is_string(value, field->choices[i])) {
				value->number = i;
				return 0;
			}
		}
		return ordo_refuse(why, EINVAL, "'%s' has an unknown value", field->key);
	}
	if (value->number < field->min || value->number > field->max)
		return ordo_refuse(why, E2BIG, "'%s' is outside its limits of %llu to %llu",
				   field->key, field->min, field->max);
	return 0;
}

static bool next_pair(struct ordo_span *pairs, struct ordo_value *key, struct ordo_value *value)
{
	return !ordo_decode(pairs, key) && !ordo_decode(pairs, value);
}

static int refuse_key(const struct ordo_value *key, struct ordo_why *why)
{
	char name[32] = "";

	if (key->type != ORDO_STR)
		return ordo_refuse(why, EINVAL, "a key is not a string");
	/* The reply must be valid UTF-8, whatever came in. */
	for (size_t i = 0; i < key->number && i < sizeof(name) - 1; i++)
		name[i] = key->body.at[i] >= ' ' && key->body.at[i] <= '~' ? key->body.at[i] : '?';
	return ordo_refuse(why, EINVAL, "unknown key '%s'", name);
}

/* Reads one key that every request has, without judging the others. */
static int read_header(struct ordo_span pairs, const struct field *field, struct ordo_value *found,
		       struct ordo_why *why)
{
	struct ordo_value key, value;
	unsigned int count = 0;

	while (next_pair(&pairs, &key, &value)) {
		if (ordo_is_string(&key, field->key)) {
			*found = value;
			count++;
		}
	}
	if (count != 1)
		return ordo_refuse(why, EINVAL, "a request needs '%s' once", field->key);
	return check_value(field, found, why);
}

/* Fills @values, which start as zeros, in the order of @fields. An absent key leaves a nil. */
static int read_map(struct ordo_span pairs, enum level level, const struct field *fields,
		    struct ordo_value *values, struct ordo_why *why)
{
	struct ordo_value key, value;
	unsigned int i;
	int err;

	while (next_pair(&pairs, &key, &value)) {
		if (level == TOP &&
		    (ordo_is_string(&key, version_field.key) || ordo_is_string(&key, op_field.key)))
			continue;
		for (i = 0; fields[i].key && !ordo_is_string(&key, fields[i].key); i++)
			;
		if (!fields[i].key)
			return refuse_key(&key, why);
		if (values[i].type != ORDO_NIL)
			return ordo_refuse(why, EINVAL, "'%s' is given twice", fields[i].key);
		err = check_value(&fields[i], &value, why);
		if (err)
			return err;
		values[i] = value;
	}
	for (i = 0; fields[i].key; i++)
		if (fields[i].presence == REQUIRED && values[i].type == ORDO_NIL)
			return ordo_refuse(why, EINVAL, "'%s' is missing", fields[i].key);
	return 0;
}

static int take_map(struct ordo_span *list, struct ordo_span *pairs, struct ordo_why *why)
{
	struct ordo_value element;

	if (ordo_decode(list, &element) || element.type != ORDO_MAP)
		return ordo_refuse(why, EINVAL, "segments, events, jobs and patches must be maps");
	*pairs = element.body;
	return 0;
}

const struct ordo_extent *ordo_find_segment(const struct ordo_layout *layout, u64 address, u64 size)
{
	for (unsigned int i = 0; i < layout->segment_count; i++) {
		const struct ordo_extent *segment = &layout->segments[i];
		u64 offset = address - segment->address;

		if (offset < segment->size && size <= segment->size - offset)
			return segment;
	}
	return NULL;
}

static bool lies_in(const struct ordo_layout *layout, u64 address, u64 size,
		    enum ordo_access access)
{
	const struct ordo_extent *segment = ordo_find_segment(layout, address, size);

	return segment && segment->access == access;
}

static int add_segment(struct ordo_layout *layout, struct ordo_span pairs, struct ordo_why *why)
{
	enum {
		ADDRESS,
		SIZE,
		ACCESS,
		COUNT
	};
	static const struct field fields[COUNT + 1] = {
		[ADDRESS] = { "address", ORDO_UINT, REQUIRED, ORDO_MIN_ADDRESS, ORDO_MAX_ADDRESS },
		[SIZE] = { "size", ORDO_UINT, REQUIRED, 1, ORDO_MAX_IMAGE },
		[ACCESS] = { "access", ORDO_STR, REQUIRED, .choices = access_names },
	};
	struct ordo_value values[COUNT] = {};
	int err = read_map(pairs, NESTED, fields, values, why);
	u64 address = values[ADDRESS].number, size = values[SIZE].number, total = size;

	if (err)
		return err;
	if ((address | size) % ORDO_PAGE)
		return ordo_refuse(why, EINVAL, "the segment at %#llx is not whole pages", address);
	for (unsigned int i = 0; i < layout->segment_count; i++) {
		const struct ordo_extent *other = &layout->segments[i];

		if (address < other->address + other->size && other->address < address + size)
			return ordo_refuse(why, EINVAL, "the segments at %#llx and %#llx overlap",
					   other->address, address);
		total += other->size;
	}
	if (address + size > ORDO_MAX_ADDRESS || total > ORDO_MAX_IMAGE)
		return ordo_refuse(why, E2BIG, "an image has at most %llu MiB, below %#llx",
				   ORDO_MAX_IMAGE >> 20, ORDO_MAX_ADDRESS);
	layout->segments[layout->segment_count++] =
		(struct ordo_extent){ address, size, values[ACCESS].number };
	return 0;
}

static int parse_load(struct ordo_span pairs, struct ordo_layout *layout, struct ordo_why *why)
{
	enum {
		SEGMENTS,
		ENTRY,
		STACK_TOP,
		THREAD_POINTER,
		OUTPUT,
		OUTPUT_SIZE,
		COUNTER_TABLE,
		COUNT
	};
	static const struct field fields[COUNT + 1] = {
		[SEGMENTS] = { "segments", ORDO_ARRAY, REQUIRED, 1, ORDO_MAX_SEGMENTS },
		[ENTRY] = { "entry", ORDO_UINT, REQUIRED, 0, ORDO_MAX_ADDRESS },
		[STACK_TOP] = { "stack_top", ORDO_UINT, REQUIRED, 0, ORDO_MAX_ADDRESS },
		[THREAD_POINTER] = { "thread_pointer", ORDO_UINT, OPTIONAL, 0, ORDO_MAX_ADDRESS },
		[OUTPUT] = { "output", ORDO_UINT, REQUIRED, 0, ORDO_MAX_ADDRESS },
		[OUTPUT_SIZE] = { "output_size", ORDO_UINT, REQUIRED, 0, ORDO_MAX_OUTPUT },
		[COUNTER_TABLE] = { "counter_table", ORDO_UINT, OPTIONAL, 0, ORDO_MAX_ADDRESS },
	};
	struct ordo_value values[COUNT] = {};
	int err = read_map(pairs, TOP, fields, values, why);

	layout->segment_count = 0;
	layout->entry = values[ENTRY].number;
	layout->stack_top = values[STACK_TOP].number;
	layout->thread_pointer = values[THREAD_POINTER].number;
	layout->output = values[OUTPUT].number;
	layout->output_size = values[OUTPUT_SIZE].number;
	layout->counter_table = values[COUNTER_TABLE].number;
	while (!err && layout->segment_count < values[SEGMENTS].number)
		err = take_map(&values[SEGMENTS].body, &pairs, why)
			      ?: add_segment(layout, pairs, why);
	if (err)
		return err;
	if (!lies_in(layout, layout->entry, 1, ORDO_CODE))
		return ordo_refuse(why, EINVAL, "'entry' must lie in a code segment");
	if (!lies_in(layout, layout->stack_top - sizeof(u64), sizeof(u64), ORDO_SCRATCH))
		return ordo_refuse(why, EINVAL, "the stack must lie in a scratch segment");
	if (!lies_in(layout, layout->output, layout->output_size, ORDO_SCRATCH))
		return ordo_refuse(why, EINVAL, "the output must lie in a scratch segment");
	if (layout->counter_table &&
	    !lies_in(layout, layout->counter_table, ORDO_COUNTER_TABLE_SIZE, ORDO_SCRATCH))
		return ordo_refuse(why, EINVAL, "the counter table must lie in a scratch segment");
	return 0;
}

static int parse_patch(struct ordo_span pairs, enum level level, struct ordo_patch *patch,
		       struct ordo_why *why)
{
	enum {
		ADDRESS,
		BYTES,
		COUNT
	};
	static const struct field fields[COUNT + 1] = {
		[ADDRESS] = { "address", ORDO_UINT, REQUIRED, 0, ORDO_MAX_ADDRESS },
		[BYTES] = { "bytes", ORDO_BIN, REQUIRED, 0, ORDO_MAX_MESSAGE },
	};
	struct ordo_value values[COUNT] = {};
	int err = read_map(pairs, level, fields, values, why);

	patch->address = values[ADDRESS].number;
	patch->bytes = values[BYTES].body.at;
	patch->size = values[BYTES].number;
	return err;
}

/* A request may write anywhere in the image. A job must leave the snapshot alone. */
static int check_patch(struct ordo_span pairs, enum level level, const struct ordo_layout *layout,
		       struct ordo_patch *patch, struct ordo_why *why)
{
	const struct ordo_extent *segment;
	int err = parse_patch(pairs, level, patch, why);

	if (err)
		return err;
	segment = ordo_find_segment(layout, patch->address, patch->size);
	if (!segment)
		return ordo_refuse(why, EINVAL, "no one segment holds %u bytes at %#llx",
				   patch->size, patch->address);
	if (level == NESTED && segment->access == ORDO_DATA)
		return ordo_refuse(why, EINVAL, "a job cannot patch the data at %#llx",
				   patch->address);
	return 0;
}

static int take_job(struct ordo_span *jobs, struct ordo_job *job, struct ordo_why *why)
{
	enum {
		PATCHES,
		DIGEST,
		COUNT
	};
	static const struct field fields[COUNT + 1] = {
		[PATCHES] = { "patches", ORDO_ARRAY, OPTIONAL, 0, ORDO_MAX_PATCHES },
		[DIGEST] = { "digest", ORDO_BOOL, OPTIONAL, 0, 1 },
	};
	struct ordo_value values[COUNT] = {};
	struct ordo_span pairs;
	int err = take_map(jobs, &pairs, why) ?: read_map(pairs, NESTED, fields, values, why);

	job->patches = values[PATCHES].body;
	job->wants_digest = values[DIGEST].number;
	return err;
}

static int check_jobs(struct ordo_span jobs, const struct ordo_layout *layout, struct ordo_why *why)
{
	struct ordo_patch patch;
	struct ordo_span pairs;
	struct ordo_job job;
	int err = 0;

	while (!err && jobs.at != jobs.end) {
		err = take_job(&jobs, &job, why);
		while (!err && job.patches.at != job.patches.end)
			err = take_map(&job.patches, &pairs, why)
				      ?: check_patch(pairs, NESTED, layout, &patch, why);
	}
	return err;
}

static int add_event(struct ordo_run *run, struct ordo_span pairs, struct ordo_why *why)
{
	enum {
		TYPE,
		CONFIG,
		CONFIG1,
		COUNT
	};
	static const struct field fields[COUNT + 1] = {
		[TYPE] = { "type", ORDO_UINT, REQUIRED, 0, U32_MAX },
		[CONFIG] = { "config", ORDO_UINT, REQUIRED, 0, ~0ULL },
		[CONFIG1] = { "config1", ORDO_UINT, OPTIONAL, 0, ~0ULL },
	};
	struct ordo_value values[COUNT] = {};
	int err = read_map(pairs, NESTED, fields, values, why);

	run->events[run->event_count++] =
		(struct ordo_event){ values[TYPE].number, values[CONFIG].number,
				     values[CONFIG1].number };
	return err;
}

static int parse_run(struct ordo_span pairs, const struct ordo_layout *layout, struct ordo_run *run,
		     struct ordo_why *why)
{
	enum {
		CORE,
		INTERRUPTS,
		TIMEOUT,
		JOBS,
		EVENTS,
		COUNT
	};
	static const struct field fields[COUNT + 1] = {
		[CORE] = { "core", ORDO_UINT, REQUIRED, 0, U32_MAX },
		[INTERRUPTS] = { "interrupts", ORDO_STR, .choices = ordo_interrupt_names },
		[TIMEOUT] = { "timeout_us", ORDO_UINT, OPTIONAL, ORDO_MIN_TIMEOUT_US,
			      ORDO_MAX_TIMEOUT_US },
		[JOBS] = { "jobs", ORDO_ARRAY, REQUIRED, 0, ORDO_MAX_JOBS },
		[EVENTS] = { "events", ORDO_ARRAY, OPTIONAL, 0, ORDO_MAX_COUNTERS },
	};
	struct ordo_value values[COUNT] = {};
	int err = read_map(pairs, TOP, fields, values, why);

	run->event_count = 0;
	while (!err && run->event_count < values[EVENTS].number)
		err = take_map(&values[EVENTS].body, &pairs, why) ?: add_event(run, pairs, why);
	if (err)
		return err;
	if (run->event_count && !layout->counter_table)
		return ordo_refuse(why, EINVAL, "'events' need an image with a 'counter_table'");
	if (ORDO_RUN_REPLY_SIZE(values[JOBS].number, layout->output_size, run->event_count) >
	    ORDO_MAX_MESSAGE)
		return ordo_refuse(why, E2BIG, "the results of %llu jobs would not fit in a reply",
				   values[JOBS].number);
	run->core = values[CORE].number;
	run->interrupts = values[INTERRUPTS].number;
	run->timeout_us = values[TIMEOUT].number ?: ORDO_MAX_TIMEOUT_US;
	run->jobs = values[JOBS].body;
	return check_jobs(run->jobs, layout, why);
}

static int parse_envelope(struct ordo_span input, struct ordo_span *pairs, enum ordo_op *op,
			  struct ordo_why *why)
{
	struct ordo_value value;
	int err = ordo_decode(&input, &value);

	if (err == -E2BIG)
		return ordo_refuse(why, E2BIG, "containers nest deeper than %d", ORDO_MAX_DEPTH);
	if (err || input.at != input.end || value.type != ORDO_MAP)
		return ordo_refuse(why, EBADMSG, "a request is exactly one whole MessagePack map");
	*pairs = value.body;

	/* The version comes first, since another one may have other operations and keys. */
	err = read_header(*pairs, &version_field, &value, why);
	if (err)
		return err;
	if (value.number != ORDO_PROTOCOL_VERSION)
		return ordo_refuse(why, EPROTONOSUPPORT, "the module speaks protocol %d, not %llu",
				   ORDO_PROTOCOL_VERSION, value.number);
	err = read_header(*pairs, &op_field, &value, why);
	*op = value.number;
	return err;
}

int ordo_parse_request(struct ordo_span input, const struct ordo_layout *loaded,
		       struct ordo_request *request, struct ordo_why *why)
{
	static const struct field no_fields[1];
	struct ordo_span pairs;
	int err = parse_envelope(input, &pairs, &request->op, why);

	if (err)
		return err;
	if (request->op == ORDO_HELLO)
		return read_map(pairs, TOP, no_fields, NULL, why);
	if (request->op == ORDO_LOAD)
		return parse_load(pairs, &request->load, why);
	if (!loaded)
		return ordo_refuse(why, ENOEXEC, "'load' must come first");
	if (request->op == ORDO_WRITE)
		return check_patch(pairs, TOP, loaded, &request->write, why);
	return parse_run(pairs, loaded, &request->run, why);
}

bool ordo_next_job(struct ordo_span *jobs, struct ordo_job *job)
{
	struct ordo_why unused;

	return jobs->at != jobs->end && !take_job(jobs, job, &unused);
}

bool ordo_next_patch(struct ordo_span *patches, struct ordo_patch *patch)
{
	struct ordo_why unused;
	struct ordo_span pairs;

	return patches->at != patches->end && !take_map(patches, &pairs, &unused) &&
	       !parse_patch(pairs, NESTED, patch, &unused);
}
