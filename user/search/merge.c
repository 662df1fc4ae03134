// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/merge.h"

#include <math.h>

#include "analyze/summary.h"
#include "run/likeness.h"
#include "run/recording.h"
#include "run/scales.h"

#define NAMES_LISTED 12

struct shard {
	struct run *run;
	u64 number, total; /* K and N */
	bool is_finished;
	double baseline;
	u32 *numbers;	       /* of its schedules in the merged run */
	u32 first_part, parts; /* in the merged run */
};

struct merge {
	VEC(struct shard) shards; /* by number */
	/* Its calibration, verdict and winner become the merged run's. */
	const struct shard *lead;
	bool is_complete;
	struct log *log;

	struct shard *copied;
	struct samples read, renumbered;
};

static int assess(struct shard *shard)
{
	struct ranking ranking;
	int err = ranking_of(shard->run, &ranking);

	shard->baseline = ranking.baseline.cost;
	shard->is_finished = run_is_complete(shard->run) &&
			     (s64)ranking.by_cost.count ==
				     json_get_integer(run_record(shard->run, "plan"), "schedules");
	ranking_free(&ranking);
	return err;
}

static int open_shard(const char *folder, struct shard *shard)
{
	const json_t *header;
	const char *share;
	int err = run_open(folder, &shard->run);

	if (err)
		return err;
	header = run_record(shard->run, "header");
	share = json_get_text(json_object_get(header, "settings"), "shard");
	if (!parse_share(share, &shard->number, &shard->total))
		return fail(
			EINVAL,
			"%s is not a shard; merge joins the runs of 'ordo explore --shard K/N', "
			"and 'ordo compare' sets whole runs side by side",
			folder);
	if (!run_record(shard->run, "plan") || !run_record(shard->run, "baseline"))
		return fail(EINVAL, "%s has no samples yet; finish it with --resume", folder);
	return assess(shard);
}

static bool same_calibration(const struct run *a, const struct run *b, const char *key)
{
	const json_t *ours = json_object_get(run_record(a, "calibration"), key);
	const json_t *theirs = json_object_get(run_record(b, "calibration"), key);

	return ours == theirs || json_equal(ours, theirs);
}

static int check_alike(const struct shard *shard, const struct shard *first)
{
	struct likeness ours = likeness_of(shard->run), theirs = likeness_of(first->run);
	struct buffer why = { 0 };
	int err = 0;

	if (shard->total != first->total)
		buffer_printf(&why, "it is one of %" PRIu64 " shards, not of %" PRIu64,
			      shard->total, first->total);
	else if (likeness_check(&ours, &theirs, &why) &&
		 (!same_calibration(shard->run, first->run, "events") ||
		  !same_calibration(shard->run, first->run, "unit")))
		buffer_printf(&why, "it counts other events");
	else if (!why.size && shard->run->schedules.count && first->run->schedules.count &&
		 run_order_length(shard->run) != run_order_length(first->run))
		buffer_printf(&why, "its schedules have another length");
	if (why.size)
		err = fail(
			EINVAL,
			"%s does not belong with %s: %s. Take that shard again like the others, or "
			"set the two side by side with 'ordo compare'",
			shard->run->folder, first->run->folder, buffer_text(&why));
	buffer_free(&why);
	return err;
}

static int by_number(const void *left, const void *right)
{
	const struct shard *a = left, *b = right;

	return COMPARE(a->number, b->number) ?: strcmp(a->run->folder, b->run->folder);
}

static bool report_repeated(const struct merge *merge)
{
	bool found = false;

	vec_for_each(shard, &merge->shards) {
		if (shard == merge->shards.at || shard->number != shard[-1].number)
			continue;
		notice("shard %" PRIu64 "/%" PRIu64 " is repeated, in %s and %s; leave one out",
		       shard->number, shard->total, shard[-1].run->folder, shard->run->folder);
		found = true;
	}
	return found;
}

static bool report_missing(const struct merge *merge)
{
	const struct shard *next = merge->shards.at;
	struct buffer list = { 0 };
	u64 total = next->total, missing = 0;

	for (u64 number = 1; number <= total; number++) {
		while (next < vec_last(&merge->shards) && next->number < number)
			next++;
		if (next->number != number && missing++ < NAMES_LISTED)
			buffer_printf(&list, "%s%" PRIu64 "/%" PRIu64, list.size ? ", " : "",
				      number, total);
	}
	if (missing > NAMES_LISTED)
		buffer_printf(&list, " and %" PRIu64 " more", missing - NAMES_LISTED);
	if (missing)
		notice("%s %s %s missing", missing > 1 ? "shards" : "shard", buffer_text(&list),
		       missing > 1 ? "are" : "is");
	buffer_free(&list);
	return missing;
}

