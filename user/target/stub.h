/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code around the timed calls, the same under every backend and in linked programs. One run of
 * it is: the canary, the warm-up calls, the timed calls, the canary again, the metronome. Where
 * inputs rotate, it refills them before the warm-up and again before the timed calls.
 */
#ifndef ORDO_TARGET_STUB_H
#define ORDO_TARGET_STUB_H

#include "base/buffer.h"
#include "object/signature.h"

#define STUB_ENTRY "ordo.stub"
#define STUB_INPUT "ordo.input"
#define STUB_OUTPUT "ordo.output"
#define STUB_COUNTER_TABLE "ordo.counters"
#define STUB_SCRATCH_SECTION ".ordo_scratch"
/* Symbols that it needs. The number of an argument follows the last. */
#define STUB_CALLEE "ordo.callee"
#define STUB_PREPARE "ordo.prepare"
#define STUB_CALLER_TABLE "ordo.callers"
#define STUB_POOL "ordo.pool"
#define STUB_ARGUMENT "ordo.argument."

#define STUB_MAX_ARGUMENTS 32
/* Cycles in one round of the calibration chain. */
#define STUB_CHAIN_CYCLES 256

/* Versions of the loop that makes the calls. The first is the leanest. */
#define STUB_CALLERS 8

struct stub_input {
	u64 warmup, calls;
	u64 chain_rounds; /* if not 0, dependent additions are timed instead of calls */
	u64 caller;
	u64 warmup_window, window; /* of the pool */
};

/* Only the part that the return type covers means anything. */
struct stub_result {
	u64 integers[2];
	u64 vectors[2][2]; /* a long double goes to the first */
	u64 preserved;	   /* a sum over the registers that a callee must leave alone */
};

/* Times are in ticks of the time-stamp counter. */
struct stub_output {
	u64 warmup_start, warmup_end, start, end;
	u64 canary_before, canary_after, metronome;
	u64 uninterrupted; /* 1, unless the kernel returned to user mode during the timed calls */
	struct stub_result result;
};

#define STUB_PAGE_BYTES 4096

/* Where captured calls are replayed, the pool starts with one of these for each window. */
struct stub_call {
	u64 vectors[8][2], integers[7];
	u64 stack;	       /* before the call is made */
	u64 control;	       /* of floating point */
	u64 junk, junk_bytes;  /* the part of the program's stack that is zeroed afterwards */
	u64 pages, page_count; /* that are put in place first; an offset in the pool */
};

struct stub_page {
	u8 bytes[STUB_PAGE_BYTES];
	_Alignas(64) u64 address;
};

#define STUB_COUNTERS 16

/* Filled by the backend. The first counter is read nearest to the calls. */
struct stub_counters {
	/* The module knows this much of the layout. */
	u64 count;
	struct {
		u64 selector; /* for the instruction that reads it */
		u64 value;    /* the stub leaves the later reading less the earlier one */
	} at[STUB_COUNTERS];

	/* A counter with a file is perf's. Its page, if it has one, gives the selector. */
	struct {
		u64 fd;
		void *page;
	} perf[STUB_COUNTERS];
	u64 failed; /* a file gave no reading */
};

struct stub_argument {
	enum {
		STUB_INTEGER,
		STUB_REAL,
		STUB_POINTER, /* to its symbol */
		STUB_LOADED,  /* the word at its symbol */
	} kind;
	u64 bits;	  /* of a constant, as its register holds them */
	u64 stride;	  /* the call that has N more after it adds N times this to the symbol */
	u64 refill_bytes; /* its part of a window of the pool */
};

struct stub_options {
	struct stub_argument arguments[STUB_MAX_ARGUMENTS];
	size_t argument_count;
	enum value_type returns;
	bool latency;  /* each call waits for the last to finish */
	bool prepares; /* a refill calls STUB_PREPARE... */
	bool seeds;    /* ...after seeding rand() and its kin with the window */
	/*
	 * For an ordinary program, whose STUB_CALLER_TABLE has functions that make as many calls as
	 * their argument says. Otherwise the stub has callers of its own, and weak versions of what
	 * compilers call unasked: memcpy, memmove, memset and __tls_get_addr.
	 */
	bool is_hosted;
	bool replays;	      /* the calls are the pool's, and not made of `arguments` */
	bool replays_vectors; /* some of their arguments may be in vector registers */
};

/* Appends the stub's assembly. */
void stub_print(const struct stub_options *options, struct buffer *text);
/* The most cycles that the canary can take on a core that is not shared; may be infinite. */
double stub_slowest_quiet_canary(void);
/* A C statement that waits for all earlier instructions. */
extern const char stub_fence[];

#endif
