/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving a unit several versions of one function, of which the loader chooses one. */
#ifndef ORDO_EMIT_DISPATCH_H
#define ORDO_EMIT_DISPATCH_H

#include "object/object.h"

/* How the store and messages name a family and a model. */
#define MODEL_FORMAT "family%u-model%u"

struct tuned_version {
	const struct object *cutting;
	const char *brand; /* the name of the processor that it is for */
	u32 family, model;
};

struct tuned_versions {
	struct tuned_version *at;
	size_t count, room;
};

/* Whether a cutting can be one of the versions. `host` must be as the compiler made it. */
bool dispatch_accepts(const struct object *host, const struct object *cutting, const char *name,
		      struct buffer *why_not);
/*
 * Returns a copy of `unit`, which is `host` or has other functions grafted in, with versions that
 * were accepted. Other processors get the host's code. Or else returns NULL, with the reason.
 */
struct object *dispatch_graft(const struct object *unit, const struct object *host,
			      const char *name, const struct tuned_versions *versions,
			      struct buffer *why_not);

#endif
