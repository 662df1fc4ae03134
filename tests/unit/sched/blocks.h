/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions around a given or random block, and running them natively. */
#ifndef ORDO_TESTS_UNIT_SCHED_BLOCKS_H
#define ORDO_TESTS_UNIT_SCHED_BLOCKS_H

#include "sched/space.h"
#include "tests/unit/target/native.h"

/*
 * A block may use the 128 bytes of each of the variables a, b, hidden and apart, the red zone,
 * stack arguments, and the memory around rsi and rdi, which may overlap each other and the
 * variables.
 */

/* Appends at least `length` instructions of all kinds that this processor has, on few registers. */
void blocks_draw(struct random *random, size_t length, struct buffer *block);

/* Appends function "fN": the block, and then one that overwrites `dead` and leaves all else live.
 */
void blocks_wrap(struct buffer *unit, size_t number, const char *block, regset dead);
struct object *blocks_assemble(struct buffer *unit);
/* The schedules of the first block of "fN". */
struct space *blocks_space(const struct object *object, size_t number,
			   struct model_options options);

void blocks_draw_state(struct random *random, struct native_state *state);
/* Makes the function the code that native_run calls. */
void blocks_load(const struct function *function);
/* The first thing in which two final states differ, or NULL. `variant` left the second. */
const char *blocks_difference(const struct native_state *a, const struct native_state *b,
			      const struct function *variant);
void blocks_print(const char *title, const struct function *function);

/* Steps to the next permutation in dictionary order. Returns false after the last. */
bool blocks_next_order(u16 *order, size_t length);

#endif