static int check_coverage(struct merge *merge, bool partial)
{
	bool has_repeats = report_repeated(merge);

	merge->is_complete = !report_missing(merge);
	vec_for_each(shard, &merge->shards) {
		if (shard->is_finished)
			continue;
		notice("shard %" PRIu64 "/%" PRIu64 " in %s is unfinished", shard->number,
		       shard->total, shard->run->folder);
		merge->is_complete = false;
	}
	if (!merge->is_complete && !partial)
		return fail(EINVAL,
			    "nothing was merged; finish every shard with 'ordo explore --shard "
			    "K/N --resume', or take what there is with --partial");
	return has_repeats ? -EINVAL : 0;
}

/*
 * The best of several confirmed gains would be too high. So the shard is chosen by its explored
 * samples alone, and its confirmation stays an independent measurement.
 */
static void choose_lead(struct merge *merge)
{
	double lowest = INFINITY;

	merge->lead = merge->shards.at;
	vec_for_each(shard, &merge->shards) {
		double cost = json_get_figure(run_record(shard->run, "verdict"), "explored_cost") /
			      shard->baseline;

		if (cost < lowest) {
			lowest = cost;
			merge->lead = shard;
		}
	}
}

static int add_copy(struct merge *merge, const char *type)
{
	return recording_add(merge->log, type, json_incref(run_record(merge->lead->run, type)));
}

static int add_opening(struct merge *merge)
{
	json_t *header = json_deep_copy(run_record(merge->lead->run, "header"));
	json_t *plan = json_deep_copy(run_record(merge->lead->run, "plan")), *shards = json_array();
	u64 schedules = 0;
	int err;

	vec_for_each(shard, &merge->shards) {
		schedules += shard->run->schedules.count;
		json_array_append_new(
			shards, json_pack("{sIsosO?sosb}", "shard", (json_int_t)shard->number,
					  "folder", json_text(shard->run->folder), "host",
					  json_object_get(run_record(shard->run, "header"), "host"),
					  "baseline", json_figure(shard->baseline), "complete",
					  shard->is_finished));
	}
	json_object_del(json_object_get(header, "settings"), "shard");
	json_object_set_new(plan, "schedules", json_integer((json_int_t)schedules));
	err = recording_begin(merge->log, header, &merge->lead->run->program);
	err = err ?: add_copy(merge, "space");
	err = err ?: add_copy(merge, "calibration");
	err = err ?: add_copy(merge, "baseline");
	err = err ?: recording_add(merge->log, "plan", json_incref(plan));
	err = err
		      ?: recording_add(merge->log, "merge",
				       json_pack("{sIsIsO}", "total",
						 (json_int_t)merge->lead->total, "lead",
						 (json_int_t)merge->lead->number, "shards",
						 shards));
	json_decref(plan);
	json_decref(shards);
	return err;
}

static int flush_schedules(struct merge *merge, u32 count, struct schedule_list *list)
{
	int err = list->count ? recording_add_schedules(merge->log, count - list->count, list) : 0;

	schedule_list_free(list);
	return err;
}

/* Taking one from each shard in turn restores the order of the ranks. */
static int add_schedules(struct merge *merge)
{
	struct schedule_list list = { 0 };
	size_t longest = 0;
	u32 count = 0;
	int err = 0;

	vec_for_each(shard, &merge->shards) {
		shard->numbers = xcalloc(shard->run->schedules.count, sizeof(u32));
		longest = MAX(longest, shard->run->schedules.count);
	}
	for (u32 i = 0; i < longest && !err; i++) {
		vec_for_each(shard, &merge->shards) {
			const struct run *run = shard->run;

			if (!run_knows(run, i))
				continue;
			shard->numbers[i] = count++;
			schedule_list_add(&list, run_rank(run, i), run_hash(run, i),
					  run_order(run, i), run_order_length(run) * sizeof(u16));
		}
		if (list.count >= SCHEDULES_PER_RECORD || i + 1 == longest)
			err = flush_schedules(merge, count, &list);
	}
	return err;
}

static double calibration_ratio(const struct merge *merge, const char *key)
{
	return json_get_figure(run_record(merge->lead->run, "calibration"), key) /
	       json_get_figure(run_record(merge->copied->run, "calibration"), key);
}

