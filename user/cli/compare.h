/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Several runs as operands. */
#ifndef ORDO_CLI_COMPARE_H
#define ORDO_CLI_COMPARE_H

#include "analyze/comparison.h"
#include "cli/command.h"

struct profiles {
	struct profile *at;
	size_t count;
};

/* Call profiles_close even if it fails. */
int profiles_open(const struct words *folders, struct profiles *profiles);
void profiles_close(struct profiles *profiles);

/* What `ordo compare --json` prints. The caller releases it. */
int compare_runs(const struct words *folders, json_t **result);

#endif
