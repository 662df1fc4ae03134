/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who takes part in a contest: the toolchains that are installed, and the user's own builds. */
#ifndef ORDO_CONTEST_ROSTER_H
#define ORDO_CONTEST_ROSTER_H

#include "contest/contest.h"

struct roster {
	VEC(struct recipe) recipes;
	struct words strings; /* that they point to */
};

/* Adds a build that the user describes as "[COMPILER] [FLAGS] [FILE]". -EDOM is wrong usage. */
int roster_add_own(struct roster *roster, const char *text);
/* Adds the toolchains whose names hold an item of the comma list `only`, or all if that is NULL. */
int roster_add_installed(struct roster *roster, const struct contest *contest, const char *only);
/* Adds a name for each installed gcc and clang, but for the one that `except` runs, if it is set.
 */
void roster_list_compilers(struct words *compilers, const char *except);
/* Builds and verifies them all. */
void roster_enter(const struct roster *roster, struct contest *contest);
void roster_free(struct roster *roster);

#endif
