/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a host's functions and data are those that a donor's code refers to. */
#ifndef ORDO_EMIT_COUNTERPART_H
#define ORDO_EMIT_COUNTERPART_H

#include "emit/reach.h"

/* One function in two builds of its unit. */
struct builds {
	struct reach host, donor;
	bool is_descendant; /* ordo made the donor from the host, so names mean the same in both */
	struct buffer *why_not;
};

/*
 * Finds the name that a reference of the donor must use in the host, or NULL if what it leads to
 * can be copied. Returns false, with the reason, if neither is known to be right.
 */
bool counterpart_find(const struct builds *builds, const struct reference *reference,
		      const char **name);
/* Whether the donor's code leaves out nothing that the rest of the host may count on. */
bool counterpart_covers_host(const struct builds *builds);

#endif
