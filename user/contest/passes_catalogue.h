/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The LLVM passes that a search draws from. A pipeline is a sequence of their numbers. */
#ifndef ORDO_CONTEST_PASSES_CATALOGUE_H
#define ORDO_CONTEST_PASSES_CATALOGUE_H

#include "search/markov.h"

/* The number of default<O3>. */
#define PASS_O3 0

size_t passes_known(void);
/* Draws a pass; those that others depend on come more often. */
u8 passes_draw(struct random *random);
/* As `opt -passes` takes it. The caller frees it. */
char *passes_text(const struct sequence *pipeline);

#endif
