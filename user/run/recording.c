// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/recording.h"

#include "object/elf.h"

#define COLUMN(name, size)                                 \
	{                                                  \
#name, offsetof(struct sample, name), size \
	}

/* Each is a little-endian array in the record. */
static const struct {
	const char *name;
	size_t offset, size;
} columns[] = { COLUMN(subject, 4), COLUMN(disturbed, 4), COLUMN(cost, 4), COLUMN(time, 4),
		COLUMN(ticks, 8) };

int recording_put(struct log *log, enum record_type type, const void *record)
{
	return log_append(log, &(struct record){ record_type_name(type),
						 schema_encode(record_type_schema(type), record) });
}

static int add_bytes(struct log *log, const char *type, const char *name,
		     const struct buffer *bytes)
{
	return log_append(log,
			  &(struct record){ type,
					    schema_encode(file_record_schema(),
							  &(struct file_record){ name }),
					    { { "bytes", buffer_text(bytes), bytes->size } } });
}

static int add_program(struct log *log, const struct program *program)
{
	int err = 0;

	vec_for_each(object, &program->objects)
		err = err ?: add_bytes(log, "object", (*object)->name, &(*object)->file);
	vec_for_each(file, &program->files)
		err = err ?: add_bytes(log, "file", file->name, &file->contents);
	return err;
}

int recording_start(struct log *log, const struct header_record *header,
		    const struct program *program)
{
	struct header_record stamped = *header;

	stamped.format = RUN_FORMAT;
	return recording_put(log, RECORD_HEADER, &stamped) ?: add_program(log, program);
}

int recording_resume(struct log *log, const struct header_record *header)
{
	return recording_put(log, RECORD_RESUME, header);
}

int recording_add_schedules(struct log *log, u32 first, const struct schedule_list *list)
{
	struct schedules_record described = { first };
	struct record record = { "schedules",
				 .blobs = { { "hashes", list->hashes.bytes, list->hashes.size },
					    { "orders", list->orders.bytes, list->orders.size } } };

	vec_for_each(offset, &list->rank_offsets)
		vec_push(&described.ranks, buffer_text(&list->ranks) + *offset);
	record.members = schema_encode(schedules_record_schema(), &described);
	vec_free(&described.ranks);
	return log_append(log, &record);
}

int recording_append_samples(struct log *log, const struct samples_record *about,
			     const struct samples *samples)
{
	u8 *bytes = xcalloc(samples->rows.count, sizeof(struct sample)), *next = bytes;
	struct record record = { "samples", schema_encode(samples_record_schema(), about) };
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		record.blobs[i] = (struct blob){ columns[i].name, next,
						 samples->rows.count * columns[i].size };
		vec_for_each(sample, &samples->rows)
			next = mempcpy(next, (const u8 *)sample + columns[i].offset,
				       columns[i].size);
	}
	if (samples->counts.count)
		record.blobs[ARRAY_SIZE(columns)] =
			(struct blob){ "counts", samples->counts.at,
				       samples->counts.count * sizeof(u64) };
	err = log_append(log, &record);
	free(bytes);
	return err;
}

struct samples_record recording_describe_samples(const struct record *record)
{
	struct samples_record described;

	schema_decode(samples_record_schema(), record->members, &described);
	return described;
}

bool recording_has_phase(const struct record *record, const char *phase)
{
	struct samples_record described;
	bool has_phase;

	if (!equals(record->type, "samples"))
		return false;
	described = recording_describe_samples(record);
	has_phase = equals(described.phase, phase);
	schema_free(samples_record_schema(), &described);
	return has_phase;
}

u32 recording_part(const struct record *record)
{
	struct samples_record described = recording_describe_samples(record);
	u32 part = described.part;

	schema_free(samples_record_schema(), &described);
	return part;
}

size_t recording_count_events(const struct record *record)
{
	return record_blob(record, "counts").size / MAX(record_blob(record, "ticks").size, 1);
}

int recording_read_samples(const struct record *record, size_t event_count, struct samples *samples)
{
	size_t count = record_blob(record, "subject").size / sizeof(u32);
	struct blob counts = record_blob(record, "counts");

	samples_clear(samples);
	vec_reserve(&samples->rows, count);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		struct blob column = record_blob(record, columns[i].name);

		if (column.size != count * columns[i].size)
			return -EBADMSG;
		for (size_t row = 0; row < count; row++)
			memcpy((u8 *)&samples->rows.at[row] + columns[i].offset,
			       (const u8 *)column.bytes + row * columns[i].size, columns[i].size);
	}
	if (counts.size != count * event_count * sizeof(u64))
		return -EBADMSG;
	vec_reserve(&samples->counts, count * event_count);
	memcpy(samples->counts.at, counts.bytes, counts.size);
	samples->event_count = event_count;
	samples->rows.count = count;
	samples->counts.count = count * event_count;
	return 0;
}

int recording_add_start(struct log *log, const struct object *object)
{
	return add_bytes(log, "start", object->name, &object->file);
}

int recording_add_winner(struct log *log, const struct object *object)
{
	struct buffer file = { 0 };
	int err = elf_write(object, &file);

	err = err ?: add_bytes(log, "winner", object->name, &file);
	buffer_free(&file);
	return err;
}
