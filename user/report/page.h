/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report: one HTML file that holds its data, its style and its scripts. */
#ifndef ORDO_REPORT_PAGE_H
#define ORDO_REPORT_PAGE_H

#include "analyze/profile.h"

int page_write(const struct profiles *profiles, const char *path);

#endif
