// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/itinerary.h"

#include <sys/mman.h>
#include <unistd.h>

#include "exec/fault.h"
#include "exec/sandbox.h"
#include "exec/stepper.h"
#include "target/target.h"

#define MOST_PLACES 100000
/* No further call is begun after so many traps, which take some microseconds each. */
#define ENOUGH_TRAPS 150000
/* Visits between signs of life for the sandbox's timeout. */
#define HEARTBEAT 1024

struct sighting {
	u64 address;
	u8 bytes[INSN_MAX_LENGTH], length;
};

/* Shared with the child. */
struct diary {
	struct sighting places[MOST_PLACES];
	u64 place_count, whole_visits;
	double calls;
	enum stepper_ending ending;
	struct visit visits[];
};

struct follower {
	struct harness *harness;
	struct diary *diary;
	u64 most, count;
	struct snapshot snapshot;

	struct sandbox *sandbox;
	struct table addresses;
	u64 calls_left;
	double weight;
};

static u64 access_of(const struct influence *influence, const struct register_file *registers)
{
	for (size_t i = 0; i < influence->span_count; i++) {
		u64 address = span_address(&influence->spans[i], registers);

		if (address > UNKNOWN_MEMORY)
			return address;
	}
	return 0;
}

static bool see(void *context, u64 address, const struct influence *influence,
		const struct register_file *registers)
{
	struct follower *follower = context;
	struct diary *diary = follower->diary;
	u32 number = table_add(&follower->addresses, &address);

	if (number == MOST_PLACES || follower->count == follower->most)
		return false;
	if (number == diary->place_count) {
		diary->places[diary->place_count++] =
			(struct sighting){ address, .length = influence->length };
		memcpy(diary->places[number].bytes, image_pointer(address), influence->length);
	}
	diary->visits[follower->count] =
		(struct visit){ number, follower->count == diary->whole_visits,
				access_of(influence, registers) };
	if (++follower->count % HEARTBEAT == 0)
		follower->sandbox->status->calls++;
	return true;
}

static bool goes_on(void *context, u64 traps)
{
	struct follower *follower = context;

	follower->diary->whole_visits = follower->count;
	follower->diary->calls += follower->weight;
	return --follower->calls_left && traps < ENOUGH_TRAPS;
}

static void finish(void *context, enum stepper_ending ending, u64 traps)
{
	struct follower *follower = context;

	follower->diary->ending = ending;
	sandbox_write(follower->sandbox, &(u8){ 0 }, 1);
	_exit(EXIT_SUCCESS);
}

/* One sample on each window, since a predictor meets them all before it meets one again. */
static void serve(struct sandbox *sandbox, void *context)
{
	struct follower *follower = context;
	const struct runner *runner = harness_runner(follower->harness);
	const struct workload *workload = runner->workload;
	struct stub_input input = { .calls = harness_calibration(follower->harness)->calls };
	u64 turns = MAX(workload->rotation.windows, 2) - 1;

	follower->sandbox = sandbox;
	follower->calls_left = turns * input.calls;
	stepper_arm(&runner->linked.image, link_address_of(&runner->linked, workload->entry),
		    UINT64_MAX, (struct stepper_observer){ see, finish, follower, goes_on });
	for (u64 turn = 0; turn < turns; turn++) {
		snapshot_restore(&follower->snapshot);
		workload_choose_windows(workload, turn, &input);
		follower->weight = workload_window_weight(workload, input.window);
		*(struct stub_input *)image_pointer(runner->linked.stub_input) = input;
		sandbox_call(sandbox, sandbox->image->entry);
	}
}

static bool run_child(struct follower *follower, struct buffer *why_not)
{
	struct backend_options options = harness_further_options(follower->harness).backend_options;
	const struct runner *runner = harness_runner(follower->harness);
	struct sandbox sandbox;
	struct fault fault;
	int err = sandbox_start(&sandbox, &runner->linked.image,
				&(struct sandbox_options){ -1, options.timeout, false, serve,
							   follower, &follower->snapshot });

	err = err ?: sandbox_receive(&sandbox, &(u8){ 0 }, 1, &fault);
	sandbox_stop(&sandbox);
	if (err == -EFAULT) {
		buffer_printf(why_not, "followed step by step, it ");
		fault_describe(runner, &fault, why_not);
	} else if (err) {
		buffer_printf(why_not, "no process could be started to follow it: %s",
			      strerror(-err));
	}
	return !err;
}

/* The kernel's own code could have written to the diary, so nothing in it is taken on trust. */
static bool read_diary(const struct diary *diary, u64 most, struct itinerary *itinerary)
{
	for (u64 i = 0; i < MIN(diary->whole_visits, most); i++) {
		struct visit visit = diary->visits[i];

		if (visit.stop == itinerary->stops.count && visit.stop < MOST_PLACES) {
			const struct sighting *place = &diary->places[visit.stop];
			struct stop *stop = vec_add(&itinerary->stops);

			stop->address = place->address;
			if (!isa.decode(place->bytes, MIN(place->length, INSN_MAX_LENGTH),
					&stop->insn))
				return false;
		}
		if (visit.stop >= itinerary->stops.count)
			return false;
		itinerary->stops.at[visit.stop].visits++;
		vec_push(&itinerary->visits, visit);
	}
	itinerary->calls = diary->calls;
	return itinerary->visits.count && itinerary->calls > 0;
}

static void blame_ending(const struct diary *diary, u64 most, struct buffer *why_not)
{
	if (diary->ending != STEPPER_GAVE_UP)
		buffer_printf(why_not, "it runs an instruction that ordo does not know");
	else if (diary->place_count == MOST_PLACES)
		buffer_printf(why_not, "one call runs over %d different instructions", MOST_PLACES);
	else
		buffer_printf(why_not,
			      "one call runs over %" PRIu64 " instructions; raise --follow, or "
			      "measure a smaller input",
			      most);
}

bool itinerary_follow(struct harness *harness, u64 most, struct itinerary *itinerary,
		      struct buffer *why_not)
{
	size_t size = sizeof(struct diary) + most * sizeof(struct visit);
	struct follower follower = { harness,
				     mmap(NULL, size, PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
				     most, .addresses.key_size = sizeof(u64) };
	bool is_followed;

	*itinerary = (struct itinerary){ 0 };
	if (follower.diary == MAP_FAILED) {
		buffer_printf(why_not, "there is no memory to follow it; lower --follow");
		return false;
	}
	is_followed = run_child(&follower, why_not);
	if (is_followed && !read_diary(follower.diary, most, itinerary)) {
		blame_ending(follower.diary, most, why_not);
		is_followed = false;
	}
	munmap(follower.diary, size);
	if (!is_followed)
		itinerary_free(itinerary);
	return is_followed;
}

void itinerary_free(struct itinerary *itinerary)
{
	vec_free(&itinerary->stops);
	vec_free(&itinerary->visits);
}
