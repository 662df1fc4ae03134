/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Conveniences around jansson. */
#ifndef ORDO_BASE_JSON_H
#define ORDO_BASE_JSON_H

#include <jansson.h>

#include "base/base.h"

#define JSON_LAYOUT (JSON_INDENT(1) | JSON_REAL_PRECISION(15))

/* A string from any bytes: those that are not UTF-8, as in some file names, become '?'. */
json_t *json_text(const char *text);
/* A number, or null if it is not finite. */
json_t *json_figure(double value);

/* Prints a value and a newline on standard output. */
void json_print(const json_t *value);

#endif
