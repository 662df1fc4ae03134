/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compiling a unit as its build says, and then giving it the functions that the store has. */
#ifndef ORDO_DRIVER_CC_H
#define ORDO_DRIVER_CC_H

/* Gives the compiler's wait status. An error is ordo's own, and then no object is left. */
int cc_compile(char *const *argv, int *status);

#endif
