/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SchedulePermuter's command line, which has no command's name in front. */
#ifndef ORDO_CLI_PERMUTER_H
#define ORDO_CLI_PERMUTER_H

#include "cli/command.h"

extern const struct command command_permuter;

/* Whether a word is one of its options, with one dash or two. */
bool permuter_knows(const char *word);

#endif
