/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a run's log says of its limits and its changes, and what to do next. Nothing is measured. */
#ifndef ORDO_ANALYZE_EXPLANATION_H
#define ORDO_ANALYZE_EXPLANATION_H

#include "analyze/advice.h"

/* In all texts here, `backquotes` mark code. */
struct change {
	const char *
		kind; /* "start", "order", "pipeline", "rule", "shape", "synthesis" or "function" */
	char *text;
	double gain; /* NaN if it was not timed */
	char *rule;  /* its name, as the lines give it; or NULL */
};

/* It borrows from the run. */
struct explanation {
	const char *function;
	bool improved;
	double gain;
	bool measured; /* or else all up to `changes` is empty */
	const char *cpu, *state;
	struct judgement baseline;
	bool has_winner;
	struct judgement winner;
	VEC(const struct line_record *) lines;
	const char *lines_note;
	VEC(struct change) changes;
	struct words caveats;
	struct advice next;
};

/* The caller frees it with its schema. */
struct explanation explanation_of(const struct run *run, const char *folder);
const struct schema *explanation_schema(void);
/* What changes and lines call one of the verdict's synthesised rules. The caller frees it. */
char *explanation_rewrite_name(size_t index);

#endif
