/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the page knows of its runs. Long lists are columns: { type, bytes } with little-endian
 * numbers in base64, or with `low` and `step` too, where each stands for low + step * number.
 */
#ifndef ORDO_REPORT_PAGE_DATA_H
#define ORDO_REPORT_PAGE_DATA_H

#include "analyze/profile.h"

/* The caller releases `*data`, even if this fails. */
int page_data_of(const struct profiles *profiles, json_t **data);

#endif
