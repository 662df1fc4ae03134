/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts from every installed compiler, found by changing one flag at a time from each one's best.
 */
#ifndef ORDO_CONTEST_FLAG_SEARCH_H
#define ORDO_CONTEST_FLAG_SEARCH_H

#include "contest/starts.h"

struct flag_search;

/* Borrows the starts. */
struct flag_search *flag_search_create(struct starts *starts);
/* Enters each compiler at the usual levels, which may go on until `deadline`. */
void flag_search_enter_plain(struct flag_search *search, double deadline);
/* Goes on while the starts have time, and any change is left to try. */
void flag_search_run(struct flag_search *search);
/* What other compilers must be given of the user's command, besides the baseline's flags. */
const char *flag_search_carried(const struct flag_search *search);
void flag_search_free(struct flag_search *search);

#endif
