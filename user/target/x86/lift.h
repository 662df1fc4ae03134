/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an object's bytes to a symbolic function. */
#ifndef ORDO_TARGET_X86_LIFT_H
#define ORDO_TARGET_X86_LIFT_H

#include "target/target.h"

/*
 * The function borrows the object. `returns` stands in for a type that the object does not give.
 * Whatever is not understood makes the function pinned or frozen; only absurd sizes fail.
 */
int x86_lift(const struct object *object, u32 symbol, enum value_type returns,
	     struct function **result);

#endif
