// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/replay.h"

#include <sys/mman.h>

#include "capture/stage.h"

#define STACK_MAX_BYTES (UINT64_C(8) << 20)
/* How far the mappings of a process may grow. Its stack has few places to choose from. */
#define GROWTH_BYTES (UINT64_C(2) << 30)
/* A call that only just met the limit when it was captured must still replay. */
#define REPLAY_MAX_SECONDS (4 * CALL_MAX_SECONDS)

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

static const char too_long[] = "one call takes more than " TEXT_OF(CALL_MAX_SECONDS) " s";
static const char no_stage[] = "Linux refused to set up a process to replay it in";

static const char *const stop_reasons[] = {
	[STAGE_RETURNED] = NULL,
	[STAGE_LACKS_PAGE] = "on replay it touches memory that was not captured",
	[STAGE_SYSTEM_CALL] = "it makes system calls",
	[STAGE_OVERTIME] = too_long,
	[STAGE_CRASHED] = "it crashes or raises a signal when it runs alone",
};

/* The main thread's stack grows, so it may reach below its mapping. */
static u64 find_stack_floor(const struct memory *memory, u64 top)
{
	const struct mapping *stack = memory_mapping_at(memory, top);
	u64 floor = top - MIN(top, STACK_MAX_BYTES);

	if (!stack)
		return top;
	if (!equals(stack->name, "[stack]"))
		return MAX(floor, stack->start);
	return stack == memory->mappings.at ? floor : MAX(floor, stack[-1].end);
}

static const char *fetch_page(struct stage *stage, const struct memory *memory,
			      struct captured_call *call, u64 address)
{
	const struct mapping *mapping = memory_mapping_at(memory, address);
	struct call_page *page;

	if (call->touched.count == CALL_MAX_PAGES)
		return "one call touches more than " TEXT_OF(CALL_MAX_MIB) " MiB";
	if (!mapping && !captured_call_is_scratch(call, address))
		return stop_reasons[STAGE_CRASHED];
	if (mapping && starts_with(mapping->name, "[vvar"))
		return "it reads the clock";
	page = vec_add(&call->touched);
	page->address = address - address % CALL_PAGE_BYTES;
	page->protection = mapping ? mapping->protection : PROT_READ | PROT_WRITE;
	if (mapping && !memory_read(memory, page->address, page->bytes, sizeof(page->bytes)))
		return "it touches memory that cannot be copied";
	return stage_add_page(stage, page) ? NULL : no_stage;
}

static bool read_changes(const struct stage *stage, const struct captured_call *call,
			 struct call_pages *changed)
{
	vec_for_each(before, &call->touched) {
		struct call_page after = { before->address, before->protection };

		if (!(before->protection & PROT_WRITE))
			continue;
		if (!memory_read(&stage->memory, after.address, after.bytes, sizeof(after.bytes)))
			return false;
		for (size_t i = 0; i < CALL_PAGE_BYTES; i++)
			if (captured_call_is_scratch(call, after.address + i))
				after.bytes[i] = before->bytes[i];
		if (memcmp(after.bytes, before->bytes, CALL_PAGE_BYTES) != 0)
			*vec_add(changed) = after;
	}
	return true;
}

static const char *rehearse_on(struct stage *stage, const struct memory *memory,
			       struct captured_call *call)
{
	u64 address = thread_return_slot(&call->entry);
	const char *reason = fetch_page(stage, memory, call, address);
	enum stage_stop stop;

	if (reason || !stage_enter(stage, call))
		return reason ?: no_stage;
	while ((stop = stage_run(stage, &address)) == STAGE_LACKS_PAGE) {
		reason = fetch_page(stage, memory, call, address);
		if (reason)
			return reason;
	}
	if (stop != STAGE_RETURNED)
		return stop_reasons[stop];
	if (!thread_read_result(stage->child, &call->result) ||
	    !read_changes(stage, call, &call->changed))
		return no_stage;
	return NULL;
}

const char *replay_rehearse(pid_t thread, struct memory *memory, struct captured_call *call)
{
	struct stage stage;
	const char *reason;

	if (!thread_read(thread, &call->entry) || !thread_read_vectors(thread, &call->vectors))
		return "its registers cannot be read";
	memory_survey(memory, thread);
	call->stack_floor = find_stack_floor(memory, thread_stack(&call->entry));
	reason =
		stage_open(&stage, CALL_MAX_SECONDS) ? rehearse_on(&stage, memory, call) : no_stage;
	stage_close(&stage);
	return reason;
}

static bool has_result(pid_t thread, const struct captured_call *call)
{
	struct thread_result result;

	return thread_read_result(thread, &result) &&
	       memcmp(&result, &call->result, sizeof(result)) == 0;
}

/* The page's other bytes may be another thread's, or Linux's. */
static bool has_writes(const struct memory *memory, const struct call_page *before,
		       const struct call_page *after)
{
	u8 actual[CALL_PAGE_BYTES];

	if (!memory_read(memory, after->address, actual, sizeof(actual)))
		return false;
	for (size_t i = 0; i < CALL_PAGE_BYTES; i++)
		if (after->bytes[i] != before->bytes[i] && after->bytes[i] != actual[i])
			return false;
	return true;
}

const char *replay_compare(pid_t thread, const struct memory *memory,
			   const struct captured_call *call)
{
	const struct call_page *before = call->touched.at;

	if (!has_result(thread, call))
		return "its result depends on more than its memory, such as a clock or another thread";
	vec_for_each(after, &call->changed) {
		while (before->address != after->address)
			before++;
		if (!has_writes(memory, before, after))
			return "its writes depend on more than its memory, such as a clock or another thread";
	}
	return NULL;
}

static const char *check_on(struct stage *stage, const struct captured_call *call)
{
	struct call_pages changed = { 0 };
	enum stage_stop stop;
	bool is_same;
	u64 unused;

	vec_for_each(page, &call->touched)
		if (!stage_add_page(stage, page))
			return no_stage;
	if (!stage_enter(stage, call))
		return "its registers do not fit this processor";
	stop = stage_run(stage, &unused);
	if (stop != STAGE_RETURNED)
		return stop_reasons[stop];
	if (!has_result(stage->child, call))
		return "on replay it gives another result";
	is_same = read_changes(stage, call, &changed) && changed.count == call->changed.count &&
		  (!changed.count ||
		   memcmp(changed.at, call->changed.at, changed.count * sizeof(*changed.at)) == 0);
	vec_free(&changed);
	return is_same ? NULL : "on replay it writes something else";
}

const char *replay_check(const struct captured_call *call)
{
	struct stage stage;
	const char *reason =
		stage_open(&stage, REPLAY_MAX_SECONDS) ? check_on(&stage, call) : no_stage;

	stage_close(&stage);
	return reason;
}

bool replay_is_crowded(const struct captured_call *call, const struct memory *own)
{
	const struct mapping *stack = memory_mapping_at(own, (uintptr_t)__builtin_frame_address(0));

	vec_for_each(mapping, &own->mappings) {
		bool is_near_stack = stack && mapping->start + GROWTH_BYTES > stack->start;
		u64 margin =
			is_near_stack ? STACK_MAX_BYTES : MIN(GROWTH_BYTES, mapping->start / 2);

		vec_for_each(page, &call->touched)
			if (page->address + margin >= mapping->start &&
			    page->address < mapping->end + margin)
				return true;
	}
	return false;
}
