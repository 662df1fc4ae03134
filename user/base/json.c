// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/json.h"

#include <math.h>
#include <stdio.h>

json_t *json_text(const char *text)
{
	json_t *string = json_string(text);
	char *plain;

	if (string)
		return string;
	plain = xstrdup(text);
	for (char *letter = plain; *letter; letter++)
		if (*letter & 0x80)
			*letter = '?';
	string = json_string(plain);
	free(plain);
	return string;
}

json_t *json_figure(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

void json_print(const json_t *value)
{
	json_dumpf(value, stdout, JSON_LAYOUT);
	putchar('\n');
}
