/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making a flag's uses fit a machine, which has it for a moment and not in a register. */
#ifndef ORDO_SELECT_FLAGS_H
#define ORDO_SELECT_FLAGS_H

#include "select/net.h"

/*
 * Afterwards a flag is only ever a last input, in its own block, of choices and of at most one
 * sum. A branch has a comparison of its own.
 */
void flags_legalise(struct net *net);
/* Cuts a chain before a node, which then has its flag by way of a register. */
void flags_detach(struct net *net, u32 user);

#endif
