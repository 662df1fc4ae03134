/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `ordo doctor` finds, one line at a time. */
#ifndef ORDO_DRIVER_CHECKS_H
#define ORDO_DRIVER_CHECKS_H

#include "base/schema.h"

enum health {
	HEALTH_OK,
	HEALTH_WARNING, /* measurements are noisier or poorer than they could be */
	HEALTH_SKIPPED,
	HEALTH_FAILED /* measurements would be wrong */
};

struct check {
	char *name;
	enum health health;
	const char *status; /* the health's name */
	char *finding;
	char *remedy; /* may be NULL */
	bool is_backend, available;
};

struct checks {
	struct check *at;
	size_t count, room;
};

const struct schema *check_schema(void);

/* `remedy` may be NULL, and is left out where all is well. */
void checks_add(struct checks *checks, const char *name, enum health health, const char *remedy,
		const char *format, ...) PRINTF_LIKE(5, 6);
bool checks_have_failure(const struct checks *checks);
void checks_free(struct checks *checks);

#endif
