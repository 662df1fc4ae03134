// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replicas load from the same cache lines: all of them at once, and one by one those of the longest
 * chain of loads that each need the last for their address. Controls do so within one page.
 */
#include <math.h>

#include "analyze/inquiry.h"
#include "target/replica.h"
#include "target/target.h"

/* Every first-level cache holds this much, and a line that is among so many recent ones. */
#define SURELY_CACHED (24 << 10)
#define RECENT_LINES 128
#define MOST_BYTES ((u64)512 << 20)
#define FEWEST_LOADS 4096
#define SHORTEST_CHAIN 16
/* Over its control, for a replica to have missed the cache. */
#define LEAST_SLOWDOWN 1.3
#define MOST_CITED 4
#define NO_ACCESS UINT32_MAX

struct replay {
	u32 replica, control;
	double scale; /* from their cycles to those of a call; 0 if there is no replay */
	u64 loads;
};

struct plan {
	u64 bytes, spread; /* of its lines, and of its pages */
	struct replay stream, chase;
	u64 by_stop[]; /* accesses to lines that are not recent */
};

/* One to a line that is not recent. */
struct access {
	u32 offset;
	u32 depth, parent; /* in its chain */
};

struct survey {
	VEC(struct access) accesses;
	u32 deepest;
	u32 sources[REG_LIMIT]; /* the deepest access that each register is computed from */
	u64 recent[RECENT_LINES];
	struct table lines, pages;
};

static u32 depth_of(const struct survey *survey, u32 access)
{
	return access < survey->accesses.count ? survey->accesses.at[access].depth : 0;
}

static u32 deepest_source(const struct survey *survey, const struct insn *insn, u8 role)
{
	u32 deepest = NO_ACCESS;

	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
		if ((use->role & role) &&
		    depth_of(survey, survey->sources[use->reg]) > depth_of(survey, deepest))
			deepest = survey->sources[use->reg];
	return deepest;
}

/* Pages keep the order in which they are first touched, and close up. */
static bool note_access(struct survey *survey, const struct insn *insn, u64 address)
{
	u64 line = address / CACHE_LINE, page = address / IMAGE_PAGE;
	u32 parent = deepest_source(survey, insn, USE_ADDRESS);

	if (!address || survey->recent[line % RECENT_LINES] == line)
		return false;
	survey->recent[line % RECENT_LINES] = line;
	table_add(&survey->lines, &line);
	vec_push(&survey->accesses,
		 ((struct access){ table_add(&survey->pages, &page) * IMAGE_PAGE +
					   address % IMAGE_PAGE,
				   depth_of(survey, parent) + 1, parent }));
	return true;
}

static void take_survey(const struct itinerary *itinerary, struct plan *plan, struct survey *survey)
{
	vec_for_each(visit, &itinerary->visits) {
		const struct insn *insn = &itinerary->stops.at[visit->stop].insn;
		u32 source;

		if (visit->starts_call)
			memset(survey->sources, 0xff, sizeof(survey->sources));
		source = deepest_source(survey, insn, USE_READ | USE_MERGE);
		if (note_access(survey, insn, visit->access)) {
			u32 own = survey->accesses.count - 1;

			plan->by_stop[visit->stop]++;
			if (insn->loads && depth_of(survey, own) > depth_of(survey, source))
				source = own;
		}
		if (depth_of(survey, source) > depth_of(survey, survey->deepest))
			survey->deepest = source;
		for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
			if ((use->role & USE_WRITE) && use->reg != isa.stack_pointer)
				survey->sources[use->reg] = source;
	}
}

static struct replay write_replay(const struct inquiry *inquiry, const u32 *offsets, size_t count,
				  bool chained)
{
	size_t repeats = (FEWEST_LOADS + count - 1) / MAX(count, 1), total = repeats * count;
	struct replay replay = { .scale = 1 / (inquiry->itinerary->calls * (double)repeats),
				 count };
	u32 *repeated = xcalloc(total, sizeof(u32));

	for (size_t i = 0; i < total; i++)
		repeated[i] = offsets[i % count];
	replay.replica = inquiry_add_replica(inquiry);
	vec_last(&inquiry->replicas->all)->is_cold = repeats == 1;
	replica_print_accesses(repeated, total, chained, &inquiry->replicas->assembly);
	for (size_t i = 0; i < total; i++)
		repeated[i] %= IMAGE_PAGE;
	replay.control = inquiry_add_replica(inquiry);
	replica_print_accesses(repeated, total, chained, &inquiry->replicas->assembly);
	free(repeated);
	return replay;
}

