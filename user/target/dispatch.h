/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that tells processors apart when a program is loaded. */
#ifndef ORDO_TARGET_DISPATCH_H
#define ORDO_TARGET_DISPATCH_H

#include "base/buffer.h"
#include "base/words.h"

/* The symbols of the assembly. Versions are undefined there, and have their numbers appended. */
#define DISPATCH_ENTRY "entry"
#define DISPATCH_CHOSEN "chosen"
#define DISPATCH_RESOLVER "resolver"
#define DISPATCH_VERSION "version"

/* Where a version may run. */
struct dispatch_condition {
	const char *brand; /* the processor's name, which tells its vendor */
	u32 family, model;
	struct words extensions; /* as isa.extension names them */
};

/* Whether a resolver can find out that an extension is usable. */
bool dispatch_can_detect(const char *extension);
/*
 * Appends a function that changes no register and jumps through an ifunc, and that one's resolver.
 * It chooses the version of the first condition that holds, or else version number `count`.
 * `is_protected` is for a unit that marks the targets of indirect branches.
 */
void dispatch_print(const struct dispatch_condition *conditions, size_t count, bool is_protected,
		    struct buffer *assembly);

#endif
