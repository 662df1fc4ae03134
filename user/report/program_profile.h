/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recorded program's hot functions, for the terminal. */
#ifndef ORDO_REPORT_PROGRAM_PROFILE_H
#define ORDO_REPORT_PROGRAM_PROFILE_H

#include "capture/recording_file.h"

void program_profile_print(const struct program_profile *profile, FILE *out);
/* Says on standard error what about the run may make the profile misleading. */
void program_profile_warn(const struct program_profile *profile);

#endif
