// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/collector.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "capture/hot_spots.h"
#include "capture/replay.h"

#define MOST_FUNCTIONS 64
#define MOST_CALLS 16 /* of one function */
/* A function is given up when it has this many more refused calls than good ones. */
#define MOST_REFUSALS 3
/* Breakpoints at a call's return address that may be met by the calls within it. */
#define MOST_INNER_RETURNS 2000
/* The program waits no longer than this in all. Replaying at the end takes at most as long. */
#define HELD_SECONDS 1.5
#define HELD_SHARE 0.3
/* Libraries come and go, so the mappings are read again after this many samples. */
#define SURVEY_INTERVAL 64
#define RETURN_BREAKPOINT (THREAD_BREAKPOINTS - 1)

/* What has been captured of a hot spot. */
struct haul {
	size_t spot;
	u64 samples;
	VEC(struct captured_call) calls;
	u64 due, stride; /* in samples of its own */
	u64 accepted, refused;
	const char *reason;
};

struct watch {
	pid_t thread;
	u64 breakpoints[THREAD_BREAKPOINTS];
	size_t spots[THREAD_BREAKPOINTS]; /* that each belongs to */
	u32 turn;			  /* of the breakpoint that gives way next */
	struct captured_call pending;	  /* rehearsed, and now being made by the thread */
	u32 inner_returns;
};

struct collector {
	struct tracee_outcome outcome;
	struct memory memory;
	struct hot_spots spots;
	VEC(struct haul) hauls; /* by spot */
	VEC(struct watch) watches;
	u64 kernel_samples;
	size_t bytes; /* of the calls in all hauls */
};

static struct watch *find_watch(struct collector *collector, pid_t thread)
{
	vec_for_each(watch, &collector->watches)
		if (watch->thread == thread)
			return watch;
	vec_add(&collector->watches)->thread = thread;
	return vec_last(&collector->watches);
}

static void refuse(struct haul *haul, const char *reason)
{
	haul->reason = reason;
	haul->refused++;
	haul->due = haul->samples + haul->stride;
}

/*
 * The length of the run is not known. So a haul that is full loses every other call, and the next
 * ones come half as often: at any moment they are spread evenly over the function's time so far.
 */
static void keep(struct collector *collector, struct haul *haul, struct captured_call *call)
{
	if (haul->calls.count == MOST_CALLS) {
		for (size_t i = 0; i < MOST_CALLS; i += 2) {
			collector->bytes -= captured_call_bytes(&haul->calls.at[i + 1]);
			captured_call_free(&haul->calls.at[i + 1]);
			haul->calls.at[i / 2] = haul->calls.at[i];
		}
		haul->calls.count /= 2;
		haul->stride *= 2;
	}
	collector->bytes += captured_call_bytes(call);
	SWAP(*vec_add(&haul->calls), *call);
	haul->accepted++;
	haul->due = haul->samples + haul->stride;
}

static void end_pending(struct collector *collector, struct watch *watch, const char *reason)
{
	struct haul *haul = &collector->hauls.at[watch->spots[RETURN_BREAKPOINT]];

	if (!reason &&
	    collector->bytes + captured_call_bytes(&watch->pending) > (u64)RECORDING_MAX_MIB << 20)
		reason = "the recording was full";
	if (reason)
		refuse(haul, reason);
	else
		keep(collector, haul, &watch->pending);
	captured_call_free(&watch->pending);
	watch->breakpoints[RETURN_BREAKPOINT] = 0;
}

/* Functions that have been tried leave half of the time to those that have not. */
static bool can_afford(const struct collector *collector, struct haul *haul)
{
	const struct tracee_outcome *outcome = &collector->outcome;
	double allowed = HELD_SECONDS + HELD_SHARE * outcome->seconds;
	bool was_tried = haul->accepted || haul->refused;

	if (outcome->held_seconds < (was_tried ? allowed / 2 : allowed))
		return true;
	if (!was_tried)
		haul->reason = "capturing others took all the time; give the program more to do";
	return false;
}