static void write_replays(const struct inquiry *inquiry, const struct survey *survey,
			  struct plan *plan)
{
	u32 *offsets = xcalloc(survey->accesses.count, sizeof(u32));
	u32 depth = depth_of(survey, survey->deepest);

	inquiry->replicas->memory_bytes = MAX(inquiry->replicas->memory_bytes, plan->spread);
	for (size_t i = 0; i < survey->accesses.count; i++)
		offsets[i] = survey->accesses.at[i].offset;
	plan->stream = write_replay(inquiry, offsets, survey->accesses.count, false);
	for (u32 i = survey->deepest; i != NO_ACCESS; i = survey->accesses.at[i].parent)
		offsets[depth_of(survey, i) - 1] = survey->accesses.at[i].offset;
	if (depth >= SHORTEST_CHAIN)
		plan->chase = write_replay(inquiry, offsets, depth, true);
	free(offsets);
}

static void *plan(const struct inquiry *inquiry)
{
	const struct itinerary *itinerary = inquiry->itinerary;
	struct plan *plan = xcalloc(1, sizeof(*plan) + itinerary->stops.count * sizeof(u64));
	struct survey survey = { .deepest = NO_ACCESS,
				 .lines.key_size = sizeof(u64),
				 .pages.key_size = sizeof(u64) };

	take_survey(itinerary, plan, &survey);
	plan->bytes = survey.lines.count * CACHE_LINE;
	plan->spread = survey.pages.count * IMAGE_PAGE;
	if (plan->bytes > SURELY_CACHED && plan->spread <= MOST_BYTES)
		write_replays(inquiry, &survey, plan);
	vec_free(&survey.accesses);
	table_free(&survey.lines);
	table_free(&survey.pages);
	return plan;
}

/* 0 unless it missed the cache. */
static double cycles_of(const struct inquiry *inquiry, const struct replay *replay)
{
	double cycles = replay->scale ? inquiry_replica(inquiry, replay->replica)->cycles : 0;

	return cycles && cycles > LEAST_SLOWDOWN * inquiry_replica(inquiry, replay->control)->cycles
		       ? cycles * replay->scale
		       : 0;
}

static void cite_accesses(const struct inquiry *inquiry, const struct plan *plan,
			  struct bound_record *bound)
{
	u64 most = 0;

	for (u32 i = 0; i < inquiry->itinerary->stops.count; i++)
		most = MAX(most, plan->by_stop[i]);
	for (u32 i = 0; i < inquiry->itinerary->stops.count; i++)
		if (4 * plan->by_stop[i] > most && bound->instructions.count < MOST_CITED)
			inquiry_cite(inquiry, i, NAN, bound);
}

static void conclude(const struct inquiry *inquiry, const void *context, struct bound_record *bound)
{
	const struct plan *plan = context;
	double stream = cycles_of(inquiry, &plan->stream), chase = cycles_of(inquiry, &plan->chase);
	double kilobytes = ceil((double)plan->bytes / 1024);

	bound->cycles = plan->spread > MOST_BYTES ? NAN : fmax(stream, chase);
	if (plan->spread > MOST_BYTES)
		bound->text =
			xasprintf("it touches over %" PRIu64 " MiB of pages, too many to replay",
				  MOST_BYTES >> 20);
	else if (!plan->stream.scale)
		bound->text = xasprintf("the %.0f KiB that it touches fit the first-level cache",
					kilobytes);
	else if (!bound->cycles)
		bound->text = xasprintf("its %.0f KiB load as fast as one page does", kilobytes);
	else if (chase > stream)
		bound->text =
			xasprintf("%.0f loads within %.0f KiB that each need the last for their "
				  "address, alone",
				  (double)plan->chase.loads / inquiry->itinerary->calls, kilobytes);
	else
		bound->text =
			xasprintf("loading the same %.0f KiB in the same order, alone", kilobytes);
	if (bound->cycles > 0)
		cite_accesses(inquiry, plan, bound);
}

/* Physical addresses differ, and with them what the outer caches hold. */
const struct limit_ops limit_memory = { LIMIT_MEMORY, 0.5, plan, conclude };
