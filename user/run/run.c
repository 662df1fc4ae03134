// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/run.h"

#include <math.h>

#include "base/random.h"
#include "object/elf.h"
#include "run/scales.h"

struct reader {
	struct run *run;
	u64 log_size;
	size_t order_bytes;   /* 0 until the space or a schedule is read */
	struct buffer winner; /* the last, which counts only once a verdict follows */
	u64 gaps_at_winner;
};

static void *member_of(struct run *run, enum record_type type)
{
	void *const members[RECORD_TYPES] = {
		[RECORD_HEADER] = &run->header,
		[RECORD_RESUME] = &run->resume,
		[RECORD_SPACE] = &run->space,
		[RECORD_CALIBRATION] = &run->calibration,
		[RECORD_BASELINE] = &run->baseline,
		[RECORD_PLAN] = &run->plan,
		[RECORD_SCALES] = &run->scales,
		[RECORD_SECOND_BASELINE] = &run->second_baseline,
		[RECORD_SEARCH] = &run->search,
		[RECORD_CHECKPOINT] = &run->checkpoint,
		[RECORD_CONTEST] = &run->contest,
		[RECORD_STARTS] = &run->starts,
		[RECORD_VERDICT] = &run->verdict,
		[RECORD_ORIGINS] = &run->origins,
		[RECORD_EXPLANATION] = &run->explanation,
		[RECORD_MERGE] = &run->merge,
		[RECORD_END] = &run->end,
	};

	return members[type];
}

/* A NULL `source` leaves an empty record. */
static void replace_record(struct run *run, enum record_type type, json_t *source)
{
	schema_free(record_type_schema(type), member_of(run, type));
	json_decref(run->sources[type]);
	run->sources[type] = json_incref(source);
	schema_decode(record_type_schema(type), source, member_of(run, type));
}

void run_adopt(struct run *run, enum record_type type, const void *record)
{
	json_t *source = schema_encode(record_type_schema(type), record);

	replace_record(run, type, source);
	json_decref(source);
}

static int read_typed(struct reader *reader, enum record_type type, json_t *source)
{
	struct run *run = reader->run;

	if (type == RECORD_SPACE && reader->order_bytes)
		return -EBADMSG;
	replace_record(run, type, source);
	if (type == RECORD_SPACE)
		vec_for_each(block, &run->space.blocks)
			reader->order_bytes += block->instructions.count * sizeof(u16);
	if (type == RECORD_RESUME)
		replace_record(run, RECORD_END, NULL);
	if (type == RECORD_VERDICT) {
		replace_record(run, RECORD_ORIGINS, NULL);
		replace_record(run, RECORD_EXPLANATION, NULL);
		buffer_free(&run->winner);
		/* Damage since may have taken the object that this verdict speaks of. */
		if (reader->gaps_at_winner == run->health.gaps && reader->winner.size)
			run->winner = buffer_clone(&reader->winner);
	}
	if (run->header.format > RUN_FORMAT)
		return fail(ENOTSUP,
			    "%s has format %" PRId64
			    ", and this ordo reads up to %d; use a newer ordo",
			    run->folder, run->header.format, RUN_FORMAT);
	return 0;
}

static struct buffer copy_blob(const struct record *record, const char *name)
{
	struct blob blob = record_blob(record, name);
	struct buffer copy = { 0 };

	buffer_append(&copy, blob.bytes, blob.size);
	return copy;
}

static const char *name_of(const struct record *record)
{
	struct file_record file;

	schema_decode(file_record_schema(), record->members, &file);
	return file.name;
}

static int read_object(struct run *run, const struct record *record)
{
	struct buffer file = copy_blob(record, "bytes");
	struct object *object;
	int err = elf_read(name_of(record), &file, &object);

	if (!err)
		vec_push(&run->program.objects, object);
	return err;
}

