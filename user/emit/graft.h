/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving a unit one function from another build of it. */
#ifndef ORDO_EMIT_GRAFT_H
#define ORDO_EMIT_GRAFT_H

#include "object/object.h"

/*
 * `host` and `donor` are one source, built by any compilers with any flags. Returns a copy of the
 * host in which the function with that symbol is the donor's. It has its `file`, its signatures and
 * the host's provenance, like any input, and the caller frees it. Or else returns NULL after
 * appending the reason to `why_not`, as a clause about the function: "it ...".
 */
struct object *graft_function(const struct object *host, const struct object *donor,
			      const char *name, struct buffer *why_not);
/* The same, without a `file`, for a cutting that was taken for a host with this very function. */
struct object *graft_cutting(const struct object *host, const struct object *cutting,
			     const char *name, struct buffer *why_not);
bool graft_is_possible(const struct object *host, const struct object *cutting, const char *name,
		       struct buffer *why_not);

/* These two are for dispatch, and leave it to the caller that the code suits the host's callers. */

/* Adds the cutting's function as the local NAME.SUFFIX, and keeps the host's. */
struct object *graft_beside(const struct object *host, const struct object *cutting,
			    const char *name, const char *suffix, struct buffer *why_not);
/* As graft_cutting, for a function that only jumps to one that was added so. */
struct object *graft_forwarder(const struct object *host, const struct object *cutting,
			       const char *name, struct buffer *why_not);

#endif
