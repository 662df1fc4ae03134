/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Other data for a kernel whose input ordo does not make: what it has, with the low bits changed.
 */
#ifndef ORDO_EXEC_PERTURB_H
#define ORDO_EXEC_PERTURB_H

#include "exec/image.h"

/*
 * Leaves alone what may be a pointer, a count or an index; but an even seed takes a zero below
 * other data for the low half of a double. Returns whether anything changed.
 */
bool perturb_data(struct image *image, u32 seed);

#endif
