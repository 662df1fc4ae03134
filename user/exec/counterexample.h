/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running two versions on the same inputs, to show that they differ. */
#ifndef ORDO_EXEC_COUNTEREXAMPLE_H
#define ORDO_EXEC_COUNTEREXAMPLE_H

#include "base/json.h"
#include "exec/witness.h"

struct trial_pair {
	const struct interface *interface;
	struct witness_names names;
	struct witness witnesses[2];
	VEC(u64) constants; /* in their code */
	u64 drawn, agreed;  /* counts of inputs; on the latter both returned */
	json_t *counterexample;
};

/* Call counterexample_free even if it fails. */
int counterexample_prepare(struct trial_pair *pair, const struct function *const functions[2],
			   const struct interface *interface);
void counterexample_free(struct trial_pair *pair);

/* Both set `counterexample` if they return true. */
bool counterexample_confirm(struct trial_pair *pair, const struct example *example);
bool counterexample_search(struct trial_pair *pair, u64 inputs, double deadline);

#endif
