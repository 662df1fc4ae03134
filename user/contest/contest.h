/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One kernel built in several ways, each verified against the first and then timed beside it. */
#ifndef ORDO_CONTEST_CONTEST_H
#define ORDO_CONTEST_CONTEST_H

#include "base/random.h"
#include "toolchain/compile.h"
#include "contest/compare.h"
#include "search/data_choice.h"
#include "search/placement.h"

#define CONTEST_EXERCISES 34 /* at most */

/* How a contender's build differs from the baseline's. All but the name may be NULL. */
struct recipe {
	const char *name;
	const char *cc;
	const char *flags;  /* after the baseline's */
	const char *file;   /* takes the place of the one that defines the function */
	const char *passes; /* LLVM's whole pipeline for that file */
	bool shows_errors;  /* of the compiler */
};

enum standing {
	STANDING_VERIFIED,
	STANDING_WRONG,
	STANDING_CRASHED,
	STANDING_HUNG,
	STANDING_UNBUILT,
};

struct contender {
	char *name;
	enum standing standing;
	struct buffer why; /* unless it is verified */
	struct words unchecked;
	/* An earlier one with the same objects, which is verified and timed for both; or NULL. */
	const struct contender *twin;

	struct compile_options built_with; /* owns `cc`, `cflags` and `passes` */
	struct program program;
	struct function *function;
	struct workload workload;
	struct harness *harness; /* while it is being timed */
	struct placements placements;

	struct interval cost, gain; /* NaN until it is ranked */
};

struct contest {
	/* Set by the caller. The tolerance is taken over, and the rest is borrowed. */
	const struct words *files;
	const char *function; /* whose placement is chosen */
	struct compile_options compile;
	struct workload_options workload;
	struct harness_options options;
	struct data_choice data;
	struct tolerance tolerance;
	struct random random;

	size_t kernel; /* the file that defines the function */
	struct calibration calibration;
	struct sampler *sampler;
	struct workload fixed; /* the baseline's, without its rotation */
	enum core_state state; /* that the latest ranking is for */
	size_t exercise_count;
	struct exercise exercises[CONTEST_EXERCISES];
	struct state expected[CONTEST_EXERCISES];
	VEC(struct contender *) contenders; /* the baseline first */
};

/* Builds and runs the baseline. Call contest_free even if it fails. */
int contest_open(struct contest *contest);
/* Builds and verifies one more contender. Whatever goes wrong is its standing. */
struct contender *contest_enter(struct contest *contest, const struct recipe *recipe);
/* Places and times the verified contenders, and fills their costs and gains. */
int contest_rank(struct contest *contest);
/* The fastest verified contender. */
struct contender *contest_winner(const struct contest *contest);
void contest_free(struct contest *contest);

/* Whether the kernel's file is C or C++; or else IR. */
bool contest_has_source(const struct contest *contest);
bool contest_has_ir(const struct contest *contest);
/* The kernel's IR, with none of LLVM's passes run on it. Nothing is reported. */
bool contest_make_ir(const struct contest *contest, struct buffer *ir);

/* For contenders that are not entered. Takes over `kernel`, which may be NULL. */
struct contender *contender_build(const struct contest *contest, const struct recipe *recipe,
				  struct object *kernel);
void contender_verify(const struct contest *contest, struct contender *contender);
/* Starts the process in which it is timed. Failing to is its standing. */
void contender_start(const struct contest *contest, struct contender *contender, u64 layout_seed);
void contender_stop(struct contender *contender);
/* Finds the best placement of a started contender, in about `seconds`. */
void contender_place(struct contest *contest, struct contender *contender, double seconds);
/* A started one's cost over the started baseline's. It is infinite if either fails. */
double contender_time(struct contest *contest, struct contender *contender, double seconds);
/*
 * Places and times contenders in new processes, and fills their costs and their gains over the
 * first. A thoroughness of 1 is the contest's own.
 */
void contenders_rank(struct contest *contest, struct contender *const *contenders, size_t count,
		     double thoroughness);
void contender_free(struct contender *contender);

static inline bool contender_is_verified(const struct contender *contender)
{
	return contender->standing == STANDING_VERIFIED;
}

#endif
