/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The solver's answers to the checker's own questions, so that none is asked twice. */
#ifndef ORDO_VERIFY_LEMMAS_H
#define ORDO_VERIFY_LEMMAS_H

#include "code/term.h"

struct lemmas;

struct lemmas *lemmas_create(void);
/* Accepts NULL. */
void lemmas_free(struct lemmas *lemmas);

/* The store that questions are made in. */
struct terms *lemmas_terms(struct lemmas *lemmas);
/* Whether the two are always equal. A question that once took too long stays unproved. */
bool lemmas_prove(struct lemmas *lemmas, term a, term b, double seconds);

#endif
