// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/checks.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/schema_table.h"

SCHEMA(check, FIELD(name), FIELD(status), FIELD(finding), FIELD(remedy, NULLABLE),
       FIELD(available, WHEN(is_backend)));

void checks_add(struct checks *checks, const char *name, enum health health, const char *remedy,
		const char *format, ...)
{
	static const char *const names[] = { "ok", "warning", "skipped", "failed" };
	struct check *check = vec_add(checks);
	va_list arguments;

	*check = (struct check){ xstrdup(name), health, names[health] };
	if (remedy && health != HEALTH_OK)
		check->remedy = xstrdup(remedy);
	va_start(arguments, format);
	if (vasprintf(&check->finding, format, arguments) < 0)
		check->finding = xstrdup(format);
	va_end(arguments);
}

bool checks_have_failure(const struct checks *checks)
{
	vec_for_each(check, checks)
		if (check->health == HEALTH_FAILED)
			return true;
	return false;
}

void checks_free(struct checks *checks)
{
	vec_for_each(check, checks)
		schema_free(check_schema(), check);
	vec_free(checks);
}
