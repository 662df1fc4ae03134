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

/* A search sets out from the best start of each kind. */
enum start_kind {
	START_OWN_FAMILY, /* of the user's compiler */
	START_OTHER_FAMILY,
	START_FROM_IR,
};

/* How a contender's build differs from the baseline's. All but the name may be NULL. */
struct recipe {
	const char *name;
	const char *cc;
	const char *flags;  /* after the baseline's */
	const char *file;   /* takes the place of the one that defines the function */
	const char *passes; /* LLVM's whole pipeline for that file */
	bool shows_errors;  /* of the compiler */

	/* Only for a start. */
	enum start_kind kind;
	const char *against; /* what is trusted if it wins; NULL is its own machine code */
	const char *command; /* with which a user can build it */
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

	bool grafts;   /* contenders are the baseline, with only the function replaced */
	size_t kernel; /* the file that defines the function */
	struct calibration calibration;
	struct sampler *sampler;
	struct workload fixed;	 /* the baseline's, without its rotation */
	double starting_seconds; /* that the latest screened contender took to start */
	enum core_state state;	 /* that the latest ranking is for */
	size_t exercise_count;
	struct exercise exercises[CONTEST_EXERCISES];
	struct state expected[CONTEST_EXERCISES];
	VEC(struct contender *) contenders; /* the baseline first */
};

/* Builds and runs the baseline. Call contest_free even if it fails. */
int contest_open(struct contest *contest);
/* The same for the program that a harness runs, whose data and calibration it takes over. */
int contest_open_for_grafts(struct contest *contest, struct harness *harness);
/* Also verifies on the kernel's own data with other low bits. Only grafts lay that out alike. */
void contest_vary_low_bits(struct contest *contest);
/* Builds and verifies one more contender. Whatever goes wrong is its standing. */
struct contender *contest_enter(struct contest *contest, const struct recipe *recipe);
/* Places and times the verified contenders, and fills their costs and gains. */
int contest_rank(struct contest *contest);
/* The fastest verified contender. */
struct contender *contest_winner(const struct contest *contest);
void contest_free(struct contest *contest);

/* Such as "gcc -O3"; or the path, if that is not compiled or `options` is NULL. The caller frees
 * it. */
char *contest_name_build(const char *path, const struct compile_options *options);
/* Whether the kernel's file is C or C++; or else IR. */
bool contest_has_source(const struct contest *contest);
bool contest_has_ir(const struct contest *contest);
/* The kernel's IR, with none of LLVM's passes run on it. Nothing is reported. */
bool contest_make_ir(const struct contest *contest, struct buffer *ir);

/* How a recipe's files are compiled. */
struct compile_options contest_options_for(const struct contest *contest,
					   const struct recipe *recipe);
void contest_options_free(struct compile_options *options);

/* For contenders that are not entered. Takes over `kernel`, which may be NULL. */
struct contender *contender_build(const struct contest *contest, const struct recipe *recipe,
				  struct object *kernel);
struct contender *contender_unbuilt(const struct contest *contest, const struct recipe *recipe,
				    const char *why);
void contender_verify(const struct contest *contest, struct contender *contender);
/* Starts the process in which it is timed. Failing to is its standing. */
void contender_start(const struct contest *contest, struct contender *contender, u64 layout_seed);
void contender_stop(struct contender *contender);
/* Finds a good placement for a started contender. */
void contender_place_briefly(struct contest *contest, struct contender *contender);
/*
 * Its cost over the started baseline's, taken with the more care the nearer it is to the `lowest`
 * so far. It is infinite if either fails.
 */
double contender_screen(struct contest *contest, struct contender *contender, double lowest);
/*
 * Places and times contenders in new processes, and fills their costs and their gains over the
 * first. A thoroughness of 1 is the contest's own.
 */
void contenders_rank(struct contest *contest, struct contender *const *contenders, size_t count,
		     double thoroughness);
/* The same as thoroughly as fits in about `seconds`, which may be not at all. */
void contenders_rank_within(struct contest *contest, struct contender *const *contenders,
			    size_t count, double seconds);
void contender_free(struct contender *contender);

static inline bool contender_is_verified(const struct contender *contender)
{
	return contender->standing == STANDING_VERIFIED;
}

#endif
