/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Doing away with additions of nothing, and with choices that only restate a flag. */
#ifndef ORDO_SELECT_TIDY_H
#define ORDO_SELECT_TIDY_H

#include "select/net.h"

/* Leaves the uses counted. */
void tidy_net(struct net *net);

#endif
