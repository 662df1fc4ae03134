/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The relocation types of x86-64. */
#ifndef ORDO_TARGET_X86_RELOCATION_H
#define ORDO_TARGET_X86_RELOCATION_H

#include "target/relocation.h"

/* Never NULL; an unknown type has no name. */
const struct relocation_type *x86_relocation_type(u32 type);

/* Whether a relocation in code is the target of a direct call or jump. */
bool x86_relocation_is_branch(const struct section *section, const struct relocation *relocation);

/* Where a relocation in a section leads, if a relative field in code ends its instruction. */
struct place x86_relocation_place(const struct object *object, const struct section *section,
				  const struct relocation *relocation);

/* As target.h describes it, for loads, calls and jumps. */
void x86_relax(struct relocation *relocation, u8 *bytes);

/*
 * Fills the field of a relocation whose base has the given value, in bytes that will lie at
 * `address`. Returns false if the result does not fit.
 */
bool x86_relocate(const struct relocation *relocation, u64 base, u8 *bytes, u64 address);

#endif
