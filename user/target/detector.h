/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the stub's `uninterrupted` means anything on this machine. */
#ifndef ORDO_TARGET_DETECTOR_H
#define ORDO_TARGET_DETECTOR_H

#include <stdbool.h>

/* Tries it on the first call. A blind detector calls every sample uninterrupted. */
bool detector_is_blind(void);
/* A phrase that says what would make it see. */
extern const char detector_remedy[];

#endif
