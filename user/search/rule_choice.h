/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the synthesised rules a search starts with: those that can be proved and measure faster.
 */
#ifndef ORDO_SEARCH_RULE_CHOICE_H
#define ORDO_SEARCH_RULE_CHOICE_H

#include "search/variant.h"

/*
 * Gives synthesis its share of a search's `seconds`. If it finds new rules, `chosen` becomes the
 * variant with the best of all so far, or NULL if none is worth a start.
 */
int rules_choose(struct variants *variants, const struct workshop *workshop, double seconds,
		 const struct variant **chosen);
/* Each once, in the order of the rewrites. The caller frees the list. */
struct rule_set rules_of(const struct rewrites *rewrites);
/* The source's order with those rewrites. NULL if it is too long to run. */
struct trial *rules_first_trial(struct variants *variants, const struct workshop *workshop,
				const struct rewrites *rewrites);

#endif
