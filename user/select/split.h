/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a routine's statements to operations on words. */
#ifndef ORDO_SELECT_SPLIT_H
#define ORDO_SELECT_SPLIT_H

#include "select/net.h"
#include "verify/meaning.h"

/*
 * A value that means the same as an earlier one, or as a choice by an earlier flag, is that. So a
 * carry is a carry, by whatever shifts, comparisons or negations the source came to it.
 */
void split_routine(const struct meaning *meaning, bool splits_funnels, struct net *net);

#endif
