/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What tells whether a compiler still makes the same of a function, wherever it puts it. */
#ifndef ORDO_STORE_KEY_H
#define ORDO_STORE_KEY_H

#include "object/object.h"

/*
 * Hashes the function's instructions, and the code and constants of the unit that it leads to.
 * Returns hexadecimal text, which the caller frees, or NULL after appending the reason.
 */
char *key_of(const struct object *object, const char *function, struct buffer *why_not);
/* What the source promises of the function, in one line, which the caller frees. */
char *key_promises(const struct object *object, const char *function);
/* The same text for any bytes. */
char *key_of_bytes(const void *bytes, size_t size);

#endif
