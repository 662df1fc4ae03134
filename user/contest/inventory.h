/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a function's code comes to, with that of the functions of its object that it leads to. */
#ifndef ORDO_CONTEST_INVENTORY_H
#define ORDO_CONTEST_INVENTORY_H

#include "code/function.h"
#include "target/arithmetic.h"

struct inventory {
	u64 fingerprint;	  /* of the code's bytes */
	u64 roundings[ROUNDINGS]; /* by lanes, each instruction counted once */
};

struct inventory inventory_take(const struct function *function);
bool inventory_has_floating_point(const struct inventory *inventory);

#endif