static bool is_due(const struct collector *collector, struct haul *haul)
{
	return haul->samples >= haul->due && haul->refused < haul->accepted + MOST_REFUSALS &&
	       can_afford(collector, haul);
}

static void begin_pending(struct collector *collector, struct watch *watch, size_t spot)
{
	struct captured_call *call = &watch->pending;
	const char *reason;

	*call = (struct captured_call){ .time = collector->outcome.seconds };
	watch->spots[RETURN_BREAKPOINT] = spot;
	watch->inner_returns = 0;
	reason = replay_rehearse(watch->thread, &collector->memory, call);
	if (reason || !memory_read(&collector->memory, thread_return_slot(&call->entry),
				   &watch->breakpoints[RETURN_BREAKPOINT], sizeof(u64)))
		end_pending(collector, watch, reason ?: "the program ended during the call");
}

static void meet_return(struct collector *collector, struct watch *watch, u64 stack)
{
	if (stack >= thread_stack_after_return(&watch->pending.entry))
		end_pending(collector, watch,
			    replay_compare(watch->thread, &collector->memory, &watch->pending));
	else if (++watch->inner_returns == MOST_INNER_RETURNS)
		end_pending(collector, watch, "it calls itself too often to be followed");
}

static void on_breakpoint(void *context, pid_t thread, const struct thread_registers *registers)
{
	struct collector *collector = context;
	struct watch *watch = find_watch(collector, thread);
	u64 address = thread_instruction(registers);

	if (address == watch->breakpoints[RETURN_BREAKPOINT])
		meet_return(collector, watch, thread_stack(registers));
	for (size_t i = 0; i < RETURN_BREAKPOINT; i++) {
		if (address != watch->breakpoints[i])
			continue;
		watch->breakpoints[i] = 0;
		if (!watch->breakpoints[RETURN_BREAKPOINT] &&
		    is_due(collector, &collector->hauls.at[watch->spots[i]]))
			begin_pending(collector, watch, watch->spots[i]);
	}
	thread_set_breakpoints(thread, watch->breakpoints);
}

static void await_call(struct watch *watch, struct haul *haul, u64 entry)
{
	size_t chosen = watch->turn++ % RETURN_BREAKPOINT;

	for (size_t i = 0; i < RETURN_BREAKPOINT; i++)
		if (watch->breakpoints[i] == entry)
			return;
		else if (!watch->breakpoints[i])
			chosen = i;
	watch->breakpoints[chosen] = entry;
	watch->spots[chosen] = haul->spot;
	if (thread_set_breakpoints(watch->thread, watch->breakpoints))
		return;
	watch->breakpoints[chosen] = 0;
	refuse(haul, "this system offers no hardware breakpoints");
}

static struct haul *count_sample(struct collector *collector, pid_t thread, u64 address, u64 *entry)
{
	struct memory *memory = &collector->memory;
	size_t spot;

	if (collector->spots.samples % SURVEY_INTERVAL == 0 || !memory_mapping_at(memory, address))
		memory_survey(memory, thread);
	spot = hot_spots_count(&collector->spots, memory_mapping_at(memory, address), address,
			       entry);
	if (spot == collector->hauls.count)
		*vec_add(&collector->hauls) = (struct haul){ spot, .stride = 2 };
	collector->hauls.at[spot].samples++;
	return &collector->hauls.at[spot];
}

static void on_sample(void *context, pid_t thread, const struct thread_registers *registers)
{
	struct collector *collector = context;
	struct watch *watch = find_watch(collector, thread);
	const struct hot_spot *spot;
	struct haul *haul;
	u64 entry;

	if (thread_system_call(registers) >= 0) {
		collector->kernel_samples++;
		return;
	}
	if (watch->breakpoints[RETURN_BREAKPOINT] &&
	    thread_stack(registers) > thread_stack_after_return(&watch->pending.entry)) {
		end_pending(collector, watch, "it was left without returning");
		thread_set_breakpoints(thread, watch->breakpoints);
	}
	haul = count_sample(collector, thread, thread_instruction(registers), &entry);
	spot = &collector->spots.all.at[haul->spot];
	if (hot_spot_matters(&collector->spots, spot) && !hot_spot_obstacle(spot) &&
	    is_due(collector, haul))
		await_call(watch, haul, entry);
}

