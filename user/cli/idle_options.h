/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Options that a command accepts, but that the rest of its line leaves without effect. */
#ifndef ORDO_CLI_IDLE_OPTIONS_H
#define ORDO_CLI_IDLE_OPTIONS_H

#include "cli/command.h"

/* Gives a notice for each. Call it before any default is added to the user's own options. */
void idle_options_report(const struct invocation *invocation);

#endif
