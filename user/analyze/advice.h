/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The next command worth running on a run. */
#ifndef ORDO_ANALYZE_ADVICE_H
#define ORDO_ANALYZE_ADVICE_H

#include "analyze/judgement.h"
#include "run/run.h"

struct advice {
	char *command; /* quoted for a shell; NULL if none is worth running */
	char *text;
};

/* `best` is of the winner, or else the baseline; NULL if the experiments have not been run. */
struct advice advice_for(const struct run *run, const char *folder, const struct judgement *best);
/* "ordo NAME FOLDER", and `rest` as it is. */
char *advice_command(const char *name, const char *folder, const char *rest);
const struct schema *advice_schema(void);

#endif
