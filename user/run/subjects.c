// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Grouping samples by subject. Subjects are taken a window at a time. If there are several windows,
 * one pass first spills the samples into a temporary file, where each window has a stretch. Without
 * room for that file, each window takes a pass over the log.
 */
#include <fcntl.h>
#include <unistd.h>

#include "run/run.h"

#define WINDOW_BYTES (8 << 20)
#define CHUNK_BYTES (16 << 10)

/* Subjects by position: the baseline is 0, and schedule n is n + 1. */
struct window {
	u32 first, end;
	u64 rows;
	u64 offset,
		spilled; /* in bytes: its stretch of the file, and how much of that is written */
	struct buffer pending;
};

struct grouping {
	const struct run *run;
	size_t events, row_bytes;
	VEC(struct window) windows;
	int fd; /* of the temporary file, or -1 */

	/* Of the window that is being filled. */
	const struct window *window;
	size_t *starts, *filled; /* rows, for each position from `first` on */
	struct samples samples;
};

static u32 count_at(const struct run *run, u32 position)
{
	return position ? run->sample_counts.at[position - 1] : run->baseline_samples;
}

static void plan_windows(struct grouping *grouping)
{
	u64 offset = 0;

	for (u32 position = 0; position <= grouping->run->schedules.count;) {
		struct window *window = vec_add(&grouping->windows);

		*window = (struct window){ position, .offset = offset };
		while (position <= grouping->run->schedules.count &&
		       window->rows * grouping->row_bytes < WINDOW_BYTES)
			window->rows += count_at(grouping->run, position++);
		window->end = position;
		offset += window->rows * grouping->row_bytes;
	}
}

static int compare_position(const void *key, const void *element)
{
	const struct window *window = element;
	u32 position = *(const u32 *)key;

	return position < window->first ? -1 : position >= window->end;
}

static int flush(const struct grouping *grouping, struct window *window)
{
	/* A run that is still being taken has more samples by now. */
	size_t size =
		MIN(window->pending.size, window->rows * grouping->row_bytes - window->spilled);
	ssize_t written = pwrite(grouping->fd, buffer_text(&window->pending), size,
				 (off_t)(window->offset + window->spilled));

	window->spilled += size;
	buffer_truncate(&window->pending, 0);
	return written == (ssize_t)size ? 0 : -ENOSPC;
}

static int spill_batch(const struct samples *batch, void *context)
{
	struct grouping *grouping = context;
	int err = 0;

	for (size_t i = 0; i < batch->rows.count && !err; i++) {
		u32 position = batch->rows.at[i].subject + 1;
		struct window *window =
			bsearch(&position, grouping->windows.at, grouping->windows.count,
				sizeof(*window), compare_position);

		buffer_append(&window->pending, &batch->rows.at[i], sizeof(struct sample));
		buffer_append(&window->pending, samples_counts(batch, i),
			      grouping->events * sizeof(u64));
		if (window->pending.size >= CHUNK_BYTES)
			err = flush(grouping, window);
	}
	return err;
}

static void spill(struct grouping *grouping)
{
	const int flags = O_TMPFILE | O_RDWR | O_CLOEXEC;
	int err;

	/* The run's own disk comes first, since /tmp is often memory. */
	grouping->fd = open(grouping->run->folder, flags, 0600);
	if (grouping->fd < 0)
		grouping->fd = open(getenv("TMPDIR") ?: "/var/tmp", flags, 0600);
	if (grouping->fd < 0)
		return;
	err = run_visit_samples(grouping->run, PHASE_EXPLORE, spill_batch, grouping);
	vec_for_each(window, &grouping->windows) {
		err = err ?: flush(grouping, window);
		buffer_free(&window->pending);
	}
	if (err) {
		close(grouping->fd);
		grouping->fd = -1;
	}
}

static void place(struct grouping *grouping, const struct sample *sample, const u64 *counts)
{
	const struct window *window = grouping->window;
	u32 index = sample->subject + 1 - window->first;
	size_t row;

	if (index >= window->end - window->first ||
	    grouping->filled[index] == grouping->starts[index + 1])
		return;
	row = grouping->filled[index]++;
	grouping->samples.rows.at[row] = *sample;
	if (grouping->events)
		memcpy(grouping->samples.counts.at + row * grouping->events, counts,
		       grouping->events * sizeof(u64));
}

static int place_batch(const struct samples *batch, void *grouping)
{
	for (size_t i = 0; i < batch->rows.count; i++)
		place(grouping, &batch->rows.at[i], samples_counts(batch, i));
	return 0;
}

static int place_spilled(struct grouping *grouping)
{
	const struct window *window = grouping->window;
	size_t room = align_up(CHUNK_BYTES, grouping->row_bytes);
	u64 *chunk = xcalloc(room, 1);
	int err = 0;

	for (u64 done = 0; done < window->spilled && !err; done += room) {
		size_t size = MIN(room, window->spilled - done);

		if (pread(grouping->fd, chunk, size, (off_t)(window->offset + done)) !=
		    (ssize_t)size)
			err = fail_errno("cannot read a temporary file");
		for (size_t at = 0; at < size && !err; at += grouping->row_bytes) {
			const struct sample *sample = (void *)(chunk + at / sizeof(u64));

			place(grouping, sample, (const u64 *)(sample + 1));
		}
	}
	free(chunk);
	return err;
}

static int visit_window(struct grouping *grouping, const struct window *window,
			int (*visit)(u32, const struct samples *, void *), void *context)
{
	size_t count = window->end - window->first, *starts = xcalloc(count + 1, sizeof(size_t));
	int err;

	for (u32 i = 0; i < count; i++)
		starts[i + 1] = starts[i] + count_at(grouping->run, window->first + i);
	grouping->window = window;
	grouping->starts = starts;
	grouping->filled = xmemdup(starts, count * sizeof(size_t));
	grouping->samples.event_count = grouping->events;
	grouping->samples.rows.at = xcalloc(window->rows, sizeof(struct sample));
	grouping->samples.counts.at = xcalloc(window->rows * grouping->events, sizeof(u64));
	err = grouping->fd >= 0
		      ? place_spilled(grouping)
		      : run_visit_samples(grouping->run, PHASE_EXPLORE, place_batch, grouping);
	for (u32 i = 0; i < count && !err; i++) {
		struct samples own = grouping->samples;

		own.rows.at += starts[i];
		own.rows.count = grouping->filled[i] - starts[i];
		own.counts.at += starts[i] * own.event_count;
		own.counts.count = own.rows.count * own.event_count;
		err = own.rows.count ? visit(window->first + i - 1, &own, context) : 0;
	}
	free(starts);
	free(grouping->filled);
	samples_free(&grouping->samples);
	return err;
}

int run_visit_subjects(const struct run *run, int (*visit)(u32, const struct samples *, void *),
		       void *context)
{
	size_t events = run->calibration.events.count;
	struct grouping grouping = { run, events, sizeof(struct sample) + events * sizeof(u64),
				     .fd = -1 };
	int err = 0;

	plan_windows(&grouping);
	if (grouping.windows.count > 1)
		spill(&grouping);
	vec_for_each(window, &grouping.windows)
		err = err ?: visit_window(&grouping, window, visit, context);
	if (grouping.fd >= 0)
		close(grouping.fd);
	vec_free(&grouping.windows);
	return err;
}
