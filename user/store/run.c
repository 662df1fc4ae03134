// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/run.h"

#include "compile/elf.h"
#include "store/recording.h"

/* Samples that are grouped in one pass: about 100 MB without counters. */
#define WINDOW_SAMPLES 4000000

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

static int read_schedules(struct run *run, const struct record *record)
{
	struct schedule_list *list = &run->schedules;
	struct blob hashes = record_blob(record, "hashes"), orders = record_blob(record, "orders");
	const json_t *ranks = json_object_get(record->members, "ranks");
	size_t count = json_array_size(ranks);

	if (!count || json_get_integer(record->members, "first") != (s64)list->count ||
	    hashes.size != count * RUN_HASH_BYTES || orders.size % (count * sizeof(u16)) ||
	    (list->count && orders.size / count != list->orders.size / list->count))
		return -EBADMSG;
	for (size_t i = 0; i < count; i++) {
		schedule_list_add(list, json_string_value(json_array_get(ranks, i)) ?: "",
				  (const u8 *)hashes.bytes + i * RUN_HASH_BYTES,
				  (const u8 *)orders.bytes + i * (orders.size / count),
				  orders.size / count);
		vec_push(&run->sample_counts, 0);
	}
	return 0;
}

static int count_samples(struct run *run, const struct record *record)
{
	struct samples batch = { 0 };
	int err = recording_read_samples(record, json_array_size(run_events(run)), &batch);

	if (!err && equals(json_get_text(record->members, "phase"), PHASE_EXPLORE)) {
		vec_for_each(sample, &batch.rows) {
			if (sample->subject == SUBJECT_BASELINE)
				run->baseline_samples++;
			else if (sample->subject < run->schedules.count)
				run->sample_counts.at[sample->subject]++;
		}
	}
	samples_free(&batch);
	return err;
}

static int read_record(const struct record *record, void *context)
{
	struct run *run = context;

	if (json_object_get(record->members, "seconds_in_kernel")) {
		run->seconds = json_get_figure(record->members, "seconds");
		run->seconds_in_kernel = json_get_figure(record->members, "seconds_in_kernel");
	}
	if (equals(record->type, "header"))
		return read_header(run, record);
	if (equals(record->type, "object"))
		return read_object(run, record);
	if (equals(record->type, "schedules"))
		return read_schedules(run, record);
	if (equals(record->type, "samples"))
		return count_samples(run, record);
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
	int err;

	run->folder = xstrdup(folder);
	run->records = json_object();
	err = log_inspect(folder, read_record, run, &run->health);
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
	return fail(EINVAL, "%s/" LOG_FILE " lacks its opening records; take the run again",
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
	bool is_explored = equals(pass->phase, PHASE_EXPLORE);
	int err;

	if (!equals(record->type, "samples") ||
	    !equals(json_get_text(record->members, "phase"), pass->phase))
		return 0;
	err = recording_read_samples(record, json_array_size(run_events(pass->run)), &pass->read);
	samples_clear(&pass->known);
	/* Damage may have taken a schedule's description and left its samples. */
	for (size_t i = 0; i < pass->read.rows.count; i++)
		if (!is_explored || pass->read.rows.at[i].subject == SUBJECT_BASELINE ||
		    pass->read.rows.at[i].subject < pass->run->schedules.count)
			samples_append(&pass->known, &pass->read, i);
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

/* Subjects by position: the baseline is 0, and schedule n is n + 1. */
struct window {
	u32 first, end;
	size_t *starts, *filled; /* rows, for each position from `first` on */
	struct samples samples;
};

static u32 count_at(const struct run *run, u32 position)
{
	return position ? run->sample_counts.at[position - 1] : run->baseline_samples;
}

static int fill_window(const struct samples *batch, void *context)
{
	struct window *window = context;
	size_t events = window->samples.event_count;

	for (size_t i = 0; i < batch->rows.count; i++) {
		u32 index = batch->rows.at[i].subject + 1 - window->first;
		size_t row;

		/* A run that is still being taken has more samples by now. */
		if (index >= window->end - window->first ||
		    window->filled[index] == window->starts[index + 1])
			continue;
		row = window->filled[index]++;
		window->samples.rows.at[row] = batch->rows.at[i];
		if (events)
			memcpy(window->samples.counts.at + row * events, samples_counts(batch, i),
			       events * sizeof(u64));
	}
	return 0;
}

static void open_window(const struct run *run, struct window *window)
{
	size_t events = json_array_size(run_events(run)), rows = 0;

	window->first = window->end;
	while (window->end <= run->schedules.count && rows < WINDOW_SAMPLES / (1 + events / 3))
		rows += count_at(run, window->end++);
	window->starts = xcalloc(window->end - window->first + 1, sizeof(size_t));
	for (u32 i = 0; i < window->end - window->first; i++)
		window->starts[i + 1] = window->starts[i] + count_at(run, window->first + i);
	window->filled = xmemdup(window->starts, (window->end - window->first) * sizeof(size_t));
	window->samples.event_count = events;
	window->samples.rows.at = xcalloc(rows, sizeof(struct sample));
	window->samples.counts.at = xcalloc(rows * events, sizeof(u64));
}

int run_visit_subjects(const struct run *run, int (*visit)(u32, const struct samples *, void *),
		       void *context)
{
	struct window window = { 0 };
	int err = 0;

	while (!err && window.end <= run->schedules.count) {
		open_window(run, &window);
		err = run_visit_samples(run, PHASE_EXPLORE, fill_window, &window);
		for (u32 i = 0; i < window.end - window.first && !err; i++) {
			size_t rows = window.filled[i] - window.starts[i];
			struct samples own = window.samples;

			own.rows.at += window.starts[i];
			own.rows.count = rows;
			own.counts.at += window.starts[i] * own.event_count;
			own.counts.count = rows * own.event_count;
			err = rows ? visit(window.first + i - 1, &own, context) : 0;
		}
		free(window.starts);
		free(window.filled);
		samples_free(&window.samples);
	}
	return err;
}
