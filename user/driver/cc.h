/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a build's command, and then giving its units the functions that the store has. */
#ifndef ORDO_DRIVER_CC_H
#define ORDO_DRIVER_CC_H

/* Gives the compiler's wait status. An error is ordo's own, and then no output is left. */
int cc_compile(char *const *argv, int *status);

#endif
