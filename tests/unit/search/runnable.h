/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions from assembly text, laid out and callable in this process. They have no relocations. */
#ifndef ORDO_TESTS_UNIT_SEARCH_RUNNABLE_H
#define ORDO_TESTS_UNIT_SEARCH_RUNNABLE_H

#include "sched/space.h"

typedef u64 (*runnable)(void *, void *, u64);

/* With all blocks selected and not renamed. */
struct space *runnable_space(const struct object *object, const char *name);
/* The result is valid until the next call with the same `slot`, 0 or 1. */
runnable runnable_load(const struct function *function, int slot);

#endif
