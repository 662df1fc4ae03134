/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asking the solver whether two functions, followed along all their paths, can differ. */
#ifndef ORDO_VERIFY_DIFFERENCE_H
#define ORDO_VERIFY_DIFFERENCE_H

#include "verify/interface.h"
#include "verify/references.h"

enum difference {
	DIFFERENCE_NONE,
	DIFFERENCE_CONFIRMED,
	DIFFERENCE_NONE_IN_ROUNDS, /* but a loop may run longer */
	DIFFERENCE_OPEN,
};

struct difference_search {
	const struct function *functions[2];
	const struct references *references[2];
	const struct interface *interface;
	unsigned int rounds; /* that a loop of unknown length is followed for */
	double deadline;
	/* Whether they really differ on an input that the solver proposes. */
	bool (*confirm)(void *context, const struct example *example);
	void *context;
};

/* For the last two results, it appends what is left open. */
enum difference difference_find(const struct difference_search *search, struct buffer *why);

#endif