static void on_thread_end(void *context, pid_t thread)
{
	struct collector *collector = context;
	struct watch *watch = find_watch(collector, thread);

	captured_call_free(&watch->pending);
	*watch = collector->watches.at[--collector->watches.count];
}

static void forget_threads(struct collector *collector)
{
	vec_for_each(watch, &collector->watches)
		captured_call_free(&watch->pending);
	vec_free(&collector->watches);
}

static void on_program(void *context, pid_t process)
{
	struct collector *collector = context;

	forget_threads(collector);
	memory_open(&collector->memory, process);
}

static void add_function(const struct collector *collector, struct haul *haul,
			 struct recording *recording)
{
	const struct hot_spot *spot = &collector->spots.all.at[haul->spot];
	struct hot_function *function = vec_add(&recording->profile.functions);
	const char *reason;

	hot_spot_describe(&collector->spots, spot, function);
	vec_for_each(call, &haul->calls) {
		reason = replay_check(call);
		if (reason) {
			refuse(haul, reason);
			continue;
		}
		call->function = recording->profile.functions.count - 1;
		SWAP(*vec_add(&recording->calls), *call);
		function->calls++;
	}
	function->captured = function->calls;
	function->refused_calls = haul->refused;
	reason = hot_spot_obstacle(spot) ?: haul->reason;
	if (!reason && !function->captured)
		reason =
			"it was not called again once it was seen to be hot; if one call does all the "
			"work, move the body of its loop into a function that is not inlined";
	function->reason = reason ? xstrdup(reason) : NULL;
	recording->profile.captured_share += function->captured * function->share;
}

static int hotter_first(const void *left, const void *right)
{
	const struct haul *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->spot, b->spot);
}

static void conclude(struct collector *collector, const char *program, struct recording *recording)
{
	const struct tracee_outcome *outcome = &collector->outcome;

	recording->profile = (struct program_profile){
		.program = xstrdup(program),
		.seconds = outcome->seconds,
		.exit_status = process_shell_status(outcome->status),
		.signal = WIFSIGNALED(outcome->status) ? WTERMSIG(outcome->status) : 0,
		.threads = outcome->threads,
		.has_children = outcome->has_children,
		.was_ended = outcome->was_ended,
		.samples = collector->spots.samples,
		.kernel_samples = collector->kernel_samples,
	};
	vec_sort(&collector->hauls, hotter_first);
	vec_for_each(haul, &collector->hauls)
		if (recording->profile.functions.count < MOST_FUNCTIONS &&
		    hot_spot_matters(&collector->spots, &collector->spots.all.at[haul->spot]))
			add_function(collector, haul, recording);
}

static void collector_free(struct collector *collector)
{
	vec_for_each(haul, &collector->hauls) {
		vec_for_each(call, &haul->calls)
			captured_call_free(call);
		vec_free(&haul->calls);
	}
	vec_free(&collector->hauls);
	forget_threads(collector);
	hot_spots_free(&collector->spots);
	memory_close(&collector->memory);
}

int collector_run(const struct tracee_options *options, struct recording *recording)
{
	struct collector collector = { 0 };
	struct tracee_observer observer = { on_sample, on_breakpoint, on_thread_end, on_program,
					    &collector };
	int err = tracee_run(options, &observer, &collector.outcome);

	*recording = (struct recording){ .directory = getcwd(NULL, 0) ?: xstrdup("") };
	for (char *const *word = options->argv; *word; word++)
		words_add(&recording->command, *word);
	if (!err)
		conclude(&collector, options->argv[0], recording);
	collector_free(&collector);
	return err;
}
