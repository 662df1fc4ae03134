/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code around the timed calls, the same under every backend. One run of it is: the canary,
 * the warm-up calls, the timed calls, the canary again, the metronome.
 */
#ifndef ORDO_EXEC_STUB_H
#define ORDO_EXEC_STUB_H

#include "exec/arguments.h"

#define STUB_ENTRY "ordo.stub"
#define STUB_INPUT "ordo.input"
#define STUB_OUTPUT "ordo.output"
#define STUB_COUNTER_TABLE "ordo.counters"
#define STUB_SCRATCH_SECTION ".ordo_scratch"
/* Cycles in one round of the calibration chain. */
#define STUB_CHAIN_CYCLES 256
/* The canary's loop, in rounds and in issue slots for each. */
#define STUB_CANARY_ROUNDS 384
#define STUB_CANARY_SLOTS 47

/* Versions of the loop that makes the calls. The first is the leanest. */
#define STUB_CALLERS 8

struct stub_input {
	u64 warmup, calls;
	u64 chain_rounds; /* if not 0, dependent additions are timed instead of calls */
	u64 caller;
};

/* Only the part that the return type covers means anything. */
struct stub_result {
	u64 rax, rdx;
	u64 xmm0[2], xmm1[2]; /* a long double goes to the first */
	u64 preserved;	      /* a sum over the registers that a callee must leave alone */
};

/* Times are in ticks of the time-stamp counter. */
struct stub_output {
	u64 warmup_start, warmup_end, start, end;
	u64 canary_before, canary_after, metronome;
	u64 uninterrupted; /* 1, unless the kernel returned to user mode during the timed calls */
	struct stub_result result;
};

#define STUB_COUNTERS 16

/* Filled by the backend. The first counter is read nearest to the calls. */
struct stub_counters {
	/* The module knows this much of the layout. */
	u64 count;
	struct {
		u64 selector; /* for rdpmc */
		u64 value;    /* the stub leaves the later reading less the earlier one */
	} at[STUB_COUNTERS];

	/* A counter with a file is perf's. Its page, if it has one, gives the selector. */
	struct {
		u64 fd, page;
	} perf[STUB_COUNTERS];
	u64 failed; /* a file gave no reading */
};

struct stub_options {
	const struct arguments *arguments;
	enum value_type returns;
	bool latency; /* each call waits for the last to finish */
};

/*
 * An object with the stub, which calls the undefined symbol STUB_CALLEE, and with weak versions of
 * what compilers call unasked: memcpy, memmove, memset and __tls_get_addr.
 */
int stub_assemble(const struct stub_options *options, struct object **object);
#define STUB_CALLEE "ordo.callee"

#endif
