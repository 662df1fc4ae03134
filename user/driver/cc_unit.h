/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving one compiled unit the functions that the store has for it. */
#ifndef ORDO_DRIVER_CC_UNIT_H
#define ORDO_DRIVER_CC_UNIT_H

#include "store/compilation.h"

#define COMPILER_SECONDS 3600

/*
 * `unit` has compiled one source, and its object is replaced if an entry applies. With an
 * `obstacle`, the object is not read, and that is given as the reason why none does.
 */
int cc_unit_use_store(const struct compilation *unit, const char *store, const char *obstacle,
		      bool *has_graft);
/* With more flags, and silently unless it fails: the user has seen the compiler's messages. */
int cc_run_again(const struct words *command, const char *added);

#endif