/* Ticks and counts are totals over a sample's calls, of which the merged run has one number. */
static void renumber(struct merge *merge, bool is_explored)
{
	const struct shard *shard = merge->copied;
	double calls = calibration_ratio(merge, "calls");
	double ticks = calls * calibration_ratio(merge, "ticks_per_cycle");

	samples_clear(&merge->renumbered);
	for (size_t i = 0; i < merge->read.rows.count; i++) {
		struct sample *sample = &merge->read.rows.at[i];

		if (is_explored && sample->subject != SUBJECT_BASELINE) {
			if (!run_knows(shard->run, sample->subject))
				continue;
			sample->subject = shard->numbers[sample->subject];
		}
		sample->ticks = scale_total(sample->ticks, ticks);
		samples_append(&merge->renumbered, &merge->read, i);
	}
	vec_for_each(count, &merge->renumbered.counts)
		*count = scale_total(*count, calls);
}

static int copy_samples(struct merge *merge, const struct record *record, bool is_explored)
{
	struct shard *shard = merge->copied;
	u64 part = json_get_integer(record->members, "part");
	int err = recording_read_samples(record, json_array_size(run_events(shard->run)),
					 &merge->read);

	if (err || part >= MOST_PARTS - shard->first_part)
		return -EBADMSG;
	renumber(merge, is_explored);
	shard->parts = MAX(shard->parts, part + 1);
	json_object_set_new(record->members, "part",
			    json_integer((json_int_t)shard->first_part + (json_int_t)part));
	return recording_add_samples(merge->log, json_incref(record->members), &merge->renumbered);
}

static int copy_record(const struct record *record, void *context)
{
	static const char *const rewritten[] = { "header",	"object",   "file", "space",
						 "calibration", "baseline", "plan", "schedules",
						 "scales",	"resume",   "end" };
	struct merge *merge = context;

	if (recording_has_phase(record, PHASE_EXPLORE))
		return copy_samples(merge, record, true);
	if (merge->copied != merge->lead)
		return 0;
	if (equals(record->type, "samples"))
		return copy_samples(merge, record, false);
	for (size_t i = 0; i < ARRAY_SIZE(rewritten); i++)
		if (equals(record->type, rewritten[i]))
			return 0;
	return log_copy(merge->log, record);
}

static int write_run(struct merge *merge, const char *output)
{
	double seconds = 0, seconds_in_kernel = 0;
	int err = add_opening(merge) ?: add_schedules(merge);
	u32 parts = 0;

	vec_for_each(shard, &merge->shards) {
		merge->copied = shard;
		shard->first_part = parts;
		err = err ?: log_read(shard->run->folder, true, copy_record, merge);
		parts += shard->parts;
		seconds += shard->run->seconds;
		seconds_in_kernel += shard->run->seconds_in_kernel;
	}
	err = err ?: scales_record(output, merge->log);
	return err
		       ?: recording_add(merge->log, "end",
					json_pack("{sososb}", "seconds", json_figure(seconds),
						  "seconds_in_kernel",
						  json_figure(seconds_in_kernel), "complete",
						  merge->is_complete));
}

static int check_output(const struct words *folders, const char *output, bool replace)
{
	vec_for_each(folder, folders)
		if (same_file(*folder, output))
			return fail(EINVAL, "%s is one of the shards; give -o another folder",
				    output);
	if (!replace && log_exists(output))
		return fail(
			EEXIST,
			"%s already holds a run; choose another folder, or replace it with --force",
			output);
	return 0;
}

int merge_shards(const struct words *folders, const char *output,
		 const struct merge_options *options)
{
	struct merge merge = { 0 };
	int closing, err = check_output(folders, output, options->replace);

	assert(folders->count);
	for (size_t i = 0; i < folders->count && !err; i++) {
		err = open_shard(folders->at[i], vec_add(&merge.shards));
		err = err ?: check_alike(vec_last(&merge.shards), merge.shards.at);
	}
	if (!err) {
		vec_sort(&merge.shards, by_number);
		choose_lead(&merge);
		err = check_coverage(&merge, options->partial);
	}
	err = err ?: log_create(output, options->replace, &merge.log);
	err = err ?: write_run(&merge, output);
	closing = log_close(merge.log);
	vec_for_each(shard, &merge.shards) {
		run_free(shard->run);
		free(shard->numbers);
	}
	vec_free(&merge.shards);
	samples_free(&merge.read);
	samples_free(&merge.renumbered);
	return err ?: closing;
}
