/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turning a function of an executable or library back into an object. */
#ifndef ORDO_BINARY_UNLINK_H
#define ORDO_BINARY_UNLINK_H

#include "binary/binding.h"

#define UNLINKED_SECTION ".comment.unlinked" /* marks such an object, which no build has */

/*
 * The object has its `file`, like any input, and `bindings` gets the names that it made up for the
 * rest of `linked`. With `has_threads`, its memory accesses keep their order. Or else this returns
 * NULL after appending a reason of the form "it ...".
 */
struct object *unlink_function(const struct object *linked, u32 symbol, bool has_threads,
			       struct bindings *bindings, struct buffer *why_not);

#endif
