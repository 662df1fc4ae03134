/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report: one HTML file that holds its data, its style and its scripts. */
#ifndef ORDO_REPORT_PAGE_H
#define ORDO_REPORT_PAGE_H

#include "analyze/profile.h"
#include "driver/explain_program.h"

/* With a program, which may be NULL, the profiles are those of its folders. */
int page_write(const struct profiles *profiles, const struct program_explanation *program,
	       const char *path);

#endif
