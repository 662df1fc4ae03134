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

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

double json_get_figure(const json_t *object, const char *key)
{
	const json_t *member = json_object_get(object, key);

	return json_is_number(member) ? json_number_value(member) : NAN;
}

s64 json_get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

void json_print(const json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
	putchar('\n');
}
