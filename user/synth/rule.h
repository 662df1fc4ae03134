/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The question that equal cones ask, and its answer once that is proved. */
#ifndef ORDO_SYNTH_RULE_H
#define ORDO_SYNTH_RULE_H

#include "synth/snippet.h"

struct rule {
	u64 key; /* of all that decides the answer */
	struct snippet before;
	const struct vocabulary *vocabulary;
	struct cost_model model;
	u8 size; /* of the instructions that a replacement saves */

	u8 searched;	/* all sequences up to this many steps have been tried */
	bool has_guess; /* that passes the tests and is cheaper than any answer, but has no proof */
	bool is_hard;	/* the solver gave up on a guess */
	bool is_proved;
	struct sequence guess, after;
};

/* It borrows the vocabulary. */
void rule_init(struct rule *rule, const struct graph *graph, const struct cone *cone,
	       const struct vocabulary *vocabulary);
void rule_free(struct rule *rule);

/* Of its answer, or of any guess if that counts. In halves of an instruction; 0 without one. */
unsigned int rule_saving(const struct rule *rule, bool guess_counts);
/* Looks for a cheaper guess of up to so many steps. */
void rule_guess(struct rule *rule, unsigned int steps, double deadline);
/* Takes a sequence from anywhere as the guess. False if it is not cheaper. */
bool rule_suggest(struct rule *rule, const struct sequence *sequence);
/*
 * Proves the guess, or refutes it and goes on to the next. Only the deadline leaves one open.
 * Returns false if the first was wrong.
 */
bool rule_settle(struct rule *rule, double deadline);

#endif
