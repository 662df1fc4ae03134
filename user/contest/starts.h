/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Other builds of one function for a search to set out from. Each is grafted into the user's unit
 * before it is judged and timed, so what is measured is what would be shipped.
 */
#ifndef ORDO_CONTEST_STARTS_H
#define ORDO_CONTEST_STARTS_H

#include "base/progress.h"
#include "contest/admission.h"
#include "toolchain/batch.h"

struct start {
	struct contender *contender; /* its `why` says why it is left out, if it is */
	enum start_kind kind;
	char *against;
	char *command; /* with which a user can build it, or NULL */
	u64 fingerprint;
	bool is_vetted; /* for leakage; any that is chosen is */
	double ratio;	/* of its cost to the baseline's; infinite if it is left out */
};

struct starts {
	struct contest
		contest; /* the caller sets what a contest's caller does, but for the files */
	struct words files;
	struct admission admission;
	VEC(struct start *) all; /* the baseline first; no two have the same code */
	u64 builds;
	double started, deadline; /* for building */
	struct progress progress;
};

/* The harness is the baseline's. Call starts_free even if it fails. */
int starts_open(struct starts *starts, struct harness *harness, double deadline);
/* Accepts all zeros. */
void starts_free(struct starts *starts);

bool starts_can_go_on(const struct starts *starts);
/*
 * Builds, judges and roughly times one more, or finds the earlier one that has its code. Takes over
 * `kernel`: the function's unit as the recipe makes it, or NULL to have that compiled.
 */
const struct start *starts_enter(struct starts *starts, const struct recipe *recipe,
				 struct object *kernel);
/* Notes one that is not built, and why. */
void starts_leave_out(struct starts *starts, const struct recipe *recipe, const char *why);
/*
 * Compiles up to MOST_BATCHED at once, and enters them. Each gets its ratio. What has not compiled
 * by `deadline` is left out.
 */
void starts_enter_batch(struct starts *starts, const struct recipe *recipes, size_t count,
			double deadline, double *ratios);
/*
 * Times the fastest again, for about `seconds`, and gives up to `most` that are worth searching,
 * the fastest first. Returns how many.
 */
size_t starts_choose(struct starts *starts, double seconds, struct start **chosen, size_t most);

#endif
