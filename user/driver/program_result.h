/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What optimising a whole program came to. It holds none of the program's memory or arguments. */
#ifndef ORDO_DRIVER_PROGRAM_RESULT_H
#define ORDO_DRIVER_PROGRAM_RESULT_H

#include "base/schema.h"
#include "base/words.h"

#define PROGRAM_RESULT_FILE "program.json"

/* Gains are of the function's own cost on captured calls, and NaN where there is none. */
struct function_result {
	char *name, *demangled, *file, *source;
	double share;
	double gain; /* 0 unless it is kept */
	bool kept;
	char *reason; /* why it is not */
	char *run;    /* the folder within the run, if it was searched */
	double seconds, cost;
	double replay_gain, replay_gain_low, replay_gain_high;
	char *start; /* NULL for the build's own code */
	double start_gain, flags_gain;
	struct words entries; /* of the store */
};

/* Of the program with all that is kept, against the program as it is. */
struct program_gain {
	double gain, gain_low, gain_high;
	double seconds;
	u64 runs;
	bool same_output, output_varies;
};

struct program_result {
	char *command; /* its first word */
	struct program_gain program;
	VEC(struct function_result) functions; /* the hottest first */
	char *store, *patched;		       /* that were written, or NULL */
};

const struct schema *function_result_schema(void);
const struct schema *program_result_schema(void);

#endif
