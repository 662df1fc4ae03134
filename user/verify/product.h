/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The proof for functions that take the same decisions, with any registers and frames. Both run
 * from one meeting to the next, until no invariant changes.
 */
#ifndef ORDO_VERIFY_PRODUCT_H
#define ORDO_VERIFY_PRODUCT_H

#include "verify/agreement.h"

/*
 * With `allows_lead`, the second may be a part of an iteration ahead in a loop of one block, as
 * after pipelining.
 */
void product_prove(struct agreement *agreement, bool allows_lead);

#endif
