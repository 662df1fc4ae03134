/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling which compiler made the baseline, and for which CPU. */
#ifndef ORDO_REPORT_PROVENANCE_H
#define ORDO_REPORT_PROVENANCE_H

#include <stdio.h>

#include "base/json.h"
#include "object/provenance.h"

/* Has "command", "version", "cpu" and "flags". It is null for an object that the user brought. */
json_t *provenance_to_json(struct provenance made);
/* One line, from that JSON. Nothing for null or NULL. */
void provenance_print_text(const json_t *compiler, FILE *out);
/* The two in one call. */
void provenance_report(struct provenance made, FILE *out);

#endif
