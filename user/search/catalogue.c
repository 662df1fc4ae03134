// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/catalogue.h"

#include "base/bitset.h"
#include "base/process.h"
#include "base/table.h"

#define MOST_REMEMBERED_INDICES ((u64)1 << 23)

void catalogue_init(struct catalogue *catalogue, const struct study *study,
		    const struct selection *selection)
{
	const struct space *space = study->space;
	bool remembers = selection->count <= MOST_REMEMBERED_INDICES / MAX(space->length, 1);

	*catalogue = (struct catalogue){
		study, selection, study_version(study, function_clone(space->function), 0),
		xcalloc((remembers ? selection->count : 1) * space->length, sizeof(u16)),
		remembers ? bitset_new(selection->count) : NULL
	};
}

void catalogue_free(struct catalogue *catalogue)
{
	version_free(&catalogue->version);
	free(catalogue->schedules);
	free(catalogue->is_known);
}

const u16 *catalogue_schedule(struct catalogue *catalogue, u32 number)
{
	u16 *schedule = catalogue->schedules;

	if (catalogue->is_known) {
		schedule += number * catalogue->study->space->length;
		if (bitset_has(catalogue->is_known, number))
			return schedule;
		bitset_add(catalogue->is_known, number);
	}
	selection_schedule(catalogue->selection, number, schedule);
	return schedule;
}

struct entrant catalogue_entrant(void *context, size_t number)
{
	struct catalogue *catalogue = context;

	space_encode(catalogue->study->space, catalogue_schedule(catalogue, number),
		     &catalogue->version.code);
	return (struct entrant){ &catalogue->version, number };
}

static int enlist(struct catalogue *catalogue, u32 number, struct table *seen,
		  struct schedule_list *list)
{
	const struct space *space = catalogue->study->space;
	const u16 *schedule = catalogue_schedule(catalogue, number);
	struct buffer rank = { 0 };
	u8 hash[HASH_BYTES];
	int err = 0;

	selection_print_rank(catalogue->selection, number, &rank);
	space_hash(space, schedule, hash);
	if (!space_allows(space, schedule) || table_add(seen, hash) != number)
		err = fail(EPROTO,
			   "schedule %s is invalid or repeats another; please report this bug",
			   buffer_text(&rank));
	schedule_list_add(list, buffer_text(&rank), hash, schedule, space->length * sizeof(u16));
	buffer_free(&rank);
	return err;
}

static bool is_logged(const struct run *previous, u32 first, u32 end)
{
	while (previous && first < end && run_knows(previous, first))
		first++;
	return first == end;
}

static int enlist_some(struct catalogue *catalogue, u32 first, struct table *seen)
{
	const struct run *previous = catalogue->study->previous;
	u32 end = MIN(first + SCHEDULES_PER_RECORD, catalogue->selection->count);
	bool is_known = is_logged(previous, first, end);
	struct schedule_list list = { 0 };
	int err = 0;

	/* Of those that an earlier sitting has checked, the first stands for the rest. */
	for (u32 number = first; number < end && !err; number++)
		if (is_known && number > first)
			table_add(seen, run_hash(previous, number));
		else
			err = enlist(catalogue, number, seen, &list);
	if (!err && !is_known)
		err = recording_add_schedules(catalogue->study->recorder->log, first, &list);
	else if (!err && memcmp(list.hashes.bytes, run_hash(previous, first), HASH_BYTES) != 0)
		err = fail(
			ESTALE,
			"cannot resume %s: this ordo numbers its schedules differently; go on with "
			"the version that began it",
			previous->folder);
	schedule_list_free(&list);
	return err;
}

int catalogue_log(struct catalogue *catalogue)
{
	struct table seen = { HASH_BYTES / 2 };
	int err = 0;

	for (u32 first = 0;
	     first < catalogue->selection->count && !err && !(first && stop_requested());
	     first += SCHEDULES_PER_RECORD)
		err = enlist_some(catalogue, first, &seen);
	table_free(&seen);
	return err;
}

int catalogue_report_failure(struct catalogue *catalogue, int err, struct failure *failure,
			     size_t number)
{
	struct version candidate;
	struct buffer name = { 0 };

	if (!is_version_failure(err) || number >= catalogue->selection->count)
		return study_report_failure(catalogue->study, err, failure, "the baseline", NULL);
	buffer_printf(&name, "schedule ");
	selection_print_rank(catalogue->selection, number, &name);
	candidate = study_version(
		catalogue->study,
		space_arrange(catalogue->study->space, catalogue_schedule(catalogue, number)), 0);
	err = study_report_failure(catalogue->study, err, failure, buffer_text(&name), &candidate);
	version_free(&candidate);
	buffer_free(&name);
	return err;
}
