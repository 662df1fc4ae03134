/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ORDO_VERIFY_PROOF_OPTIONS_H
#define ORDO_VERIFY_PROOF_OPTIONS_H

#include <stdbool.h>

struct lemmas;

struct proof_options {
	bool ordered_memory;
	bool is_same_unit;     /* so sections, and not only names, are the same in both objects */
	bool uses_solver;      /* for what the terms' normal form leaves open */
	bool finds_cut_points; /* if all else fails; see verify/cut_points.h */
	double deadline;       /* on the clock of seconds_now; 0 is none */
	struct lemmas *lemmas; /* from earlier proofs, and for later ones; or NULL */
};

#endif
