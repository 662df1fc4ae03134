/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A whole program's run: its functions by share and gain, each with what its own run says. */
#ifndef ORDO_DRIVER_EXPLAIN_PROGRAM_H
#define ORDO_DRIVER_EXPLAIN_PROGRAM_H

#include "analyze/explanation.h"
#include "driver/program_result.h"

struct function_explanation {
	const struct function_result *result;
	struct run *run; /* NULL if it was not searched, or its run is gone */
	bool has_run;
	struct explanation explanation;
};

struct program_explanation {
	struct program_result result;
	VEC(struct function_explanation) functions; /* the hottest first */
	struct words folders;			    /* of those that have a run */
	struct advice next;
};

bool program_run_exists(const char *folder);
/* It measures nothing. Call program_explanation_close even if it fails. */
int program_explanation_open(const char *folder, struct program_explanation *program);
void program_explanation_close(struct program_explanation *program);
const struct schema *program_explanation_schema(void);

#endif
