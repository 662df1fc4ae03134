/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an object's bytes to a symbolic function. */
#ifndef ORDO_TARGET_X86_LIFT_H
#define ORDO_TARGET_X86_LIFT_H

#include "target/target.h"

int x86_lift(const struct object *object, u32 symbol, enum value_type returns,
	     struct function **result);

#endif
