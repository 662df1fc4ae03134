/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a schedule to steps, with a slot for each value. */
#ifndef ORDO_SELECT_SLOTS_H
#define ORDO_SELECT_SLOTS_H

#include "select/schedule.h"
#include "verify/routine_proof.h"

/* Appends to the steps, and says what a proof needs to know of their slots. */
void slots_assign(const struct net *net, const struct schedule *schedule, struct steps *steps,
		  struct slot_hints *hints);

#endif
