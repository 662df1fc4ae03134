/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo explain` prints. */
#ifndef ORDO_REPORT_EXPLANATION_H
#define ORDO_REPORT_EXPLANATION_H

#include "driver/explain_program.h"

void explanation_print(const struct explanation *explanation);
void explanation_print_program(const struct program_explanation *program);

#endif
