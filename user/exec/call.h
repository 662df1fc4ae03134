/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One real call of a function: all that it started from, and all that it left. */
#ifndef ORDO_EXEC_CALL_H
#define ORDO_EXEC_CALL_H

#include "target/thread.h"

#define CALL_PAGE_BYTES 4096
#define CALL_MAX_MIB 32
#define CALL_MAX_PAGES ((CALL_MAX_MIB << 20) / CALL_PAGE_BYTES)
#define CALL_MAX_SECONDS 0.5 /* of processor time */

struct call_page {
	u64 address;
	u64 protection; /* as for mmap */
	u8 bytes[CALL_PAGE_BYTES];
};

struct call_pages {
	struct call_page *at;
	size_t count, room;
};

struct captured_call {
	u64 function; /* its index in the profile */
	double time;  /* seconds into the run */
	struct thread_registers entry;
	struct buffer vectors;
	/* From here up to the caller's stack pointer is scratch space, which is no result. */
	u64 stack_floor;
	struct call_pages touched; /* at the entry: code, stack, heap and thread-local data alike */
	struct call_pages changed; /* at the return; in the same order */
	struct thread_result result;
};

static inline bool captured_call_is_scratch(const struct captured_call *call, u64 address)
{
	return address >= call->stack_floor && address < thread_stack_after_return(&call->entry);
}

static inline size_t captured_call_bytes(const struct captured_call *call)
{
	return (call->touched.count + call->changed.count) * sizeof(struct call_page);
}

static inline void captured_call_free(struct captured_call *call)
{
	buffer_free(&call->vectors);
	vec_free(&call->touched);
	vec_free(&call->changed);
}

#endif