static bool is_rank(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* Whether the indices are a permutation of each selected block's instructions. */
static bool is_order(const struct reader *reader, const u8 *indices)
{
	vec_for_each(block, &reader->run->space.blocks) {
		u64 sum = 0;

		for (u32 i = 0; i < block->instructions.count; i++, indices += sizeof(u16))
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

static int store_schedules(struct reader *reader, const struct record *record,
			   const struct schedules_record *described)
{
	struct blob hashes = record_blob(record, "hashes"), orders = record_blob(record, "orders");
	size_t count = described->ranks.count;
	size_t order_bytes = reader->order_bytes ?: orders.size / MAX(count, 1);
	u64 first = described->first;
	struct run *run = reader->run;

	/* Schedules before these may be lost, but no more than the log had room for. */
	if (!count || !order_bytes || order_bytes % sizeof(u16) || first > UINT32_MAX ||
	    first + count > reader->log_size / (RUN_HASH_BYTES + order_bytes) ||
	    hashes.size != count * RUN_HASH_BYTES || orders.size != count * order_bytes)
		return -EBADMSG;
	for (size_t i = 0; i < count; i++)
		if (!is_rank(described->ranks.at[i]) ||
		    !is_order(reader, (const u8 *)orders.bytes + i * order_bytes))
			return -EBADMSG;
	reader->order_bytes = order_bytes;
	for (size_t i = 0; i < count; i++)
		store_schedule(run, first + i, described->ranks.at[i],
			       (const u8 *)hashes.bytes + i * RUN_HASH_BYTES,
			       (const u8 *)orders.bytes + i * order_bytes, order_bytes);
	return 0;
}

static int read_schedules(struct reader *reader, const struct record *record)
{
	struct schedules_record described;
	int err;

	schema_decode(schedules_record_schema(), record->members, &described);
	err = store_schedules(reader, record, &described);
	schema_free(schedules_record_schema(), &described);
	return err;
}

/* A schedule may be described only later, where a resumed run makes up for damage. */
static void count_sample(const struct reader *reader, u32 subject)
{
	struct run *run = reader->run;

	if (subject == SUBJECT_BASELINE) {
		run->baseline_samples++;
	} else if (subject < reader->log_size / RUN_HASH_BYTES) {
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

static int count_samples(const struct reader *reader, const struct record *record)
{
	struct samples batch = { 0 };
	int err = recording_read_samples(record, recording_count_events(record), &batch);

	if (!err && recording_has_phase(record, PHASE_EXPLORE))
		vec_for_each(sample, &batch.rows)
			count_sample(reader, sample->subject);
	samples_free(&batch);
	return err;
}

static int read_record(const struct record *record, void *context)
{
	enum record_type type = record_type_find(record->type);
	struct reader *reader = context;
	struct run *run = reader->run;
	struct clocks clocks;

	schema_decode(clocks_schema(), record->members, &clocks);
	if (!isnan(clocks.seconds_in_kernel)) {
		run->seconds = clocks.seconds;
		run->seconds_in_kernel = clocks.seconds_in_kernel;
	}
	if (type != RECORD_TYPES)
		return read_typed(reader, type, record->members);
	if (equals(record->type, "object"))
		return read_object(run, record);
	if (equals(record->type, "schedules"))
		return read_schedules(reader, record);
	if (equals(record->type, "samples"))
		return count_samples(reader, record);
	if (equals(record->type, "file")) {
		*vec_add(&run->program.files) =
			(struct data_file){ xstrdup(name_of(record)), copy_blob(record, "bytes") };
	} else if (equals(record->type, "start")) {
		buffer_free(&run->start);
		run->start = copy_blob(record, "bytes");
	} else if (equals(record->type, "winner")) {
		buffer_free(&reader->winner);
		reader->winner = copy_blob(record, "bytes");
		reader->gaps_at_winner = run->health.gaps;
	}
	return 0;
}

int run_open_partial(const char *folder, struct run **result)
{
	struct run *run = xcalloc(1, sizeof(*run));
	struct reader reader = { run, log_size(folder) };
	int err;

	run->folder = xstrdup(folder);
	for (int type = 0; type < RECORD_TYPES; type++)
		replace_record(run, type, NULL);
	err = log_inspect(folder, read_record, &reader, &run->health);
	settle_counts(run);
	buffer_free(&reader.winner);
	if (err)
		run_free(run);
	*result = err ? NULL : run;
	return err;
}

int run_open(const char *folder, struct run **run)
{
	int err = run_open_partial(folder, run);

	if (err || (run_has(*run, RECORD_HEADER) && (*run)->program.objects.count))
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
	for (int type = 0; type < RECORD_TYPES; type++) {
		schema_free(record_type_schema(type), member_of(run, type));
		json_decref(run->sources[type]);
	}
	program_free(&run->program);
	buffer_free(&run->winner);
	buffer_free(&run->start);
	schedule_list_free(&run->schedules);
	vec_free(&run->sample_counts);
	free(run->folder);
	free(run);
}

int run_read_start(const struct run *run, const char *name, struct object **object)
{
	struct buffer file;

	if (!run->start.size)
		return fail(ENOENT,
			    "damage to %s took the start that it searched from; run it again with "
			    "--force",
			    run->folder);
	file = buffer_clone(&run->start);
	return elf_read(name, &file, object);
}

s64 run_find_rank(const struct run *run, const char *rank)
{
	for (u32 i = 0; i < run->schedules.count; i++)
		if (run_knows(run, i) && equals(run_rank(run, i), rank))
			return i;
	return -1;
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
	size_t events = pass->run->calibration.events.count;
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
	scales_apply(&pass->run->scales, record, &pass->known);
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
