// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/merge.h"

#include <math.h>

#include "base/path.h"
#include "run/compatibility.h"
#include "run/ranking.h"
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
	shard->is_finished =
		run_is_complete(shard->run) && ranking.by_cost.count == shard->run->plan.schedules;
	ranking_free(&ranking);
	return err;
}

static int open_shard(const char *folder, struct shard *shard)
{
	const char *share;
	int err = run_open(folder, &shard->run);

	if (err)
		return err;
	share = text_map_get(&shard->run->header.settings, "shard") ?: "";
	if (!parse_share(share, &shard->number, &shard->total))
		return fail(
			EINVAL,
			"%s is not a shard; merge joins the runs of 'ordo explore --shard K/N', "
			"and 'ordo compare' sets whole runs side by side",
			folder);
	if (!run_has(shard->run, RECORD_PLAN) || !run_has(shard->run, RECORD_BASELINE))
		return fail(EINVAL, "%s has no samples yet; finish it with --resume", folder);
	return assess(shard);
}

static bool count_the_same(const struct calibration_record *a, const struct calibration_record *b)
{
	bool same = equals(a->unit, b->unit) && a->events.count == b->events.count;

	for (size_t i = 0; i < a->events.count && same; i++)
		same = equals(a->events.at[i], b->events.at[i]);
	return same;
}

static int check_compatible(const struct shard *shard, const struct shard *first)
{
	struct run_compatibility ours = run_compatibility_of(shard->run);
	struct run_compatibility theirs = run_compatibility_of(first->run);
	struct buffer why = { 0 };
	int err = 0;

	if (shard->total != first->total)
		buffer_printf(&why, "it is one of %" PRIu64 " shards, not of %" PRIu64,
			      shard->total, first->total);
	else if (run_compatibility_check(&ours, &theirs, &why) &&
		 !count_the_same(&shard->run->calibration, &first->run->calibration))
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
		double cost = shard->run->verdict.explored_cost / shard->baseline;

		if (cost < lowest) {
			lowest = cost;
			merge->lead = shard;
		}
	}
}

static int add_header(const struct merge *merge)
{
	struct header_record header;
	int err;

	schema_copy(header_record_schema(), &header, &merge->lead->run->header);
	text_map_set(&header.settings, "shard", NULL);
	err = recording_start(merge->log, &header, &merge->lead->run->program);
	schema_free(header_record_schema(), &header);
	return err;
}

static int add_opening(const struct merge *merge)
{
	const struct run *lead = merge->lead->run;
	struct merge_record origins = { merge->lead->total, merge->lead->number };
	struct plan_record plan = { .samples = lead->plan.samples };
	int err = add_header(merge);

	vec_for_each(shard, &merge->shards) {
		plan.schedules += shard->run->schedules.count;
		*vec_add(&origins.shards) =
			(struct shard_record){ shard->number, shard->run->folder,
					       shard->run->header.host, shard->baseline,
					       shard->is_finished };
	}
	err = err ?: recording_append(merge->log, &lead->space);
	err = err ?: recording_append(merge->log, &lead->calibration);
	err = err ?: recording_append(merge->log, &lead->baseline);
	err = err ?: recording_append(merge->log, &plan);
	err = err ?: recording_append(merge->log, &origins);
	vec_free(&origins.shards);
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

/* Ticks and counts are totals over a sample's calls, of which the merged run has one number. */
static void renumber(struct merge *merge, bool is_explored)
{
	const struct shard *shard = merge->copied;
	const struct calibration_record *from = &shard->run->calibration;
	const struct calibration_record *to = &merge->lead->run->calibration;
	double calls = (double)to->calls / (double)from->calls;
	double ticks = calls * to->ticks_per_cycle / from->ticks_per_cycle;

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
	struct samples_record described;
	int err =
		recording_read_samples(record, shard->run->calibration.events.count, &merge->read);

	if (err || recording_part(record) >= MOST_PARTS - shard->first_part)
		return -EBADMSG;
	renumber(merge, is_explored);
	described = recording_describe_samples(record);
	shard->parts = MAX(shard->parts, described.part + 1);
	described.part += shard->first_part;
	err = recording_append_samples(merge->log, &described, &merge->renumbered);
	schema_free(samples_record_schema(), &described);
	return err;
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
	struct end_record end = { .complete = merge->is_complete };
	int err = add_opening(merge) ?: add_schedules(merge);
	u32 parts = 0;

	vec_for_each(shard, &merge->shards) {
		merge->copied = shard;
		shard->first_part = parts;
		err = err ?: log_read(shard->run->folder, true, copy_record, merge);
		parts += shard->parts;
		end.clocks.seconds += shard->run->seconds;
		end.clocks.seconds_in_kernel += shard->run->seconds_in_kernel;
	}
	err = err ?: scales_record(output, merge->log);
	return err ?: recording_append(merge->log, &end);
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
		err = err ?: check_compatible(vec_last(&merge.shards), merge.shards.at);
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
