/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plainest world for the semantics to run in, and its values in a state of the processor. */
#ifndef ORDO_TESTS_UNIT_TARGET_MODEL_H
#define ORDO_TESTS_UNIT_TARGET_MODEL_H

#include "target/semantics.h"
#include "tests/unit/target/native.h"
#include "verify/evaluation.h"

#define MODEL_MAX_STORES 256
/* The name of the variable that a fixup stands for, less its target. */
#define MODEL_SYMBOLS 2000

struct model {
	struct symbolic cpu;
	term memory, stores[MODEL_MAX_STORES];
	size_t store_count;
	term misalignment; /* not 0 if an access faults for it */
	term fault;	   /* the last cause of another */
	bool is_vague;
};

/* Models that share their terms start out alike. */
void model_start(struct model *model, struct terms *terms);
u64 model_word_in(const struct native_state *state, unsigned int reg, unsigned int word);
/* Borrows the state. */
struct evaluation model_evaluation(const struct terms *terms, const struct native_state *state);

#endif
