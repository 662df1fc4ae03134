// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/run.h"

#include "base/random.h"
#include "object/elf.h"
#include "run/recording.h"
#include "run/scales.h"

struct reading {
	struct run *run;
	u64 log_size;
	VEC(u32) block_sizes; /* of the selected blocks; empty until the space is read */
	size_t order_bytes;   /* 0 until the space or a schedule is read */
};

static int read_header(struct run *run, const struct record *record)
{
	s64 format = json_get_integer(record->members, "format");

	if (format > RUN_FORMAT)
		return fail(ENOTSUP,
			    "%s has format %" PRId64
			    ", and this ordo reads up to %d; use a newer ordo",
			    run->folder, format, RUN_FORMAT);
	json_object_set(run->records, record->type, record->members);
	return 0;
}

static struct buffer copy_blob(const struct record *record, const char *name)
{
	struct blob blob = record_blob(record, name);
	struct buffer copy = { 0 };

	buffer_append(&copy, blob.bytes, blob.size);
	return copy;
}

static int read_object(struct run *run, const struct record *record)
{
	struct buffer file = copy_blob(record, "bytes");
	struct object *object;
	int err = elf_read(json_get_text(record->members, "name"), &file, &object);

	if (!err)
		vec_push(&run->program.objects, object);
	return err;
}

static int read_space(struct reading *reading, const struct record *record)
{
	const json_t *block;
	size_t index;

	if (reading->order_bytes)
		return -EBADMSG;
	json_array_foreach(json_object_get(record->members, "blocks"), index, block) {
		size_t size = json_array_size(json_object_get(block, "instructions"));

		vec_push(&reading->block_sizes, size);
		reading->order_bytes += size * sizeof(u16);
	}
	json_object_set(reading->run->records, record->type, record->members);
	return 0;
}

static bool is_rank(const json_t *rank)
{
	size_t length = json_string_length(rank);

	return length && strspn(json_string_value(rank), "0123456789") == length;
}

/* Whether the indices are a permutation of each selected block's instructions. */
static bool is_order(const struct reading *reading, const u8 *indices)
{
	vec_for_each(size, &reading->block_sizes) {
		u64 sum = 0;

		for (u32 i = 0; i < *size; i++, indices += sizeof(u16))
			sum += scramble(load_unsigned(indices, sizeof(u16)) + 1) - scramble(i + 1);
		if (sum)
			return false;
	}
	return true;
}

static void store_schedule(struct run *run, size_t number, const char *rank, const u8 *hash,
			   const u8 *order, size_t order_bytes)
{
	struct schedule_list *list = &run->schedules;

	while (list->count <= number)
		schedule_list_add(list, list->count == number ? rank : "", hash, order,
				  order_bytes);
	if (run_knows(run, number))
		return;
	/* A resumed run describes again what damage took. */
	list->rank_offsets.at[number] = list->ranks.size;
	buffer_append(&list->ranks, rank, strlen(rank) + 1);
	memcpy(list->hashes.bytes + number * RUN_HASH_BYTES, hash, RUN_HASH_BYTES);
	memcpy(list->orders.bytes + number * order_bytes, order, order_bytes);
}

static int read_schedules(struct reading *reading, const struct record *record)
{
	struct blob hashes = record_blob(record, "hashes"), orders = record_blob(record, "orders");
	const json_t *ranks = json_object_get(record->members, "ranks");
	size_t count = json_array_size(ranks);
	size_t order_bytes = reading->order_bytes ?: orders.size / MAX(count, 1);
	u64 first = json_get_integer(record->members, "first");
	struct run *run = reading->run;

	/* Schedules before these may be lost, but no more than the log had room for. */
	if (!count || !order_bytes || order_bytes % sizeof(u16) || first > UINT32_MAX ||
	    first + count > reading->log_size / (RUN_HASH_BYTES + order_bytes) ||
	    hashes.size != count * RUN_HASH_BYTES || orders.size != count * order_bytes)
		return -EBADMSG;
	for (size_t i = 0; i < count; i++)
		if (!is_rank(json_array_get(ranks, i)) ||
		    !is_order(reading, (const u8 *)orders.bytes + i * order_bytes))
			return -EBADMSG;
	reading->order_bytes = order_bytes;
	for (size_t i = 0; i < count; i++)
		store_schedule(run, first + i, json_string_value(json_array_get(ranks, i)),
			       (const u8 *)hashes.bytes + i * RUN_HASH_BYTES,
			       (const u8 *)orders.bytes + i * order_bytes, order_bytes);
	return 0;
}

