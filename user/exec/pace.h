/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes changes of the core's frequency out of costs that are estimated from ticks. */
#ifndef ORDO_EXEC_PACE_H
#define ORDO_EXEC_PACE_H

#include "timing/sample.h"

/*
 * Scales consecutive samples' costs to the frequency at which the stub's metronome took `reference`
 * ticks. `metronome` has its reading after each sample.
 */
void pace_correct(double reference, const double *metronome, struct sample *samples, size_t count);

#endif
