/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each memory access of a function can point into: the stack, the object behind one argument,
 * one symbol, or anything. Two accesses can overlap only if the `reach` of one meets the `origins`
 * of the other. Constants have no origin, since nothing stores to them.
 */
#ifndef ORDO_SCHED_ORIGINS_H
#define ORDO_SCHED_ORIGINS_H

#include "code/function.h"

/* `no_alias` is the promise that no two pointer arguments overlap. */
void origins_annotate(struct function *function, bool no_alias);

#endif