/* A schedule may be described only later, where a resumed run makes up for damage. */
static void count_sample(const struct reading *reading, u32 subject)
{
	struct run *run = reading->run;

	if (subject == SUBJECT_BASELINE) {
		run->baseline_samples++;
	} else if (subject < reading->log_size / RUN_HASH_BYTES) {
		while (run->sample_counts.count <= subject)
			vec_add(&run->sample_counts);
		run->sample_counts.at[subject]++;
	}
}

static void settle_counts(struct run *run)
{
	while (run->sample_counts.count < run->schedules.count)
		vec_add(&run->sample_counts);
	run->sample_counts.count = run->schedules.count;
	for (u32 i = 0; i < run->schedules.count; i++)
		if (!run_knows(run, i))
			run->sample_counts.at[i] = 0;
}

static int count_samples(const struct reading *reading, const struct record *record)
{
	struct samples batch = { 0 };
	int err = recording_read_samples(record, recording_count_events(record), &batch);

	if (!err && recording_has_phase(record, PHASE_EXPLORE))
		vec_for_each(sample, &batch.rows)
			count_sample(reading, sample->subject);
	samples_free(&batch);
	return err;
}

static int read_record(const struct record *record, void *context)
{
	struct reading *reading = context;
	struct run *run = reading->run;

	if (json_object_get(record->members, "seconds_in_kernel")) {
		run->seconds = json_get_figure(record->members, "seconds");
		run->seconds_in_kernel = json_get_figure(record->members, "seconds_in_kernel");
	}
	if (equals(record->type, "header"))
		return read_header(run, record);
	if (equals(record->type, "object"))
		return read_object(run, record);
	if (equals(record->type, "schedules"))
		return read_schedules(reading, record);
	if (equals(record->type, "space"))
		return read_space(reading, record);
	if (equals(record->type, "samples"))
		return count_samples(reading, record);
	if (equals(record->type, "resume"))
		json_object_del(run->records, "end");
	if (equals(record->type, "file")) {
		*vec_add(&run->program.files) =
			(struct data_file){ xstrdup(json_get_text(record->members, "name")),
					    copy_blob(record, "bytes") };
	} else if (equals(record->type, "winner")) {
		buffer_free(&run->winner);
		run->winner = copy_blob(record, "bytes");
	} else {
		json_object_set(run->records, record->type, record->members);
	}
	return 0;
}

int run_open_partial(const char *folder, struct run **result)
{
	struct run *run = xcalloc(1, sizeof(*run));
	struct reading reading = { run, log_size(folder) };
	int err;

	run->folder = xstrdup(folder);
	run->records = json_object();
	err = log_inspect(folder, read_record, &reading, &run->health);
	settle_counts(run);
	vec_free(&reading.block_sizes);
	if (err)
		run_free(run);
	*result = err ? NULL : run;
	return err;
}

int run_open(const char *folder, struct run **run)
{
	int err = run_open_partial(folder, run);

	if (err || (run_record(*run, "header") && (*run)->program.objects.count))
		return err;
	run_free(*run);
	*run = NULL;
	return fail(
		EINVAL,
		"%s/" LOG_FILE
		" lacks its opening records; start the run again with --resume, or with --force if it is damaged",
		folder);
}

void run_free(struct run *run)
{
	if (!run)
		return;
	json_decref(run->records);
	program_free(&run->program);
	buffer_free(&run->winner);
	schedule_list_free(&run->schedules);
	vec_free(&run->sample_counts);
	free(run->folder);
	free(run);
}

struct pass {
	const struct run *run;
	const char *phase;
	int (*visit)(const struct samples *, void *);
	void *context;
	struct samples read, known;
};

static int visit_record(const struct record *record, void *context)
{
	struct pass *pass = context;
	size_t events = json_array_size(run_events(pass->run));
	bool is_explored = equals(pass->phase, PHASE_EXPLORE);
	int err;

	if (!recording_has_phase(record, pass->phase))
		return 0;
	err = recording_read_samples(record, events ?: recording_count_events(record), &pass->read);
	/* If damage took the events' names, the costs are still worth having. */
	pass->read.event_count = events;
	samples_clear(&pass->known);
	pass->known.event_count = events;
	/* Damage may have taken a schedule's description and left its samples. */
	for (size_t i = 0; i < pass->read.rows.count; i++)
		if (!is_explored || pass->read.rows.at[i].subject == SUBJECT_BASELINE ||
		    run_knows(pass->run, pass->read.rows.at[i].subject))
			samples_append(&pass->known, &pass->read, i);
	scales_apply(pass->run, record, &pass->known);
	return err ?: pass->visit(&pass->known, pass->context);
}

int run_visit_samples(const struct run *run, const char *phase,
		      int (*visit)(const struct samples *, void *), void *context)
{
	struct pass pass = { run, phase, visit, context };
	int err = log_read(run->folder, true, visit_record, &pass);

	samples_free(&pass.read);
	samples_free(&pass.known);
	return err;
}
