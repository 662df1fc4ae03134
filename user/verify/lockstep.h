/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The proof for functions with the same blocks: each pair does the same from any one state. */
#ifndef ORDO_VERIFY_LOCKSTEP_H
#define ORDO_VERIFY_LOCKSTEP_H

#include "verify/agreement.h"

void lockstep_prove(struct agreement *agreement);

#endif
