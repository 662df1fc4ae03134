/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a command line names, to be read or to be written. */
#ifndef ORDO_CLI_COMMAND_FILES_H
#define ORDO_CLI_COMMAND_FILES_H

#include "cli/command.h"

/* Guards the inputs from now on, and refuses an output that the line shows to be one of them. */
int command_files_guard(const struct invocation *invocation);

#endif
