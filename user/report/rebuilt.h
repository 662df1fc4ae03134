/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What became of each function under `ordo emit --moves all`. */
#ifndef ORDO_REPORT_REBUILT_H
#define ORDO_REPORT_REBUILT_H

#include "driver/emit_rebuilt.h"

void rebuilt_print_text(const struct rebuilt_unit *unit);
void rebuilt_print_json(const struct rebuilt_unit *unit);

#endif
